/* sampler/accounting.h: bills each thread's CPU and wall-clock time to the tallies of its samples.
 */
#ifndef SAMPLER_ACCOUNTING_H
#define SAMPLER_ACCOUNTING_H

#include "record/tallies.h"
#include "sampler/kernel_time.h"
#include "sampler/system.h"

/* The time that a sample stands for. */
struct sample_span {
    uint64_t wall_ns;     /* the rounds that it took */
    uint64_t weight_ns;   /* its claim on the thread's CPU time */
    uint64_t reach_ns;    /* since the thread's last sample */
    uint64_t gap_ns;      /* since the thread was last known to be somewhere else, at most */
    uint64_t end_ns;      /* the moment of its round */
    uint64_t lag_ns;      /* it was taken up to so long after that */
    uint32_t raise_flags; /* record_raise_flags, as of its round */
    bool may_be_new;      /* the wait that seems to go on may be another at the same place */
    bool is_late;         /* the sampler was held up before it */
};

/* One thread's time. Zero it, and set the first three fields. */
struct account {
    uint32_t system_id;
    uint64_t opened_ns; /* from the start of the profile */
    struct cpu_reading reading;

    struct record_thread *record; /* made when first needed, so most short threads have none */
    struct record_tally *latest;  /* of its last sample */
    struct clock_span span;
    struct window window;
    struct track track;
    uint32_t unplaced_tally; /* the number of the window's */
    uint64_t read_ns;        /* the moment of the last reading of its clock, or 0 */
    uint64_t unsettled_ns;   /* the moment since which its unsettled CPU time was used */
    uint64_t cpu_ns;         /* while it was not paused */
    uint64_t overhead_ns;    /* of the wall-clock time to come, what has been billed already */
    uint64_t clocked_ns;     /* what its coarse clock has shown, paused or not */
    /* What its samples stand for since its clock was last read. */
    uint64_t unclocked_ns[ACTIVITY_WAITING];
    uint64_t visit_cycles;      /* that visits have cost it, and its clock has yet to show */
    uint64_t last_visit_cycles; /* the last visit's part of those */
    uint32_t phase;
    bool unsettled;
    bool was_in_kernel;  /* when its coarse clock last moved */
    bool is_provisional; /* it may prove short, so its samples are held back from the recording */
    struct vector held;
};

struct accounting {
    struct record_writer *writer;
    struct frame_tree frames; /* which other threads add to as well */
    struct tallies tallies;
    struct kernel_time kernel;
    struct timeline timeline;
    uint64_t now_ns; /* the moment of the work at hand, which the owner sets */
    struct record_stream thread_stream;
    uint32_t thread_count;
    struct clock_model clock;

    uint64_t clocked_ns;     /* all that the threads' coarse clocks have shown, paused or not */
    uint64_t clocked_cycles; /* likewise, their cycle counters, with no estimates */
    uint64_t visit_cycles;   /* the part of those that visits cost */
    bool samples_lean_late;  /* see window_settle */
    uint64_t credited_ns;    /* what ended threads were given beyond their clocks */
    uint64_t allowance_ns;   /* what short threads may still be given */
    struct account short_threads;
    uint32_t short_records; /* of short threads, which got one for being sampled */

    /* Optional: told of each share of CPU time once it is final. */
    void (*observe)(void *context, const struct record_tally *tally, uint64_t cpu_ns);
    void *observer;
};

void accounting_open(struct accounting *accounting, struct record_writer *writer);

/* Whether a new thread is provisional: so many short ones have had records of their own that the
   rest are to share one, and a recording does not grow with their number. */
bool accounting_starts_provisional(const struct accounting *accounting);

/* The thread is no longer provisional. Writes what was held back under its own record. */
void accounting_confirm(struct accounting *accounting, struct account *account);

/* Adds wall-clock time to the thread's last sample. */
void accounting_add_wall(struct accounting *accounting, struct account *account, uint64_t wall_ns);

/* Takes a reading of the thread's clock, `wall_ns` after the last. Returns the CPU time that is
   new, which is dropped unless it is `billable`. */
uint64_t accounting_add_reading(struct accounting *accounting, struct account *account,
                                struct cpu_reading reading, uint64_t wall_ns, bool billable);

/* Bills CPU time as if the thread's clock had shown it, so that it is not billed again when a clock
   that has failed comes back. */
void accounting_add_estimate(struct accounting *accounting, struct account *account,
                             enum activity activity, uint64_t cpu_ns);

/* A visit is about to cost the thread `cycles`, which are not to be billed to it. */
void accounting_expect_visit(struct account *account, uint64_t cycles);

void accounting_add_sample(struct accounting *accounting, struct account *account,
                           const struct sample *sample, struct sample_span span);

/* As a running sample in the profiler would, but counts no sample. */
void accounting_add_overhead(struct accounting *accounting, struct account *account, uint32_t phase,
                             uint64_t weight_ns);

/* Time in which no sample could be taken. */
struct stretch {
    uint32_t flags; /* of its tally */
    uint64_t from_ns, to_ns;
    uint64_t cpu_ns, kernel_ns;
};

void accounting_add_stretch(struct accounting *accounting, struct account *account,
                            struct stretch stretch);

/* Moves the CPU time of the readings so far to a stretch, from an account that has had no sample.
 */
void accounting_take_unsettled(struct account *account, struct stretch *stretch);

/* Writes what was added into the tallies. With `final`, later samples will not change it. Does
 * nothing for a provisional thread. */
void accounting_settle(struct accounting *accounting, struct account *account, bool final);

/* Settles a thread that has ended. A coarse clock drops the last fraction of a step,
   which for a short thread is all its time. So ended threads share `unexplained_ns`, the process's
   CPU time that no thread's clock has shown, and short ones pool their samples. */
void accounting_end_thread(struct accounting *accounting, struct account *account,
                           uint64_t unexplained_ns);

/* Settles the pool of short threads, likewise. */
void accounting_settle_short_threads(struct accounting *accounting, uint64_t unexplained_ns,
                                     bool final);

/* Drops all the time recorded so far, which must be final. Each account must then be restarted. */
void accounting_reset(struct accounting *accounting);
void accounting_restart(struct accounting *accounting, struct account *account);

void accounting_close(struct accounting *accounting);

/* Makes the thread's record if it has none. Returns NULL if there is no room. */
struct record_thread *accounting_thread_record(struct accounting *accounting,
                                               struct account *account);

#endif
