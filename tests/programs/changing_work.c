/* Prints its id, then is busy in first_work until a line of input, and in second_work until
   another. */
#include <stdio.h>
#include <windows.h>

static volatile LONG stage;
static volatile unsigned sink;

static DWORD WINAPI read_orders(void *unused)
{
    (void)unused;
    for (int letter; stage < 2 && (letter = getchar()) != EOF;)
        stage += letter == '\n';
    stage = 2;
    return 0;
}

/* Each sleeps most of the time, to spare the machine. */
__attribute__((noinline)) void first_work(void)
{
    for (unsigned i = 0; i < 5000000; i++)
        sink += i;
}

__attribute__((noinline)) void second_work(void)
{
    for (unsigned i = 0; i < 5000000; i++)
        sink ^= i;
}

int main(void)
{
    CreateThread(NULL, 0, read_orders, NULL, 0, NULL);
    printf("%lu\n", GetCurrentProcessId());
    fflush(stdout);
    for (; stage == 0; Sleep(30))
        first_work();
    for (; stage == 1; Sleep(30))
        second_work();
    puts("stopped");
    return 7;
}
