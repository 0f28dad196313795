/* sampler/kernel_time.c: divides a thread's kernel time over its samples.

   A sample taken during a page fault looks like one in user code. So samples in system calls take
   their part of a window's kernel time first. The rest goes to the other samples, by how much the
   thread's kernel clock moved just before and after each. */
#include "sampler/kernel_time.h"

#include "base/bytes.h"

/* By chance, a function has too few samples in one window and too many in another. So a sample may
   take kernel time of up to this many times its own CPU time, as long as its tally has that much
   user time from other windows. Without this, the excess would go to code that was never in the
   kernel. */
enum { CHANCE_FACTOR = 2 };

enum { WHOLE_RATE = 1 << 16, UNLIKELY_RATE = WHOLE_RATE / 128 };

/* The order in which samples claim a window's kernel time. Samples next to kernel ticks claim
   twice: the second time, they share what those of them with no room left could not take. */
enum turn { APART, IN_CALLS, BESIDE_TICKS, BESIDE_TICKS_AGAIN, ANY, TURN_COUNT };

void kernel_time_open(struct kernel_time *kernel, struct record_writer *writer)
{
    *kernel = (struct kernel_time){
        writer, TALLIES_OF(RECORD_KERNEL_TALLY, struct record_kernel_tally, kernel_ns),
        record_append_alone(writer, RECORD_KERNEL, &(struct record_kernel){0},
                            sizeof(struct record_kernel))};
}

void kernel_time_reset(struct kernel_time *kernel)
{
    tallies_zero(&kernel->tallies);
    if (kernel->record)
        kernel->record->page_faults = 0;
}

void kernel_time_close(struct kernel_time *kernel)
{
    table_free(&kernel->tallies.index);
}

static struct record_kernel_tally *record_of(struct kernel_time *kernel, uint32_t tally)
{
    struct record_kernel_tally key = {.tally = tally};
    return tally ? tallies_find(&kernel->tallies, kernel->writer, &key, NULL) : NULL;
}

void kernel_time_add(struct kernel_time *kernel, uint32_t tally, uint64_t kernel_ns)
{
    struct record_kernel_tally *record = kernel_ns ? record_of(kernel, tally) : NULL;
    if (record)
        record->kernel_ns += kernel_ns;
}

static bool has_ticks(struct ticked ticks)
{
    return ticks.user_ns || ticks.kernel_ns;
}

static uint64_t kernel_part(uint64_t amount, struct ticked ticks)
{
    return ticks.kernel_ns ? scale_u64(amount, ticks.kernel_ns, ticks.user_ns + ticks.kernel_ns)
                           : 0;
}

/* Where CPU time comes from cycles, the clock's ticks give only the kernel's proportion of it. In a
   window with no tick, `kernel_ns` already follows the proportion of the thread's life so far. */
uint64_t kernel_time_of(const struct window *window)
{
    return has_ticks(window->ticks)
               ? kernel_part(window->user_ns + window->kernel_ns, window->ticks)
               : window->kernel_ns;
}

static bool is_same_place(const struct share *a, const struct share *b)
{
    return (a->is_in_call && b->is_in_call) ||
           (a->tally && b->tally && a->tally->frame == b->tally->frame);
}

/* Sets the kernel's proportion for each share. Ticks between two samples at the same address are
   the best evidence, since no other code is known to have run between them. Without such ticks, the
   nearest ones on either side are used. */
static void rate_shares(struct window *window)
{
    struct share *shares = window->shares.items;
    size_t count = window->shares.count;
    struct ticked earlier = {0};
    for (size_t first = 0, end = 0, next = 0; first < count; first = end) {
        struct ticked inner = shares[first].inner;
        for (end = first + 1; end < count && is_same_place(&shares[first], &shares[end]); end++)
            inner = ticked_sum(inner, ticked_sum(shares[end].before, shares[end].inner));
        while (next < count &&
               (next < end || !has_ticks(ticked_sum(shares[next].before, shares[next].inner))))
            next++;
        struct ticked later = next == count                    ? window->latest_ticks
                              : has_ticks(shares[next].before) ? shares[next].before
                                                               : shares[next].inner;
        earlier = has_ticks(shares[first].before) ? shares[first].before : earlier;
        earlier = has_ticks(inner) ? inner : earlier;
        uint64_t rate =
            kernel_part(WHOLE_RATE, has_ticks(inner) ? inner : ticked_sum(earlier, later));
        for (size_t i = first; i < end; i++)
            shares[i].kernel.rate = (uint32_t)rate;
    }
}

