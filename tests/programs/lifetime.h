/* For lifetime.c and its DLL. */
#ifndef LIFETIME_H
#define LIFETIME_H

#include "end_process.h"
#include "spin.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

#define UNCOUNTED __attribute__((no_instrument_function, unused))

/* Uses so many milliseconds by the thread's own CPU clock, however busy the machine is. */
#define BURN(ms)                                                                       \
    for (double end_ = thread_seconds() + (ms) / 1e3 - 1e-6; thread_seconds() < end_;) \
    SPIN(5)

static UNCOUNTED double thread_seconds(void)
{
    FILETIME times[4];
    GetThreadTimes(GetCurrentThread(), &times[0], &times[1], &times[2], &times[3]);
    return (times[2].dwLowDateTime + times[3].dwLowDateTime) / 1e7;
}

/* The last line of the output is the process's CPU time at its end, in milliseconds. */
static UNCOUNTED void print_clock(void)
{
    FILETIME times[4];
    char line[32];
    DWORD written = 0;
    GetProcessTimes(GetCurrentProcess(), &times[0], &times[1], &times[2], &times[3]);
    _ultoa((times[2].dwLowDateTime + times[3].dwLowDateTime) / 10000, line, 10);
    strcat(line, "\n");
    WriteFile(GetStdHandle(STD_OUTPUT_HANDLE), line, strlen(line), &written, NULL);
}

static UNCOUNTED void have_self_killed(void)
{
    char line[64];
    STARTUPINFOA startup = {.cb = sizeof startup};
    PROCESS_INFORMATION killer;
    sprintf(line, "taskkill /f /pid %lu", GetCurrentProcessId());
    if (!CreateProcessA(NULL, line, NULL, NULL, FALSE, DETACHED_PROCESS, NULL, NULL, &startup,
                        &killer))
        _exit(1);
    print_clock();
    Sleep(INFINITE);
}

/* Returns if `how` is NULL or "return". */
static UNCOUNTED void end_process(const char *how)
{
    if (!how)
        return;
    print_clock();
    if (strcmp(how, "killed") == 0)
        have_self_killed();
    end_by(how);
}

#endif
