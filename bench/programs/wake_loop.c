/* For each line of input, prints the nanoseconds of one signal that wakes no one, or of one round
   in which two threads wake each other. */
#define _WIN32_WINNT 0x0a00
#include "timing.h"

#include <stdbool.h>

static HANDLE events[2];
static CRITICAL_SECTION section;
static CONDITION_VARIABLE condition;
static bool turn;

UNCOUNTED void pass_by_event(bool mine)
{
    WaitForSingleObject(events[mine], INFINITE);
    SetEvent(events[!mine]);
}

UNCOUNTED void pass_by_condition(bool mine)
{
    EnterCriticalSection(&section);
    while (turn != mine)
        SleepConditionVariableCS(&condition, &section, INFINITE);
    turn = !mine;
    LeaveCriticalSection(&section);
    WakeConditionVariable(&condition);
}

static DWORD WINAPI partner(void *by_event)
{
    for (;;)
        by_event ? pass_by_event(true) : pass_by_condition(true);
    return 0;
}

#define TIME_IF(name, count, statement)                  \
    if (strcmp(argv[1], name) == 0) {                    \
        double start_ns = now_ns();                      \
        for (int i = 0; i < (count); i++)                \
            (statement);                                 \
        printf("%f\n", (now_ns() - start_ns) / (count)); \
    }

int main(int argc, char **argv)
{
    events[0] = CreateEventA(NULL, FALSE, TRUE, NULL);
    events[1] = CreateEventA(NULL, FALSE, FALSE, NULL);
    InitializeCriticalSection(&section);
    if (argc == 2 && strncmp(argv[1], "two ", 4) == 0)
        CreateThread(NULL, 0, partner, strstr(argv[1], "event"), 0, NULL);
    for (char line[8]; argc == 2 && fgets(line, sizeof line, stdin); fflush(stdout)) {
        TIME_IF("one event", 400, SetEvent(events[0]))
        TIME_IF("one condition variable", 400000, WakeConditionVariable(&condition))
        TIME_IF("two event", 200, pass_by_event(false))
        TIME_IF("two condition variable", 400, pass_by_condition(false))
    }
    return 0;
}
