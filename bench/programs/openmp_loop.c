/* For each line of input, prints the nanoseconds of one uncontended OpenMP lock or `critical`. */
#include "timing.h"

enum { PAIRS = 100000 };

void omp_init_lock(void *), omp_set_lock(void *), omp_unset_lock(void *);

static void *lock[4];

#ifdef _OPENMP
static volatile int inside;

static inline __attribute__((always_inline, no_instrument_function)) void pass_critical(void)
{
#pragma omp critical(name)
    inside = 1;
}
#elif defined LLVM
void __kmpc_critical(void *, int, void *), __kmpc_end_critical(void *, int, void *);

static inline __attribute__((always_inline, no_instrument_function)) void pass_critical(void)
{
    static void *name[8];
    __kmpc_critical(NULL, 0, name);
    __kmpc_end_critical(NULL, 0, name);
}
#else
void _vcomp_enter_critsect(void **), _vcomp_leave_critsect(void *);

static inline __attribute__((always_inline, no_instrument_function)) void pass_critical(void)
{
    static void *name;
    _vcomp_enter_critsect(&name);
    _vcomp_leave_critsect(name);
}
#endif

int main(int argc, char **argv)
{
    omp_init_lock(lock);
    for (char line[8]; argc == 2 && fgets(line, sizeof line, stdin); fflush(stdout)) {
        int is_lock = strcmp(argv[1], "lock") == 0;
        double start_ns = now_ns();
        for (int i = 0; i < PAIRS; i++)
            is_lock ? omp_set_lock(lock), omp_unset_lock(lock) : pass_critical();
        printf("%f\n", (now_ns() - start_ns) / PAIRS);
    }
    return 0;
}
