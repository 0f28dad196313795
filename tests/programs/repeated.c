/* Counts its runs in the file "runs", prints a line of its input, and starts a child. The arguments
   say what each run does: "ok", "crash", "child" (which fails), "wait" (for Ctrl-C) or an exit
   status. */
#include <process.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

int main(int argc, char **argv)
{
    char line[32] = "";
    if (argc == 1)
        return getenv("CHILD_FAILS") != NULL;
    FILE *runs = fopen("runs", "ab");
    if (!runs)
        return 99;
    fputc('.', runs);
    fflush(runs);
    const char *mode = argv[ftell(runs)];
    fclose(runs);
    if (getenv("READS_INPUT") && fgets(line, sizeof line, stdin))
        fputs(line, stdout);
    if (!strcmp(mode, "crash")) {
        SetErrorMode(SEM_NOGPFAULTERRORBOX);
        RaiseException(EXCEPTION_ACCESS_VIOLATION, 0, 0, NULL);
    }
    if (!strcmp(mode, "wait")) {
        puts("waiting");
        fflush(stdout);
        Sleep(INFINITE);
    }
    if (!strcmp(mode, "child"))
        _putenv("CHILD_FAILS=1");
    _spawnl(_P_WAIT, argv[0], "repeated.exe", NULL);
    return (int)strtol(mode, NULL, 10);
}
