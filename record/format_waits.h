/* record/format_waits.h: the records of who ended each wait, and of who started each thread and
   process. docs/internals/recording.md is their specification. Moments count from the start of the
   profile. Threads and frames are those of backtraces, as in struct record_lock_tally. */
#ifndef RECORD_FORMAT_WAITS_H
#define RECORD_FORMAT_WAITS_H

#include <stdint.h>

/* Types of chunks. 51 to 55 are spare. */
enum { RECORD_WAITS = 48, RECORD_WAIT_SPAN = 49, RECORD_START = 50 };

/* There is one, if waits were timed. */
struct record_waits {
    /* Every wait of this length or more has a record to itself. It rises as the records grow many,
       so earlier ones may be shorter. */
    uint64_t shortest_ns;
    uint64_t lost_waits; /* that are in no record, for lack of room */
    uint64_t lost_ns;    /* their whole length */
    uint64_t lost_starts;
};

/* What the thread waited for. Where a library builds one kind of object from another, this may be
   the one below: a pthread condition variable may be a semaphore. */
enum record_wait_kind {
    RECORD_WAIT_FOR_OTHER,
    RECORD_WAIT_FOR_TIME, /* Sleep and its like */
    RECORD_WAIT_FOR_EVENT,
    RECORD_WAIT_FOR_SEMAPHORE,
    RECORD_WAIT_FOR_MUTEX, /* Win32's or pthreads' */
    RECORD_WAIT_FOR_CRITICAL_SECTION,
    RECORD_WAIT_FOR_SRW_LOCK,
    RECORD_WAIT_FOR_CONDITION,
    RECORD_WAIT_FOR_ADDRESS,
    RECORD_WAIT_FOR_PORT,
    RECORD_WAIT_FOR_THREAD,
    RECORD_WAIT_FOR_PROCESS,
    RECORD_WAIT_FOR_TIMER,
    RECORD_WAIT_FOR_MESSAGE,
    RECORD_WAIT_FOR_SEVERAL, /* of which no one is known to have ended the wait */
    RECORD_WAIT_KINDS
};

enum record_wait_outcome {
    RECORD_WAIT_UNUSED, /* the record holds no wait; the reader leaves it out */
    /* It still went on when the recording ended or was read. `end_ns` and `waited_ns` are 0. */
    RECORD_WAIT_UNENDED,
    RECORD_WAIT_UNKNOWN,       /* it ended, but who ended it is not known */
    RECORD_WAIT_TIMED_OUT,     /* also the end of a sleep, and of a waitable timer */
    RECORD_WAIT_WOKEN,         /* by a call that the waker made at `waker_frame` */
    RECORD_WAIT_THREAD_ENDED,  /* the waker is that thread, and has no frame */
    RECORD_WAIT_PROCESS_ENDED, /* `waker_process` is that process; the waker has no more */
    RECORD_WAIT_OUTCOMES
};

/* The record sums waits that were too short for one each. */
enum { RECORD_WAIT_SUMMED = 1 << 16, RECORD_WAIT_WAKER_CUT = 1 << 17 };

/* One wait; or, with RECORD_WAIT_SUMMED, several that agree in all fields before `count`. A call
   that did not have to wait has no record, or is in a sum. A thread's sums may overlap each other,
   but none spans one of its single waits, or much more than 100 times `shortest_ns`. Single waits
   of one thread overlap only where one ran inside the other, as in an APC. */
struct record_wait {
    uint32_t thread;  /* a record_backtrace_thread, or 0 */
    uint32_t frame;   /* the caller of the function that waited, or 0 */
    uint32_t phase;   /* or 0 */
    uint32_t flags;   /* RECORD_TALLY_CUT, and the two above */
    uint16_t kind;    /* record_wait_kind */
    uint16_t outcome; /* record_wait_outcome; the waker's fields are 0 before RECORD_WAIT_WOKEN */
    /* 0 for this process. Else the system's id of another, and then the next two are ids in that
       process's recording, if it has one. */
    uint32_t waker_process;
    uint32_t waker_thread;    /* a record_backtrace_thread, or 0: then go by `waker_system_id` */
    uint32_t waker_frame;     /* the caller of the function that signalled, or 0 */
    uint32_t waker_system_id; /* the system's id of that thread, which a later one may have too */
    uint32_t count;           /* 1, unless it is a sum */
    uint64_t start_ns;        /* of the first wait */
    uint64_t end_ns;          /* when the last one returned */
    uint64_t waited_ns;       /* their whole length */
    /* When the waker signalled, on this recording's clock; for a sum, the last time. It lies from
       `start_ns` to `end_ns`, and is `end_ns` for an ending, a time-out and an unknown waker. */
    uint64_t wake_ns;
};

enum record_start_kind { RECORD_STARTED_THREAD = 1, RECORD_STARTED_PROCESS };

/* A thread of this process started another, or a child process. The system uses ids again: the one
   that is meant is the first with `system_id` that ended after `moment_ns`. */
struct record_start {
    uint32_t thread;    /* the creator: a record_backtrace_thread, or 0 */
    uint32_t frame;     /* the caller of the function that started it, or 0 */
    uint32_t flags;     /* RECORD_TALLY_CUT */
    uint32_t kind;      /* record_start_kind */
    uint32_t system_id; /* of the new thread or process */
    uint32_t reserved;
    uint64_t moment_ns; /* when the call began, so before the new one ran */
};

_Static_assert(sizeof(struct record_waits) == 32, "the same on every architecture");
_Static_assert(sizeof(struct record_wait) == 72, "the same on every architecture");
_Static_assert(sizeof(struct record_start) == 32, "the same on every architecture");

#endif
