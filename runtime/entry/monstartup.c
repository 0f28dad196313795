/* runtime/entry/monstartup.c: what GCC's -pg has main call, for a link without -pg and so without
   gcrt2.o. As a library member of its own, it is left out where the start-up code defines it. */
#include <tickprof.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
void _monstartup(void);

void _monstartup(void)
{
    monstartup(0, 0);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
