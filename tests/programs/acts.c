/* Three acts of half a second each: `first` works, `pause` sleeps once, and `last` works. All the
   while one thread stays in one wait, and another polls every 2 ms. With an argument it then says
   so and waits to be killed. */
#include "spin.h"

#include <stdio.h>
#include <tickprof.h>
#include <windows.h>

enum { ACT_MS = 500 };

KEEP void first(void)
{
    for (DWORD start = GetTickCount(); GetTickCount() - start < ACT_MS;) {
        SPIN(1);
    }
}

KEEP void pause(void)
{
    Sleep(ACT_MS);
    __asm__ volatile("");
}

KEEP void last(void)
{
    for (DWORD start = GetTickCount(); GetTickCount() - start < ACT_MS;) {
        SPIN(1);
    }
}

KEEP DWORD WINAPI rest(void *unused)
{
    tickprof_name_thread("rest");
    Sleep(INFINITE);
    return unused != NULL;
}

KEEP DWORD WINAPI poll(void *unused)
{
    tickprof_name_thread("poll");
    while (!unused)
        Sleep(2);
    return 0;
}

int main(int argc, char **argv)
{
    CreateThread(NULL, 0, rest, NULL, 0, NULL);
    CreateThread(NULL, 0, poll, NULL, 0, NULL);
    tickprof_counter_add("acts", 1);
    first();
    tickprof_counter_add("acts", 1);
    pause();
    tickprof_counter_add("acts", 1);
    last();
    if (argc > 1) {
        puts(argv[1]);
        fflush(stdout);
        Sleep(INFINITE);
    }
    return 0;
}
