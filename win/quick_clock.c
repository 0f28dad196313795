/* win/quick_clock.c: sets a thread's quick clock by the system's. */
#include "win/quick_clock.h"

enum { MAX_READING_CYCLES = 4096, MAX_GAP_BITS = 31 };

uint64_t quick_clock_set(struct quick_clock *clock)
{
    uint64_t before = __builtin_ia32_rdtsc();
    uint64_t ns = nt_now_ns();
    uint64_t cycles = __builtin_ia32_rdtsc();
    uint64_t passed = cycles - clock->cycles;
    /* A reading that was interrupted says nothing of the counter, and one too soon little. */
    if (cycles - before > MAX_READING_CYCLES || !(passed >> QUICK_CLOCK_SPAN_BITS))
        return ns;
    bool is_recent = !((passed | (ns - clock->ns)) >> MAX_GAP_BITS);
    uint64_t rate = is_recent ? ((ns - clock->ns) << QUICK_CLOCK_RATE_BITS) / passed : 0;
    *clock = (struct quick_clock){cycles, ns, (uint32_t)rate};
    return ns;
}
