/* sampler/window.c: divides CPU time over samples. */
#include "sampler/window.h"

#include "base/bytes.h"

enum {
    FULL_SAMPLES = 16,
    FULL_NS = 150000000, /* ten of Windows' clock steps */
    MAX_SHARES = 2048,
    STEADY_SAMPLES = 4,
    STEADY_NS = 40000000, /* far longer than a sample can be late */
    /* A sampler that waits for a core may see this many times too little of a short burst. */
    LATE_FACTOR = 64
};

static struct share *last_share(const struct window *window)
{
    return window->shares.count ? (struct share *)window->shares.items + window->shares.count - 1
                                : NULL;
}

static bool add_share(struct window *window, struct share added)
{
    struct share *last = last_share(window);
    if (!last || last->tally != added.tally || last->interval != added.interval ||
        last->activity != added.activity)
        return vector_push(&window->shares, &added, sizeof added);
    /* An interval stores whole microseconds. Take the two shares out and bill their sum, so that
       rounding errors do not add up. */
    interval_rebill(last->interval, last->billed_ns, 0);
    interval_rebill(last->interval, added.billed_ns, last->billed_ns + added.billed_ns);
    last->weight_ns += added.weight_ns;
    last->billed_ns += added.billed_ns;
    last->count += added.count;
    last->inner = ticked_sum(last->inner, ticked_sum(added.before, added.inner));
    return true;
}

static void add_class(struct window_class *to, struct window_class from)
{
    to->weight_ns += from.weight_ns;
    to->reach_ns += from.reach_ns;
    to->count += from.count;
}

static void extend_streak(struct window *window, uint64_t weight_ns)
{
    struct streak *streak = &window->streak;
    if (!streak->count++)
        streak->first_share = window->shares.count - 1;
    streak->weight_ns += weight_ns;
    if (streak->count < STEADY_SAMPLES || streak->weight_ns < STEADY_NS)
        return;
    for (; streak->first_share < window->shares.count; streak->first_share++)
        ((struct share *)window->shares.items)[streak->first_share].is_steady = true;
}

bool window_add_sample(struct window *window, struct bill bill, enum activity activity,
                       uint64_t weight_ns, uint64_t reach_ns)
{
    weight_ns = max_u64(weight_ns, 1);
    if (!add_share(window,
                   (struct share){bill.tally, bill.interval, bill.number, activity, bill.is_in_call,
                                  weight_ns, .before = window->latest_ticks, .count = 1}))
        return false;
    window->latest_ticks = (struct ticked){0};
    add_class(&window->classes[activity], (struct window_class){weight_ns, reach_ns, 1});
    if (activity == ACTIVITY_RUNNING)
        extend_streak(window, weight_ns);
    else
        window_end_streak(window);
    return true;
}

bool window_add_timed(struct window *window, struct bill bill, uint64_t weight_ns)
{
    bool added = window_add_sample(window, bill, ACTIVITY_RUNNING, weight_ns, weight_ns);
    window->classes[ACTIVITY_RUNNING].count -= added;
    return added;
}

void window_retract(struct window *window, const struct record_tally *tally, uint64_t idle_ns)
{
    for (size_t i = window->shares.count; i-- > 0 && idle_ns;) {
        struct share *share = (struct share *)window->shares.items + i;
        if (share->tally != tally || share->activity != ACTIVITY_IN_SYSTEM_CALL)
            return;
        uint64_t taken_ns = min_u64(idle_ns, share->weight_ns - 1);
        share->weight_ns -= taken_ns;
        window->classes[ACTIVITY_IN_SYSTEM_CALL].weight_ns -= taken_ns;
        idle_ns -= taken_ns;
    }
}

static uint64_t total_weight_ns(const struct window *window)
{
    return window->classes[ACTIVITY_RUNNING].weight_ns +
           window->classes[ACTIVITY_IN_SYSTEM_CALL].weight_ns;
}

/* Whether the thread's CPU time nearly equals the time that its samples cover, so that none of its
   system calls blocked for long. */
static bool was_busy(const struct window *window)
{
    uint64_t weight_ns = total_weight_ns(window);
    return window->classes[ACTIVITY_RUNNING].count +
                   window->classes[ACTIVITY_IN_SYSTEM_CALL].count >=
               FULL_SAMPLES &&
           weight_ns >= FULL_NS && window->user_ns + window->kernel_ns >= weight_ns / 5 * 4;
}

