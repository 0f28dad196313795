/* sorting.exe UNITS: prints the nanoseconds that it takes to sort so many lists. Unlike SPIN, this
   slows down when another thread shares the core, as most programs do. */
#include "bench/programs/timing.h"

int main(int argc, char **argv)
{
    static double numbers[8000];
    const size_t count = sizeof numbers / sizeof *numbers;
    if (argc != 2)
        return 2;
    double start_ns = now_ns();
    for (unsigned long units = strtoul(argv[1], NULL, 10); units; units--) {
        uint32_t state = 1;
        for (size_t i = 0; i < count; i++)
            numbers[i] = state = state * 1664525 + 1013904223;
        qsort(numbers, count, sizeof *numbers, ascending);
    }
    printf("%f\n", now_ns() - start_ns);
    return 0;
}
