/* runtime/core/waits.h: times the program's waits, and finds the signal that ended each.

   Any thread may call all but the first three, whether or not a profile runs. They take no lock,
   and keep the last error. `caller` is the wrapper's return address. */
#ifndef RUNTIME_CORE_WAITS_H
#define RUNTIME_CORE_WAITS_H

#include "runtime/core/locks.h"
#include "runtime/core/wait_objects.h"
#include "runtime/core/wait_records.h"
#include "runtime/core/wake_board.h"

/* For the start of a profile. Returns false if there is no room. */
bool waits_open(struct profiler *profiler);
void waits_close(struct profiler *profiler); /* no thread may be in the runtime */
void waits_reset(struct profiler *profiler); /* before the threads' tallies are invalidated */

/* The calling thread's state, if waits are being timed and the call is the program's. */
struct thread_state *waits_thread(struct profiler *profiler);

/* As wait_objects_find, for the thread of `state`. */
struct wait_object waits_object_of(struct thread_state *state, HANDLE handle);

/* The caller fills in the first five, and zeroes the rest. A sleep has no objects. */
struct timed_wait {
    struct wait_object *objects;
    const HANDLE *handles; /* of each object, only if the wait is for all of them */
    uint64_t called_ns;    /* by nt_now_ns, if the call has taken time already; or 0 */
    uint32_t count;
    uint32_t detail;  /* that the signal must have, or 0; it may be set until the end */
    uint32_t profile; /* 0 unless the wait is being timed */
    struct under_way open;
    struct record_wait record;
};

/* A wait ends by the object with an index, or in one of these ways. */
enum wait_end {
    WAIT_END_TIMED_OUT = MAXIMUM_WAIT_OBJECTS,
    WAIT_END_MESSAGE,
    WAIT_END_UNSEEN, /* as by an APC, or a mutex that was abandoned */
    WAIT_END_REFUSED
};

/* For a wait at an address, from the call's result and the last error. */
static inline uint32_t waits_end_of_call(BOOL was_woken)
{
    return was_woken                           ? 0
           : *nt_last_error() == ERROR_TIMEOUT ? WAIT_END_TIMED_OUT
                                               : WAIT_END_REFUSED;
}

/* `state` is from waits_thread, and may be NULL. */
void waits_begin(struct thread_state *state, struct timed_wait *wait, const void *caller);
void waits_end(struct profiler *profiler, struct timed_wait *wait, uint32_t end);

/* For a call that took an object with no wait, and so may have used up a signal. */
void waits_note_taking(struct thread_state *state, const struct wait_object *object,
                       uint32_t detail);

/* All zeros is a signal that was not noted. */
struct noted_signal {
    struct wait_object object;
    uint32_t number, profile;
};

/* For just before a signal that can end `wakes` waits. It is noted only if a thread waits. For an
   object at an address, locks_may_be_awaited tells sooner that none does. */
struct noted_signal waits_note_signal(struct thread_state *state, struct wait_object object,
                                      uint32_t wakes, uint32_t detail, const void *caller);
void waits_withdraw_signal(struct profiler *profiler, const struct noted_signal *signal);

/* For just after a start whose call began at `began_ns`, by nt_now_ns. */
void waits_note_start(struct profiler *profiler, enum record_start_kind kind, HANDLE started,
                      uint64_t began_ns, const void *caller);

#endif