/* Marks each series of samples, all in system calls or all outside them, that is too long to be
   chance. Such a series is judged by its own ticks. Elsewhere brief calls and other code alternate,
   so the ticks cannot tell them apart and the calls claim first. This matters under Wine, where
   system calls also use user time. */
static void find_series_apart(struct window *window)
{
    struct share *shares = window->shares.items;
    size_t count = window->shares.count;
    uint64_t samples[2] = {0}; /* by `is_in_call` */
    for (size_t i = 0; i < count; i++)
        samples[shares[i].is_in_call] += shares[i].count;
    for (size_t first = 0, end = 0; first < count; first = end) {
        bool is_in_call = shares[first].is_in_call;
        uint64_t each = scale_u64(WHOLE_RATE, samples[is_in_call], samples[0] + samples[1]);
        uint64_t chance = WHOLE_RATE;
        for (end = first; end < count && shares[end].is_in_call == is_in_call; end++)
            for (uint32_t i = 0; i < shares[end].count; i++)
                chance = chance * each / WHOLE_RATE;
        for (size_t i = first; i < end; i++)
            shares[i].kernel.is_apart = chance < UNLIKELY_RATE;
    }
}

static uint64_t room_ns(const struct share *share)
{
    const struct kernel_part *part = &share->kernel;
    if (!share->tally)
        return excess_u64(share->billed_ns, part->ns);
    return min_u64(excess_u64(CHANCE_FACTOR * share->billed_ns, part->ns),
                   excess_u64(share->tally->cpu_ns, part->record ? part->record->kernel_ns : 0));
}

static uint64_t claim_of(const struct share *share, enum turn turn)
{
    if (turn == ANY || !room_ns(share))
        return room_ns(share);
    if (turn == IN_CALLS)
        return share->is_in_call && !share->kernel.is_apart ? share->billed_ns : 0;
    if (turn == APART && !share->kernel.is_apart)
        return 0;
    return scale_u64(share->billed_ns, share->kernel.rate, WHOLE_RATE);
}

/* Returns how much it could take. */
static uint64_t give(struct kernel_time *kernel, struct share *share, uint64_t ns)
{
    struct kernel_part *part = &share->kernel;
    if (ns && !part->record)
        part->record = record_of(kernel, share->number);
    ns = min_u64(ns, room_ns(share));
    part->ns += ns;
    if (part->record)
        part->record->kernel_ns += ns;
    return ns;
}

/* Returns what is left. */
static uint64_t take_turn(struct kernel_time *kernel, struct window *window, enum turn turn,
                          uint64_t left_ns)
{
    uint64_t claims = 0;
    FOR_EACH (struct share, share, &window->shares)
        claims += share->kernel.claim = claim_of(share, turn);
    uint64_t offered_ns = turn == APART ? min_u64(claims, left_ns) : left_ns;
    FOR_EACH (struct share, share, &window->shares) {
        uint64_t claim = share->kernel.claim;
        uint64_t due_ns = claim ? scale_u64(offered_ns, claim, claims) : 0;
        offered_ns -= due_ns;
        claims -= claim;
        left_ns -= give(kernel, share, due_ns);
    }
    return left_ns;
}

static void withdraw(struct kernel_part *part)
{
    if (part->record)
        part->record->kernel_ns -= part->ns;
    part->ns = 0;
}

void kernel_time_withdraw(struct window *window)
{
    FOR_EACH (struct share, share, &window->shares)
        withdraw(&share->kernel);
    withdraw(&window->unplaced_kernel);
}

void kernel_time_settle(struct kernel_time *kernel, struct window *window)
{
    uint64_t left_ns = kernel_time_of(window);
    kernel_time_withdraw(window);
    if (!left_ns)
        return;
    /* CPU time that no sample caught gets the window's average proportion of kernel time. */
    struct share unplaced = {.tally = window->unplaced,
                             .number = window->unplaced_number,
                             .billed_ns = window->unplaced_ns,
                             .kernel = window->unplaced_kernel};
    left_ns -= give(kernel, &unplaced,
                    scale_u64(left_ns, window->unplaced_ns, window->user_ns + window->kernel_ns));
    window->unplaced_kernel = unplaced.kernel;
    rate_shares(window);
    find_series_apart(window);
    for (enum turn turn = 0; left_ns && turn < TURN_COUNT; turn++)
        left_ns = take_turn(kernel, window, turn, left_ns);
    /* Each sample of a tally was offered all of that tally's user time, so together they may have
       taken too much. */
    FOR_EACH (struct share, share, &window->shares)
        left_ns -= give(kernel, share, left_ns);
}
