/* Does three things in turn, each until a moment after its start, and counts the calls of each.
   With "parent", a child does the first and ends. With "launcher", a child does all three and
   outlives it. With "wait", it only waits, beside an idle pool. */
#include "spin.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

static ULONGLONG start_ms;
static void *volatile block;

#define UNTIL(ms, bytes)                         \
    while (GetTickCount64() - start_ms < (ms)) { \
        SPIN(20);                                \
        free(block = malloc(bytes));             \
    }

KEEP void before(void)
{
    UNTIL(300, 1);
}

KEEP void during(void)
{
    UNTIL(2600, 2);
}

KEEP void after(void)
{
    UNTIL(2800, 3);
}

static DWORD WINAPI idle(void *unused)
{
    Sleep(INFINITE);
    return unused != NULL;
}

KEEP void await_reply(void)
{
    Sleep(1200); /* THE WAIT */
    block = NULL;
}

static HANDLE start_child(const char *self, const char *mode)
{
    char line[MAX_PATH + 16];
    PROCESS_INFORMATION child;
    snprintf(line, sizeof line, "\"%s\" %s", self, mode);
    if (!CreateProcessA(NULL, line, NULL, NULL, TRUE, 0, NULL, NULL,
                        &(STARTUPINFOA){.cb = sizeof(STARTUPINFOA)}, &child))
        exit(1);
    return child.hProcess;
}

int main(int count, char **words)
{
    const char *mode = count > 1 ? words[1] : "";
    start_ms = GetTickCount64();
    if (strcmp(mode, "wait") == 0) {
        for (int i = 0; i < 8; i++)
            CreateThread(NULL, 0, idle, NULL, 0, NULL);
        await_reply();
        return 7;
    }
    if (strcmp(mode, "launcher") == 0) {
        start_child(words[0], "all");
        return 7;
    }
    if (strcmp(mode, "parent") == 0)
        WaitForSingleObject(start_child(words[0], "brief"), INFINITE);
    else
        before();
    if (strcmp(mode, "brief") != 0) {
        during();
        after();
        puts("done");
    }
    return 7;
}
