/* Right: each of four locks has one wait, by NAME_waiter, while NAME_holder holds it. Without
   -fopenmp, it makes the calls to vcomp that Microsoft's compiler would. */
#include "contest.h"

typedef struct {
    void *room[4];
} lock_type;
void omp_init_lock(lock_type *), omp_set_lock(lock_type *), omp_unset_lock(lock_type *);
void omp_init_nest_lock(lock_type *), omp_set_nest_lock(lock_type *);
void omp_unset_nest_lock(lock_type *);

#ifdef _OPENMP
#define NAMED(body) _Pragma("omp critical(ledger)") body
#define UNNAMED(body) _Pragma("omp critical") body
#else
void _vcomp_enter_critsect(void **), _vcomp_leave_critsect(void *);
void *$vcomp$critsect$ledger, *$vcomp$critsect$;
#define CRITICAL(name, body) _vcomp_enter_critsect(&(name)), body, _vcomp_leave_critsect(name)
#define NAMED(body) CRITICAL($vcomp$critsect$ledger, body)
#define UNNAMED(body) CRITICAL($vcomp$critsect$, body)
#endif

static lock_type plain_lock, nest_lock;
static volatile int steps;

KEEP void plain_waiter(void)
{
    SHOWING_ERRORS(omp_set_lock(&plain_lock)); /* waits */
    omp_unset_lock(&plain_lock);
}

KEEP void plain_holder(void)
{
    omp_set_lock(&plain_lock);
    keep_waiting(plain_waiter);
    omp_unset_lock(&plain_lock);
    join_waiter();
}

KEEP void nest_waiter(void)
{
    SHOWING_ERRORS(omp_set_nest_lock(&nest_lock)); /* waits */
    omp_unset_nest_lock(&nest_lock);
}

KEEP void nested(void)
{
    omp_set_nest_lock(&nest_lock);
    keep_waiting(nest_waiter);
    omp_unset_nest_lock(&nest_lock);
    steps++;
}

KEEP void nest_holder(void)
{
    omp_set_nest_lock(&nest_lock);
    nested();
    omp_unset_nest_lock(&nest_lock);
    join_waiter();
}

KEEP void named_waiter(void)
{
    NAMED(steps++); /* waits */
    steps++;
}

KEEP void named_holder(void)
{
    NAMED(keep_waiting(named_waiter));
    join_waiter();
}

KEEP void unnamed_waiter(void)
{
    UNNAMED(steps++); /* waits */
    steps++;
}

KEEP void unnamed_holder(void)
{
    UNNAMED(keep_waiting(unnamed_waiter));
    join_waiter();
}

int main(void)
{
    omp_init_lock(&plain_lock);
    omp_init_nest_lock(&nest_lock);
    plain_holder();
    nest_holder();
    named_holder();
    unnamed_holder();
#ifdef _OPENMP
#pragma omp parallel num_threads(3)
    for (int i = 0; i < 200; i++) {
#pragma omp barrier
    }
#endif
    return 0;
}
