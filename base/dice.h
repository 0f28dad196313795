/* base/dice.h: seeded dice, and the turning of CPU time into whole ticks without bias. */
#ifndef BASE_DICE_H
#define BASE_DICE_H

#include <stdint.h>

/* The generator x = (69069 x + 1) mod 2^31. Any state is a valid seed. */
struct dice {
    uint32_t state;
};

/* Returns a number from 0 to sides - 1, taken from the generator's high bits. */
static inline uint32_t dice_roll(struct dice *dice, uint32_t sides)
{
    dice->state = (69069U * dice->state + 1U) & 0x7fffffffU;
    return (uint32_t)((uint64_t)dice->state * sides >> 31);
}

/* Deals out whole ticks for a series of CPU times. */
struct ticks {
    uint32_t tick_ns;
    uint32_t carried_ns;
};

/* Starts a series with a roll of the dice. */
struct ticks ticks_begin(struct dice *dice, uint32_t tick_ns);

/* Returns cpu_ns / tick_ns, rounded up with the probability of its fraction: 1.55 ticks is one
   tick, and a second one 55% of the time. Fractions carry over, so any unbroken stretch of the
   series adds up to within one tick of its time. */
uint64_t ticks_take(struct ticks *ticks, uint64_t cpu_ns);

#endif
