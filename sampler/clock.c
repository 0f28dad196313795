/* sampler/clock.c: CPU time from a coarse clock and a cycle counter. */
#include "sampler/clock.h"

#include "base/bytes.h"

/* Once threads have run this long without a break, their ticks give a better rate of cycles to time
   than the calibration spin of half a millisecond. */
#define ENOUGH_TO_TRUST_NS (2000 * MS)
#define REMEMBERED_NS (16000 * MS)

enum {
    WINDOWS_STEP_NS = 15625000,
    MIN_STEP_NS = 1000000,
    ENOUGH_TO_SCALE_NS = 100000000,
    /* Windows switches threads at a clock tick, so a short stretch without a switch tends to hold
       fewer ticks than its length. Such stretches are too biased to calibrate from. */
    MIN_SPAN_NS = 250000000
};

struct cpu_reading clock_since(struct cpu_reading now, struct cpu_reading before)
{
    return (struct cpu_reading){excess_u64(now.user_ns, before.user_ns),
                                excess_u64(now.kernel_ns, before.kernel_ns),
                                excess_u64(now.cycles, before.cycles)};
}

struct cpu_reading clock_catch_up(struct cpu_reading *last, struct cpu_reading now)
{
    struct cpu_reading used = clock_since(now, *last);
    *last = clock_sum(*last, used);
    return used;
}

uint64_t clock_step_ns(const struct clock_model *model)
{
    return model->min_step_ns ? model->min_step_ns : WINDOWS_STEP_NS;
}

static void learn_step(struct clock_model *model, uint64_t change_ns)
{
    if (change_ns && change_ns < clock_step_ns(model))
        model->min_step_ns = max_u64(change_ns, MIN_STEP_NS);
}

static void add(struct clock_span *sum, struct clock_span more)
{
    sum->wall_ns += more.wall_ns;
    sum->cpu_ns += more.cpu_ns;
    sum->cycles += more.cycles;
}

static uint64_t per_ms(uint64_t cycles, uint64_t ns)
{
    return ns ? cycles / ns * 1000000 + cycles % ns * 1000000 / ns : 0;
}

void clock_calibrate(struct clock_model *model, uint64_t cycles, uint64_t wall_ns)
{
    if (per_ms(cycles, wall_ns) > per_ms(model->timed.cycles, model->timed.wall_ns))
        model->timed = (struct clock_span){wall_ns, wall_ns, cycles};
}

static void learn_scale(struct clock_model *model, struct clock_span *span, struct clock_span more)
{
    add(&model->all, more);
    if (more.wall_ns)
        add(span, more);
    if (span->wall_ns < MIN_SPAN_NS)
        return;
    uint64_t cycles_per_ms = per_ms(span->cycles, span->wall_ns);
    if (cycles_per_ms > model->top_cycles_per_ms / 8 * 9) {
        model->top_cycles_per_ms = cycles_per_ms;
        model->unbroken = (struct clock_span){0}; /* what seemed unbroken was not */
    }
    if (cycles_per_ms >= model->top_cycles_per_ms / 8 * 7)
        add(&model->unbroken, *span);
    *span = (struct clock_span){0};
    struct clock_span *unbroken = &model->unbroken;
    if (unbroken->wall_ns > REMEMBERED_NS)
        *unbroken =
            (struct clock_span){unbroken->wall_ns / 2, unbroken->cpu_ns / 2, unbroken->cycles / 2};
}

static const struct clock_span *scale_of(const struct clock_model *model)
{
    const struct clock_span *unbroken = &model->unbroken;
    bool has_unbroken = unbroken->cycles && unbroken->cpu_ns >= unbroken->wall_ns / 8 * 7;
    /* On some processors the cycle counter follows the core's speed. If threads have since counted
       much faster than the calibration spin did, the spin is no longer trusted. */
    uint64_t timed_per_ms = per_ms(model->timed.cycles, model->timed.wall_ns);
    if (timed_per_ms && model->top_cycles_per_ms <= timed_per_ms / 8 * 9 &&
        !(has_unbroken && unbroken->wall_ns >= ENOUGH_TO_TRUST_NS))
        return &model->timed;
    if (has_unbroken)
        return unbroken;
    return model->all.cpu_ns >= ENOUGH_TO_SCALE_NS && model->all.cycles ? &model->all : NULL;
}

bool clock_is_fine(const struct clock_model *model)
{
    return scale_of(model) != NULL;
}

uint64_t clock_best_ns(const struct clock_model *model, struct cpu_reading reading)
{
    const struct clock_span *scale = reading.cycles ? scale_of(model) : NULL;
    return scale ? scale_u64(reading.cycles, scale->cpu_ns, scale->cycles)
                 : reading.user_ns + reading.kernel_ns;
}

uint64_t clock_cycles_of(const struct clock_model *model, uint64_t cpu_ns)
{
    const struct clock_span *scale = scale_of(model);
    return scale ? scale_u64(cpu_ns, scale->cycles, scale->cpu_ns) : 0;
}

struct cpu_reading clock_advance(struct clock_model *model, struct cpu_reading *last,
                                 struct clock_span *span, struct cpu_reading now, uint64_t wall_ns)
{
    struct cpu_reading used = clock_catch_up(last, now);
    learn_step(model, used.user_ns);
    learn_step(model, used.kernel_ns);
    if (!now.cycles)
        return used;
    const struct clock_span *scale = scale_of(model);
    struct cpu_reading ticked = used;
    if (scale) {
        uint64_t cpu_ns = scale_u64(used.cycles, scale->cpu_ns, scale->cycles);
        used.kernel_ns = last->kernel_ns
                             ? scale_u64(cpu_ns, last->kernel_ns, last->kernel_ns + last->user_ns)
                             : 0;
        used.user_ns = cpu_ns - used.kernel_ns;
    }
    learn_scale(model, span,
                (struct clock_span){wall_ns, ticked.user_ns + ticked.kernel_ns, used.cycles});
    return used;
}
