/* A parent and its child. The argument picks what goes wrong: a child with five times the work, a
   sleep, or an early end of either. */
#include "spin.h"

#include <process.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

KEEP void work(int units)
{
    SPIN(units);
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "base";
    if (!strcmp(mode, "worker")) {
        int units = (int)strtol(argv[2], NULL, 10);
        work(units);
        return !units;
    }
    if (!strcmp(mode, "crash")) {
        SetErrorMode(SEM_NOGPFAULTERRORBOX);
        RaiseException(EXCEPTION_ACCESS_VIOLATION, 0, 0, NULL);
    }
    if (!strcmp(mode, "abort"))
        _exit(3);
    work(200);
    if (!strcmp(mode, "sleep"))
        Sleep(6000);
    const char *units = !strcmp(mode, "child") ? "1000" : !strcmp(mode, "fail") ? "0" : "200";
    return _spawnl(_P_WAIT, argv[0], "app.exe", "worker", units, NULL) < 0;
}
