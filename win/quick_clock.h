/* win/quick_clock.h: the steady clock, for a thread that reads it millions of times a second.

   For a fraction of a millisecond after each reading of the system's clock, the time is worked out
   from the processor's cycle counter, at the rate that it had since the reading before. So a
   counter that changes its rate, or differs between cores, is soon put right. */
#ifndef WIN_QUICK_CLOCK_H
#define WIN_QUICK_CLOCK_H

#include "win/nt.h"

enum { QUICK_CLOCK_SPAN_BITS = 20, QUICK_CLOCK_RATE_BITS = 20 };

/* One thread's. All zeros at first. */
struct quick_clock {
    uint64_t cycles, ns; /* at the last reading */
    uint32_t rate;       /* nanoseconds to a cycle, in fixed point; 0 while it is not known */
};

uint64_t quick_clock_set(struct quick_clock *clock);

/* As nt_now_ns, to within a microsecond or so. It may step back by as much. */
static inline uint64_t quick_clock_ns(struct quick_clock *clock)
{
    uint64_t passed = __builtin_ia32_rdtsc() - clock->cycles;
    if (passed >> QUICK_CLOCK_SPAN_BITS || !clock->rate)
        return quick_clock_set(clock);
    return clock->ns + ((uint64_t)(uint32_t)passed * clock->rate >> QUICK_CLOCK_RATE_BITS);
}

#endif
