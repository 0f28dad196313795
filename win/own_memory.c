/* win/own_memory.c: a sum, and its highest value. */
#include "win/own_memory.h"

static intptr_t committed, highest;

void own_memory_add(intptr_t bytes)
{
    intptr_t sum = __atomic_add_fetch(&committed, bytes, __ATOMIC_SEQ_CST);
    for (intptr_t known; (known = __atomic_load_n(&highest, __ATOMIC_SEQ_CST)) < sum;)
        __sync_bool_compare_and_swap(&highest, known, sum);
}

intptr_t own_memory_take_highest(void)
{
    intptr_t taken = __atomic_exchange_n(&highest, INTPTR_MIN, __ATOMIC_SEQ_CST);
    own_memory_add(0);
    return taken;
}
