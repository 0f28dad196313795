/* Three steps with pauses between them, in which blocks of one step outlive the next. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

#define KEEP __attribute__((noipa))

void *volatile block;
void *sessions[300], *cache[200], *spike[20];
volatile size_t too_much = SIZE_MAX / 2;

KEEP void opens(void)
{
    for (int i = 0; i < 300; i++)
        sessions[i] = malloc(100);
}

KEEP void closes(int from, int to)
{
    for (int i = from; i < to; i++)
        free(sessions[i]);
}

KEEP void grows(int from, int to)
{
    for (int i = from; i < to; i++)
        cache[i] = malloc(1000);
}

KEEP void churns(void)
{
    for (int i = 0; i < 200000; i++)
        free(block = malloc(64));
}

KEEP void spikes(void)
{
    for (int i = 0; i < 20; i++)
        spike[i] = malloc(100000);
    for (int i = 0; i < 20; i++)
        free(spike[i]);
}

int main(int argc, char **argv)
{
    opens();
    grows(0, 50);
    Sleep(400);
    closes(0, 100);
    block = realloc(sessions[299], too_much); /* fails, so the block stays */
    grows(50, 120);
    spikes();
    churns();
    Sleep(400);
    closes(100, 290);
    grows(120, 200);
    if (argc > 1) { /* it waits to be killed */
        Sleep(100);
        puts(argv[1]);
        fflush(stdout);
        Sleep(INFINITE);
    }
    return 0;
}
