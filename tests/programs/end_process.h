/* The ways in which a test's program can end. */
#ifndef END_PROCESS_H
#define END_PROCESS_H

#include <stdlib.h>
#include <string.h>
#include <windows.h>

/* Ends with status 7 where it can. Returns if `how` is none of these. */
static __attribute__((no_instrument_function, always_inline)) inline void end_by(const char *how)
{
    if (strcmp(how, "exit") == 0)
        exit(7);
    if (strcmp(how, "_exit") == 0)
        _exit(7);
    if (strcmp(how, "abort") == 0)
        abort();
    if (strcmp(how, "ExitProcess") == 0)
        ExitProcess(7);
    if (strcmp(how, "ExitThread") == 0)
        ExitThread(7);
    if (strcmp(how, "TerminateProcess") == 0)
        TerminateProcess(GetCurrentProcess(), 7);
    if (strncmp(how, "crash", 5) == 0)
        __builtin_trap();
    if (strcmp(how, "fastfail") == 0)
        __asm__ volatile("int $0x29" : : "c"(7));
}

#endif
