/* The main function of the real programs. Its argument is a number of jobs: for each line that it
   reads, it does that many and prints the milliseconds that they took. */
#ifndef REAL_TURNS_H
#define REAL_TURNS_H

#include "bench/programs/timing.h"

#include <stdbool.h>

/* Returns false if the work failed or gave a wrong answer. */
static bool do_job(void);

int main(int argc, char **argv)
{
    unsigned long jobs = argc == 2 ? strtoul(argv[1], NULL, 10) : 1;
    while (getchar() == '\n') {
        double start_ns = now_ns();
        for (unsigned long i = 0; i < jobs; i++)
            if (!do_job())
                return 2;
        printf("%f\n", (now_ns() - start_ns) / 1e6);
        if (fflush(stdout))
            return 1;
    }
    return 0;
}

#endif
