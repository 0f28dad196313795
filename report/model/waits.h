/* report/model/waits.h: the waits that `run --waits` timed, who ended each, and who started each
   thread. All moments are on the run's time axis. docs/internals/waits.md has the rules. */
#ifndef REPORT_MODEL_WAITS_H
#define REPORT_MODEL_WAITS_H

#include "report/model/timeline.h"

/* Who ended a wait. */
struct waker {
    uint32_t thread;      /* 0 if no loaded recording has it */
    uint32_t node, level; /* of its call; 0 for an ending, and where that is not known */
    uint32_t system_id;   /* of the thread, or 0 */
    uint32_t process_id;
    uint64_t moment_ns; /* within the wait */
};

/* One wait, or a sum of short ones that are alike. */
struct profile_wait {
    uint32_t thread;
    uint32_t stack; /* its position in `stacks` */
    struct time_range range;
    uint64_t reach_ns;  /* the latest end of this and the thread's earlier ones in its list */
    uint64_t waited_ns; /* the length of `range`, but for a sum */
    uint32_t count;
    uint32_t error_us; /* 0 unless only samples saw it */
    enum record_wait_kind kind;
    enum record_wait_outcome outcome;
    bool is_inferred; /* its waker is a child process that ended at about that moment */
    struct waker waker;
};

/* Where one thread waited in one phase. */
struct wait_stack {
    /* Has no amounts. It has the library's frames too, if a sample caught such a wait. Its `call`
     * is never 0. */
    struct profile_tally tally;
    uint32_t own_level; /* of the user's call, with PROFILE_LINES; or 0 */
    bool is_direct;     /* the program called Windows itself, and through no library */
};

struct thread_origin {
    uint32_t creator; /* 0 if that is not known */
    uint64_t moment_ns;
    uint64_t woken_ns; /* the end of a wait that it was in as the profile began, or 0 */
};

struct process_threads {
    uint32_t first, last; /* its main thread, and the one that ended it; 0 if it has none */
};

/* A part of the critical path. */
struct path_piece {
    struct stretch stretch;
    uint64_t ns; /* on the path: the whole stretch, unless short waits share that with others */
    const struct profile_wait *wait; /* that it was spent in, or NULL */
};

struct critical_path {
    struct vector pieces; /* of struct path_piece, by thread and then by start */
    uint64_t ns;
    uint64_t unknown_ns; /* in waits whose waker is not known */
    uint64_t inferred_links;
};

struct profile_waits {
    size_t recording_count; /* in which waits were timed */
    uint64_t lost_waits, lost_ns, lost_starts;
    uint64_t shortest_ns; /* every wait this long is among the singles */

    bool needs_all_wakers; /* so the processes that a selection leaves out are loaded too */
    bool are_in_tallies;   /* see report/load/exact_times.h */

    /* The rest needs PROFILE_WAITS. No selection changes it. */
    struct vector singles; /* of struct profile_wait, by thread and then by start; none overlap */
    struct vector sums;    /* likewise, but they may overlap */
    struct vector stacks;
    struct vector origins;   /* by thread */
    struct vector processes; /* of struct process_threads, by process */
    struct vector loading;   /* see report/load/merge_waits.h */

    struct critical_path path; /* once it has been selected */
};

void waits_free(struct profile_waits *waits);

/* Puts a list of waits in order, and sets their `reach_ns`. */
void waits_sort(struct vector *list);

static inline const struct wait_stack *wait_stack_of(const struct profile *profile,
                                                     const struct profile_wait *wait)
{
    return (const struct wait_stack *)profile->waits->stacks.items + wait->stack;
}

static inline const struct process_threads *process_threads_at(const struct profile *profile,
                                                               size_t position)
{
    return (const struct process_threads *)profile->waits->processes.items + position;
}

/* The thread that ended a process, at its last moment or at `latest_ns` if that is sooner. */
struct waker waker_at_end_of(const struct profile *profile, size_t position, uint64_t latest_ns);

/* The latest of a list's waits that overlaps the stretch and comes before `later`, if that is not
   NULL. Returns NULL if there is none. */
const struct profile_wait *waits_latest(const struct vector *list, struct stretch stretch,
                                        const struct profile_wait *later);

/* Loops over the waits that overlap a stretch, the latest first. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a name cannot have them */
#define FOR_EACH_WAIT(wait, list, stretch)                                          \
    for (const struct profile_wait *wait = waits_latest(list, stretch, NULL); wait; \
         wait = waits_latest(list, stretch, wait))
/* NOLINTEND(bugprone-macro-parentheses) */

/* The part of its time that lies in a range. A sum's time is spread evenly. */
uint64_t wait_ns_in(const struct profile_wait *wait, struct time_range range);

/* The part of a stretch that its thread spent outside every wait. */
uint64_t waits_outside_ns(const struct profile_waits *waits, struct stretch stretch);

/* Whether it is in a call that signals, or starts a thread or a process. Such a call may wait too,
   but only for the system. */
bool tally_is_signalling(const struct profile *profile, const struct profile_tally *tally);

/* Whether samples found it waiting for what may be another thread or process. */
static inline bool tally_may_await_others(const struct profile *profile,
                                          const struct profile_tally *tally)
{
    return tally->flags & RECORD_TALLY_WAITING && !tally_is_signalling(profile, tally);
}

/* Whether a sampled wait, whose ends may be off by `error_ns`, is one or more of the timed ones. */
bool waits_explain(const struct profile *profile, struct stretch stretch, uint64_t error_ns);

static inline bool wait_has_waker(const struct profile_wait *wait)
{
    return wait->outcome >= RECORD_WAIT_WOKEN;
}

static inline bool wait_is_for_lock(const struct profile_wait *wait)
{
    return wait->kind == RECORD_WAIT_FOR_MUTEX || wait->kind == RECORD_WAIT_FOR_SRW_LOCK ||
           wait->kind == RECORD_WAIT_FOR_CRITICAL_SECTION;
}

/* Such as "event". */
const char *wait_kind_name(enum record_wait_kind kind);

/* Whether the critical path runs through the stretch, or leaves its thread by a wait in it. */
bool path_touches(const struct critical_path *path, struct stretch stretch);

/* A sentence on why the critical path is not to be taken at face value, or NULL. */
const char *path_warning(const struct profile_waits *waits);

#endif