/* The same, more strictly and over earlier windows too: a coarse clock cannot show that a tenth of
   a single window was spent blocked. */
static bool was_never_blocked(const struct window *window)
{
    return was_busy(window) && window->past_cpu_ns + window->user_ns + window->kernel_ns >=
                                   (window->past_weight_ns + total_weight_ns(window)) / 25 * 24;
}

/* The most CPU time that these samples may be given, with a margin for chance. Any more was used
   where no sample fell, such as in wait calls that return at once. */
static uint64_t capacity_ns(const struct window_class *samples, uint64_t factor, uint64_t step_ns)
{
    return samples->count ? factor * samples->reach_ns + 2 * step_ns : samples->weight_ns;
}

struct steady_part {
    uint64_t weight_ns, cpu_ns;
};

/* Finds the long streaks of running samples. Sampling can miss most of a short burst but not of a
   long streak, so a streak is given no more CPU time than it lasted, and any surplus goes to the
   bursts. With `lean_late`, cores were scarce and the thread too waited for one, so its clock's
   ticks during the streak are the tighter bound. */
static struct steady_part find_steady_part(const struct window *window, bool lean_late)
{
    uint64_t weight_ns = 0;
    struct ticked ticks = {0};
    FOR_EACH (const struct share, share, &window->shares) {
        if (share->is_steady) {
            weight_ns += share->weight_ns;
            ticks = ticked_sum(ticks, ticked_sum(share->before, share->inner));
        }
    }
    if (window->shares.count && last_share(window)->is_steady)
        ticks = ticked_sum(ticks, window->latest_ticks);
    /* Time that is estimated has no ticks. */
    bool uses_ticks = lean_late && window->ticks.user_ns + window->ticks.kernel_ns >=
                                       window->user_ns + window->kernel_ns;
    return (struct steady_part){
        weight_ns, uses_ticks ? min_u64(weight_ns, ticks.user_ns + ticks.kernel_ns) : weight_ns};
}

/* Adds a margin for chance and for the rounding of a coarse clock. */
static uint64_t with_margin(uint64_t ns, uint64_t step_ns)
{
    return ns + ns / 8 + 2 * step_ns;
}

/* Kernel time goes to the system calls and user time to the other samples, as far as each fits. */
static void split(const struct window *window, uint64_t step_ns, bool lean_late,
                  struct steady_part steady, uint64_t *running_ns, uint64_t *system_ns)
{
    const struct window_class *running = &window->classes[ACTIVITY_RUNNING];
    const struct window_class *system = &window->classes[ACTIVITY_IN_SYSTEM_CALL];
    uint64_t cpu_ns = window->user_ns + window->kernel_ns;
    uint64_t bursts_ns = excess_u64(running->reach_ns, steady.weight_ns);
    uint64_t unseen_ns =
        lean_late ? min_u64(window->user_ns, steady.cpu_ns + LATE_FACTOR * bursts_ns) : 0;
    if (was_never_blocked(window)) {
        *system_ns = scale_u64(cpu_ns, system->weight_ns, total_weight_ns(window));
    } else {
        uint64_t spilled_ns =
            excess_u64(window->user_ns,
                       max_u64(with_margin(steady.cpu_ns, step_ns) + 2 * bursts_ns, unseen_ns));
        *system_ns = window->kernel_ns + spilled_ns;
        if (running->count)
            *system_ns = min_u64(*system_ns, system->reach_ns);
    }
    *system_ns = min_u64(*system_ns, capacity_ns(system, 4, step_ns));
    *running_ns =
        min_u64(cpu_ns - *system_ns, max_u64(capacity_ns(running, 4, step_ns), unseen_ns));
}

