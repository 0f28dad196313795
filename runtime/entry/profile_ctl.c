/* runtime/entry/profile_ctl.c: the stock library's other way to call profil. As a library member of
   its own, it leaves the name free for a program's own use. */
#include "runtime/entry/stock.h"

int profile_ctl(void *profinfo, char *buffer, size_t bytes, size_t offset, unsigned int scale)
{
    (void)profinfo; /* there is one histogram to a process, as in mingw-w64's library */
    return profil(buffer, bytes, offset, scale);
}
