/* runtime/core/under_way.c: a thread shows its call's record in a slot, where a reset swaps it. */
#include "runtime/core/under_way.h"

#include <string.h>

uint64_t under_way_reset_ns(const struct profiler *profiler)
{
    return max_u64(profiler->sampler.reset_ns, profiler->sampler.started_ns);
}

/* Returns NULL if there is no room. An overlapped call is counted by io_pending_carry. */
static void *renew(struct profiler *profiler, enum under_way_kind kind, const void *record)
{
    struct record_writer *writer = &profiler->writer;
    uint64_t since_ns = max_u64(under_way_reset_ns(profiler) - profiler->sampler.started_ns, 1);
    if (kind == UNDER_WAY_LOCK) {
        struct record_lock_tally lock = {.count = 1, .since_ns = since_ns};
        memcpy(&lock, record, offsetof(struct record_lock_tally, count));
        return record_append_alone(writer, RECORD_LOCK_TALLY, &lock, sizeof lock);
    }
    if (kind == UNDER_WAY_WAIT)
        return record_append_alone(writer, RECORD_WAIT_SPAN, record, sizeof(struct record_wait));
    struct record_io_tally io = {.since_ns = since_ns};
    memcpy(&io, record, offsetof(struct record_io_tally, count));
    io.count = !(io.flags & RECORD_IO_OVERLAPPED);
    return record_append_alone(writer, RECORD_IO_TALLY, &io, sizeof io);
}

/* A record that was begun in the midst of the reset has not been retired. */
static void drop(enum under_way_kind kind, void *record)
{
    struct record_lock_tally *lock = record;
    struct record_io_tally *io = record;
    if (kind == UNDER_WAY_LOCK)
        lock->count = lock->since_ns = 0;
    else if (kind == UNDER_WAY_WAIT)
        ((struct record_wait *)record)->outcome = RECORD_WAIT_UNUSED;
    else
        io->count = io->since_ns = 0;
}

static void count_loss(struct profiler *profiler, enum under_way_kind kind)
{
    record_count(kind == UNDER_WAY_LOCK   ? &profiler->locks.record->lost_waits
                 : kind == UNDER_WAY_WAIT ? &profiler->waits.record->lost_waits
                                          : &profiler->io.record->lost_calls,
                 1);
}

static void carry(struct profiler *profiler, enum under_way_kind kind, void **slot)
{
    void *record = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
    if (!record)
        return;
    void *renewed = renew(profiler, kind, record);
    if (renewed)
        drop(kind, __sync_bool_compare_and_swap(slot, record, renewed) ? record : renewed);
    else
        count_loss(profiler, kind);
}

void under_way_carry(struct profiler *profiler)
{
    for (struct thread_state *state = threads_newest(profiler); state; state = state->older) {
        struct thread_tallies *tallies = __atomic_load_n(&state->tallies, __ATOMIC_ACQUIRE);
        for (enum under_way_kind kind = 0; tallies && kind < UNDER_WAY_KINDS; kind++)
            carry(profiler, kind, &tallies->under_way[kind]);
    }
}

struct under_way under_way_begin(struct thread_state *state, enum under_way_kind kind, void *record)
{
    struct thread_tallies *tallies = state->tallies;
    return (struct under_way){
        record, __atomic_exchange_n(&tallies->under_way[kind], record, __ATOMIC_ACQ_REL),
        tallies->generation};
}

struct job {
    struct profiler *profiler;
    enum under_way_kind kind;
    void *record;
};

static void carry_late(void *context)
{
    struct job *job = context;
    carry(job->profiler, job->kind, &job->record);
}

void *under_way_end(struct thread_state *state, enum under_way_kind kind,
                    const struct under_way *call)
{
    if (!state->tallies) /* a fiber has moved to another thread */
        return call->record;
    struct job job = {
        state->profiler, kind,
        __atomic_exchange_n(&state->tallies->under_way[kind], call->outer, __ATOMIC_ACQ_REL)};
    if (call->generation == __atomic_load_n(&job.profiler->tally_generation, __ATOMIC_ACQUIRE) &&
        job.record == call->record)
        return call->record;
    /* An inner call that was left by longjmp still has the slot. All three kinds of record start
       with their thread and stack. */
    size_t key_bytes = offsetof(struct record_io_tally, phase);
    if (!job.record || memcmp(job.record, call->record, key_bytes) != 0)
        return call->record;
    /* The reset misses a call that is just beginning, or that an inner one hides. */
    if (job.record == call->record)
        own_work_run(state, carry_late, &job);
    return job.record;
}
