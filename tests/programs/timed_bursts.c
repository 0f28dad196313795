/* Prints the true wall-clock seconds of `render` and of `idle`. */
#include "spin.h"

#include <stdio.h>
#include <windows.h>

static __attribute__((no_instrument_function)) double now(void)
{
    LARGE_INTEGER count, rate;
    QueryPerformanceCounter(&count);
    QueryPerformanceFrequency(&rate);
    return (double)count.QuadPart / (double)rate.QuadPart;
}

KEEP void render(void)
{
    SPIN(2);
}

KEEP void idle(void)
{
    Sleep(5);
    __asm__ volatile("");
}

int main(void)
{
    double rendering = 0, idling = 0;
    for (int i = 0; i < 400; i++) {
        double start = now();
        idle();
        double middle = now();
        render();
        idling += middle - start;
        rendering += now() - middle;
    }
    printf("%.3f %.3f\n", rendering, idling);
    return 0;
}
