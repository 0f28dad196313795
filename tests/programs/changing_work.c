/* Prints its id, then is busy in first_work until a line of input, and in second_work until
   another. */
#include "spin.h"

#include <stdio.h>
#include <windows.h>

static volatile LONG stage;

static DWORD WINAPI read_orders(void *unused)
{
    (void)unused;
    for (int letter; stage < 2 && (letter = getchar()) != EOF;)
        stage += letter == '\n';
    stage = 2;
    return 0;
}

/* Each lasts for several of the scheduler's turns, so samples find it even with every core busy. */
KEEP void first_work(void)
{
    SPIN(45);
}

KEEP void second_work(void)
{
    SPIN(45);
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
