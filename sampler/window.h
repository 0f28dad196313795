/* sampler/window.h: divides a stretch of a thread's CPU time over the samples taken during it. */
#ifndef SAMPLER_WINDOW_H
#define SAMPLER_WINDOW_H

#include "base/vector.h"
#include "record/timeline.h"

enum activity {
    ACTIVITY_RUNNING,
    ACTIVITY_IN_SYSTEM_CALL, /* working or blocked; there is no telling which */
    ACTIVITY_WAITING
};

struct window_class {
    uint64_t weight_ns; /* how long its samples stand for, which decides their shares */
    uint64_t reach_ns;  /* the time since the samples before them, which bounds their CPU time */
    uint32_t count;
};

/* What the coarse clock showed for a stretch of time. */
struct ticked {
    uint64_t user_ns, kernel_ns;
};

static inline struct ticked ticked_sum(struct ticked a, struct ticked b)
{
    return (struct ticked){a.user_ns + b.user_ns, a.kernel_ns + b.kernel_ns};
}

/* Kept by sampler/kernel_time.c. */
struct kernel_part {
    struct record_kernel_tally *record; /* NULL until it is needed */
    uint64_t ns;                        /* that the record holds of it */
    uint64_t claim;
    uint32_t rate;
    bool is_apart;
};

/* One or more samples in a row, which are billed to the same place. */
struct share {
    struct record_tally *tally;
    struct record_interval *interval;
    uint32_t number; /* the tally's */
    enum activity activity;
    bool is_in_call;
    uint64_t weight_ns;
    uint64_t billed_ns;
    struct ticked before, inner; /* since the share before; and between its own samples */
    uint32_t count;              /* of its samples */
    bool is_steady;              /* part of a long streak of running samples */
    struct kernel_part kernel;
};

/* The latest running samples, with no other between them. */
struct streak {
    size_t first_share;
    uint64_t weight_ns;
    uint32_t count;
};

/* The clock says how much and the samples say where. The division is made afresh as either grows,
   and written straight into the tallies, so a kill finds nothing held back. A window is short
   enough for the thread's share of a core to be steady in it. All zeros is an empty one. */
struct window {
    uint64_t user_ns;
    uint64_t kernel_ns;
    struct window_class classes[ACTIVITY_WAITING];
    struct vector shares;
    struct streak streak;
    struct record_tally *unplaced; /* the owner sets it when window_settle asks */
    uint64_t unplaced_ns;          /* what `unplaced` holds of this window */
    uint64_t past_cpu_ns;          /* a fading sum over the windows before it */
    uint64_t past_weight_ns;
    struct ticked ticks, latest_ticks; /* all of them; and those since the last sample */
    uint32_t unplaced_number;          /* set with `unplaced` */
    struct kernel_part unplaced_kernel;
};

/* Where a sample's CPU time is written. Either may be NULL. */
struct bill {
    struct record_tally *tally;
    struct record_interval *interval;
    uint32_t number; /* the tally's */
    bool is_in_call; /* the sample was in a system call */
};

/* Adds a sample that is not a wait. With no tally it takes its share and drops it, as for a paused
   thread. Returns false if memory ran out. */
bool window_add_sample(struct window *window, struct bill bill, enum activity activity,
                       uint64_t weight_ns, uint64_t reach_ns);

/* Notes a sample that is a wait. */
static inline void window_end_streak(struct window *window)
{
    window->streak = (struct streak){0};
}

/* Adds running time that was timed, not sampled. Alone, it takes no more CPU time than its length.
 */
bool window_add_timed(struct window *window, struct bill bill, uint64_t weight_ns);

/* The last `idle_ns` of the latest samples, if they were in a system call, turn out to have been
   blocked, and give up their share. */
void window_retract(struct window *window, const struct record_tally *tally, uint64_t idle_ns);

/* Brings the tallies up to date. Time that the samples cannot stand for goes to `unplaced`;
   returns false if that is needed and NULL. `step_ns` is the clock's resolution. Samples that
   `lean_late` have waited for a core behind the thread, and so found it running too seldom. */
bool window_settle(struct window *window, uint64_t step_ns, bool lean_late);

/* Whether it has enough samples to be closed. */
bool window_is_full(const struct window *window);

/* Empties it, and leaves in the tallies what it has settled. */
void window_close(struct window *window);

/* Scales the samples down, so that those of each activity stand for `max_ns` at most. */
void window_limit(struct window *window, uint64_t max_ns);

/* Moves all of `from` into `to`, which must then be settled. `from` holds no kernel time. */
void window_merge(struct window *to, struct window *from);

/* Calls `visit` with the settled CPU time of each sample's tally. */
void window_each_share(const struct window *window,
                       void (*visit)(void *context, const struct record_tally *tally,
                                     uint64_t cpu_ns),
                       void *context);

#endif
