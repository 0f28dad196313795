/* win/size_limit.h: the Unix limit on a file's size (ulimit -f) of a process under Wine. A write
   past it does not fail but kills the process with SIGXFSZ, so every write asks here first. */
#ifndef WIN_SIZE_LIMIT_H
#define WIN_SIZE_LIMIT_H

#include "win/nt.h"

/* In bytes; UINT64_MAX where there is none, as on Windows. These need no memory, but call kernel32,
   so they are not for a DLL notification. */
uint64_t size_limit_read(void);

/* Whether so many bytes can be added to an open file, pipe or console. */
bool size_limit_allows(HANDLE file, uint64_t bytes);

#endif
