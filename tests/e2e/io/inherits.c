/* Opens a file, and has a child write to it through the inherited handle. */
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

int main(int argc, char **argv)
{
    DWORD count = 0;
    if (argc > 1)
        return !WriteFile((HANDLE)(size_t)strtoul(argv[1], NULL, 10), "child", 5, &count, NULL);
    SECURITY_ATTRIBUTES inherited = {sizeof inherited, NULL, TRUE};
    HANDLE file = CreateFileA("heirloom", GENERIC_WRITE, 0, &inherited, CREATE_ALWAYS, 0, NULL);
    char command[64];
    STARTUPINFOA start = {.cb = sizeof start};
    PROCESS_INFORMATION child;
    sprintf(command, "inherits.exe %lu", (unsigned long)(size_t)file);
    if (!CreateProcessA(NULL, command, NULL, NULL, TRUE, 0, NULL, NULL, &start, &child))
        return 1;
    WaitForSingleObject(child.hProcess, INFINITE);
    return !WriteFile(file, "me", 2, &count, NULL);
}
