/* python_host.exe DLL: loads Python late. Then, for each line of its input, has Python call back
   into C, which works for a while, and answers with its process id. */
#include <stdio.h>
#include <windows.h>

__declspec(dllexport) __attribute__((noinline)) void host_work(void)
{
    for (volatile unsigned i = 0; i < 100000000; i++)
        continue;
}

int main(int argc, char **argv)
{
    HMODULE python = argc > 1 ? LoadLibraryExA(argv[1], NULL, LOAD_WITH_ALTERED_SEARCH_PATH) : NULL;
    if (!python)
        return 2;
    void (*initialize)(void) = (void (*)(void))GetProcAddress(python, "Py_Initialize");
    void (*finalize)(void) = (void (*)(void))GetProcAddress(python, "Py_Finalize");
    int (*run)(const char *) =
        (int (*)(const char *))(void (*)(void))GetProcAddress(python, "PyRun_SimpleString");
    char line[200];
    initialize();
    snprintf(line, sizeof line, "import ctypes\ndef script(): ctypes.CFUNCTYPE(None)(%llu)()",
             (unsigned long long)(UINT_PTR)host_work);
    int status = run(line);
    while (!status && fgets(line, sizeof line, stdin)) {
        status = run("script()");
        printf("%lu\n", GetCurrentProcessId());
        fflush(stdout);
    }
    finalize();
    return status;
}