bool window_settle(struct window *window, uint64_t step_ns, bool lean_late)
{
    /* The class of steady streaks, used where they must not get more than their length. */
    enum { STEADY = ACTIVITY_WAITING };
    uint64_t left_ns[STEADY + 1] = {0};
    uint64_t left_weight_ns[] = {window->classes[0].weight_ns, window->classes[1].weight_ns, 0};
    struct steady_part steady = find_steady_part(window, lean_late);
    split(window, step_ns, lean_late, steady, &left_ns[ACTIVITY_RUNNING],
          &left_ns[ACTIVITY_IN_SYSTEM_CALL]);
    uint64_t unplaced_ns = window->user_ns + window->kernel_ns - left_ns[0] - left_ns[1];
    uint64_t bursts_ns = excess_u64(left_weight_ns[ACTIVITY_RUNNING], steady.weight_ns);
    bool has_surplus =
        bursts_ns && left_ns[ACTIVITY_RUNNING] > with_margin(steady.cpu_ns + bursts_ns, step_ns);
    if (has_surplus) {
        left_ns[STEADY] = steady.cpu_ns;
        left_weight_ns[STEADY] = steady.weight_ns;
        left_ns[ACTIVITY_RUNNING] -= steady.cpu_ns;
        left_weight_ns[ACTIVITY_RUNNING] = bursts_ns;
    }
    struct share *shares = window->shares.items;
    for (size_t i = 0; i < window->shares.count; i++) {
        struct share *share = &shares[i];
        size_t class = has_surplus && share->is_steady ? STEADY : share->activity;
        uint64_t due_ns = scale_u64(left_ns[class], share->weight_ns, left_weight_ns[class]);
        left_ns[class] -= due_ns;
        left_weight_ns[class] -= share->weight_ns;
        if (share->tally)
            share->tally->cpu_ns += due_ns - share->billed_ns;
        interval_rebill(share->interval, share->billed_ns, due_ns);
        share->billed_ns = due_ns;
    }
    if (!window->unplaced)
        return unplaced_ns == 0;
    window->unplaced->cpu_ns += unplaced_ns - window->unplaced_ns;
    window->unplaced_ns = unplaced_ns;
    return true;
}

bool window_is_full(const struct window *window)
{
    const struct window_class *running = &window->classes[ACTIVITY_RUNNING];
    return (running->count >= FULL_SAMPLES && running->weight_ns >= FULL_NS) || was_busy(window) ||
           window->shares.count >= MAX_SHARES;
}

void window_close(struct window *window)
{
    uint64_t cpu_ns = window->past_cpu_ns + window->user_ns + window->kernel_ns;
    uint64_t weight_ns = min_u64(window->past_weight_ns + total_weight_ns(window), 2 * cpu_ns);
    vector_free(&window->shares);
    *window = (struct window){.past_cpu_ns = cpu_ns / 4 * 3, .past_weight_ns = weight_ns / 4 * 3};
}

void window_limit(struct window *window, uint64_t max_ns)
{
    struct share *shares = window->shares.items;
    for (enum activity activity = 0; activity < ACTIVITY_WAITING; activity++) {
        struct window_class *samples = &window->classes[activity];
        uint64_t whole_ns = max_u64(samples->weight_ns, 1);
        if (whole_ns <= max_ns)
            continue;
        samples->reach_ns = scale_u64(samples->reach_ns, max_ns, whole_ns);
        samples->weight_ns = 0;
        for (size_t i = 0; i < window->shares.count; i++) {
            if (shares[i].activity != activity)
                continue;
            shares[i].weight_ns = max_u64(scale_u64(shares[i].weight_ns, max_ns, whole_ns), 1);
            samples->weight_ns += shares[i].weight_ns;
        }
    }
}

void window_merge(struct window *to, struct window *from)
{
    const struct share *shares = from->shares.items;
    for (size_t i = 0; i < from->shares.count; i++) {
        if (add_share(to, shares[i]))
            continue;
        from->classes[shares[i].activity].weight_ns -= shares[i].weight_ns;
        from->classes[shares[i].activity].count = from->classes[shares[i].activity].weight_ns != 0;
        if (shares[i].tally)
            shares[i].tally->cpu_ns -= shares[i].billed_ns;
        interval_rebill(shares[i].interval, shares[i].billed_ns, 0);
    }
    for (size_t i = 0; i < COUNT_OF(from->classes); i++)
        add_class(&to->classes[i], from->classes[i]);
    to->user_ns += from->user_ns;
    to->kernel_ns += from->kernel_ns;
    to->ticks = ticked_sum(to->ticks, from->ticks);
    if (from->unplaced)
        from->unplaced->cpu_ns -= from->unplaced_ns;
    window_close(from);
}

void window_each_share(const struct window *window,
                       void (*visit)(void *context, const struct record_tally *tally,
                                     uint64_t cpu_ns),
                       void *context)
{
    const struct share *shares = window->shares.items;
    for (size_t i = 0; i < window->shares.count; i++)
        if (shares[i].tally)
            visit(context, shares[i].tally, shares[i].billed_ns);
}
