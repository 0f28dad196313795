/* endings.exe HOW: calls work 3 times, then ends that way. "quick" ends at once. */
#include "end_process.h"
#include "spin.h"

#include <stdlib.h>
#include <string.h>
#include <windows.h>

KEEP void work(void)
{
    SPIN(60);
}

KEEP LONG WINAPI own_filter(EXCEPTION_POINTERS *exception)
{
    TerminateProcess(GetCurrentProcess(), exception ? 9 : 1);
    return EXCEPTION_EXECUTE_HANDLER;
}

int main(int argc, char **argv)
{
    const char *how = argc > 1 ? argv[1] : "return";
    if (strcmp(how, "quick") == 0) {
        SPIN(3);
        ExitProcess(7);
    }
    SetErrorMode(SEM_NOGPFAULTERRORBOX);
    for (int i = 0; i < 3; i++)
        work();
    if (strcmp(how, "chdir") == 0)
        SetCurrentDirectoryA("elsewhere");
    if (strcmp(how, "crash_filtered") == 0)
        SetUnhandledExceptionFilter(own_filter);
    end_by(how);
    return 7;
}
