/* base/dice.c: whole ticks. */
#include "base/dice.h"

struct ticks ticks_begin(struct dice *dice, uint32_t tick_ns)
{
    return (struct ticks){tick_ns, dice_roll(dice, tick_ns)};
}

uint64_t ticks_take(struct ticks *ticks, uint64_t cpu_ns)
{
    uint64_t rest_ns = cpu_ns % ticks->tick_ns + ticks->carried_ns;
    ticks->carried_ns = (uint32_t)(rest_ns % ticks->tick_ns);
    return cpu_ns / ticks->tick_ns + rest_ns / ticks->tick_ns;
}
