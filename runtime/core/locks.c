/* runtime/core/locks.c: the table of contended locks, and the records of their waits and holds. */
#include "runtime/core/locks.h"

#include "base/memory.h"
#include "runtime/core/backtrace.h"
#include "runtime/core/thread_tallies.h"

enum { TABLE_BITS = 15, MAX_PROBES = 64 };

/* The first waits and holds have an interval each. After them the time axis is cut into cells, and
   the short ones that end in one cell share it. Cells double in length as intervals grow many, so
   that the room grows only with the logarithm of the run's length. */
enum {
    EXACT_INTERVALS = 16384,
    INTERVALS_TO_DOUBLE = 8192,
    FIRST_CELL_BITS = 20, /* of its length in nanoseconds */
    LAST_CELL_BITS = 56,
    SHORT_SHARE = 16 /* what is short is less than this part of a cell */
};

/* A slot is claimed in one step, and never given up. */
struct contended_lock {
    uintptr_t address;
    uint32_t waiters;
    bool is_labelled;
    _Alignas(8) uint64_t since_ns; /* from when on its holder has kept a thread waiting */
};

bool locks_open(struct profiler *profiler)
{
    struct locks_state *locks = &profiler->locks;
    *locks = (struct locks_state){.profile = locks->profile + 1};
    if (!profiler->settings.locks)
        return true;
    locks->record = record_append_alone(&profiler->writer, RECORD_LOCKS, &(struct record_locks){0},
                                        sizeof(struct record_locks));
    locks->table = locks->record ? memory_alloc(sizeof *locks->table << TABLE_BITS) : NULL;
    return locks->table != NULL;
}

void locks_close(struct profiler *profiler)
{
    memory_free(profiler->locks.table, sizeof *profiler->locks.table << TABLE_BITS);
    profiler->locks.table = NULL;
}

void locks_reset(struct profiler *profiler)
{
    record_writer_retire(&profiler->writer, RECORD_LOCK_INTERVAL);
    record_writer_retire(&profiler->writer, RECORD_LOCK_TALLY);
    __atomic_store_n(&profiler->locks.interval_count, 0, __ATOMIC_RELAXED);
    if (profiler->locks.record)
        profiler->locks.record->lost_waits = 0;
}

struct job {
    struct thread_state *state;
    struct lock_span *span;
    const void *address;
    enum record_lock_kind kind;
    const void *caller;
    struct backtrace stack;
    enum wait_outcome outcome;
};

/* A labelled lock is another than any that had its address before. */
static uint32_t id_of(const struct profiler *profiler, const struct contended_lock *lock)
{
    return (uint32_t)(lock - profiler->locks.table) + 1 +
           ((uint32_t)__atomic_load_n(&lock->is_labelled, __ATOMIC_RELAXED) << TABLE_BITS);
}

static void record_lock(struct profiler *profiler, uint32_t id, enum record_lock_kind kind,
                        uintptr_t address)
{
    struct module *module =
        kind == RECORD_WIN32_MUTEX ? NULL : module_map_find(&profiler->modules, address);
    struct record_lock record = {id, kind, module_id(module), 0, address};
    if (module)
        __atomic_store_n(&module->has_samples, true, __ATOMIC_RELAXED);
    if (!record_append_alone(&profiler->writer, RECORD_LOCK, &record, sizeof record))
        record_count(&profiler->locks.record->lost_waits, 1);
}

/* With a kind, adds the lock if it is new. */
static struct contended_lock *find_lock(struct profiler *profiler, const void *address,
                                        enum record_lock_kind kind)
{
    uint32_t home = locks_hash(address) >> (32 - TABLE_BITS);
    for (uint32_t i = 0; i < MAX_PROBES; i++) {
        struct contended_lock *lock = &profiler->locks.table[(home + i) % (1U << TABLE_BITS)];
        uintptr_t found = __atomic_load_n(&lock->address, __ATOMIC_ACQUIRE);
        if (!found && !kind)
            break;
        if (!found && __atomic_compare_exchange_n(&lock->address, &found, (uintptr_t)address, false,
                                                  __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) {
            record_lock(profiler, (uint32_t)(lock - profiler->locks.table) + 1, kind,
                        (uintptr_t)address);
            return lock;
        }
        if (found == (uintptr_t)address)
            return lock;
    }
    return NULL;
}

static void apply_label(struct profiler *profiler, struct contended_lock *lock,
                        struct lock_label label)
{
    if (label.caller && !__atomic_exchange_n(&lock->is_labelled, true, __ATOMIC_RELAXED))
        record_lock(profiler, id_of(profiler, lock),
                    label.name ? RECORD_OPENMP_CRITICAL : RECORD_OPENMP_UNNAMED_CRITICAL,
                    label.name ? (uintptr_t)label.name : lock->address);
}

static uint64_t exchange_since(struct contended_lock *lock, uint64_t now_ns)
{
    uint64_t before_ns = 0;
    for (uint64_t seen_ns = 0;
         (seen_ns = __sync_val_compare_and_swap(&lock->since_ns, before_ns, now_ns)) != before_ns;)
        before_ns = seen_ns;
    return before_ns;
}

/* Sets the span's tally, and returns false if there is no room. */
static bool find_tally(const struct job *job, uint32_t flags)
{
    struct profiler *profiler = job->state->profiler;
    struct thread_tallies *tallies = thread_tallies_of(job->state);
    if (!tallies)
        return false;
    struct record_lock_tally wanted = {tallies->thread, job->stack.frame,
                                       job->state->thread.info.phase, job->stack.flags | flags,
                                       .lock = id_of(profiler, job->span->lock)};
    job->span->tally = thread_tally(job->state, LOCK_TALLIES, &wanted);
    job->span->tally_generation = tallies->generation;
    return job->span->tally != NULL;
}

static struct record_lock_interval *interval_of(struct thread_state *state,
                                                const struct record_lock_tally *tally,
                                                const struct lock_span *span)
{
    struct record_lock_interval wanted = {tally->thread,         tally->frame,
                                          tally->phase,          tally->flags,
                                          tally->lock,           .start_ns = span->start_ns,
                                          .end_ns = span->end_ns};
    uint32_t count = __atomic_load_n(&state->profiler->locks.interval_count, __ATOMIC_RELAXED);
    if (count >= EXACT_INTERVALS) {
        uint32_t doublings = (count - EXACT_INTERVALS) / INTERVALS_TO_DOUBLE;
        uint64_t cell_ns = UINT64_C(1) << min_u64(FIRST_CELL_BITS + doublings, LAST_CELL_BITS);
        if (span->end_ns - span->start_ns < cell_ns / SHORT_SHARE) {
            wanted.start_ns = span->end_ns & ~(cell_ns - 1);
            wanted.end_ns = wanted.start_ns + cell_ns;
        }
    }
    return thread_tally(state, LOCK_INTERVALS, &wanted);
}

/* Only the part since the last reset counts. A tally that was dropped gets no interval. */
static void add_time(struct thread_state *state, struct lock_span *span)
{
    uint64_t reset_ns = under_way_reset_ns(state->profiler) - state->profiler->sampler.started_ns;
    span->start_ns = min_u64(max_u64(span->start_ns, reset_ns), span->end_ns);
    uint64_t ns = span->end_ns - span->start_ns;
    struct record_lock_tally *tally = span->tally;
    tally->sum_ns += ns;
    tally->longest_ns = max_u64(tally->longest_ns, ns);
    struct record_lock_interval *interval =
        span->tally_generation == state->tally_generation &&
                thread_tallies_are_current(state->profiler, state)
            ? interval_of(state, tally, span)
            : NULL;
    if (!interval)
        return;
    if (!interval->count++)
        __atomic_add_fetch(&state->profiler->locks.interval_count, 1, __ATOMIC_RELAXED);
    interval->sum_ns += ns;
    interval->longest_ns = max_u64(interval->longest_ns, ns);
}

/* The calling thread's state, if locks are being profiled and the call is the program's. */
static struct thread_state *program_thread(struct profiler *profiler)
{
    struct thread_state *state =
        profiler_is_running(profiler) ? threads_adopt_aside(profiler) : NULL;
    return state && !state->calls.muted && profiler_is_sampling(profiler) && profiler->locks.table
               ? state
               : NULL;
}

static struct waiter_counts counts_of(struct profiler *profiler, struct contended_lock *lock)
{
    return (struct waiter_counts){&lock->waiters,
                                  locks_waiters_by_hash(profiler, (const void *)lock->address)};
}

/* Runs a later step, unless the profile in which the span began has gone. */
static bool is_current(struct profiler *profiler, const struct lock_span *span)
{
    return span->lock && profiler_is_running(profiler) &&
           span->profile == profiler->locks.profile && threads_current();
}

/* An OpenMP runtime has locks of its own, for barriers and to build the program's from. */
static bool is_openmp_internal(const struct job *job)
{
    static const char *const prefixes[] = {"libgomp", "cyggomp", "msys-gomp",
                                           "vcomp",   "libomp",  "libiomp"};
    const struct module *module =
        module_map_find(&job->state->profiler->modules, (uintptr_t)job->caller);
    if (job->state->lock_label.caller || !module || !module->record ||
        module->record->flags & RECORD_MODULE_MAIN)
        return false;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_starts_caseless(record_module_name(module->record), prefixes[i]))
            return true;
    return false;
}

static void announce_wait(void *context)
{
    const struct job *job = context;
    struct profiler *profiler = job->state->profiler;
    struct lock_span *wait = job->span;
    if (is_openmp_internal(job))
        return;
    wait->start_ns = profiler_elapsed_ns(profiler);
    wait->profile = profiler->locks.profile;
    wait->lock = find_lock(profiler, job->address, job->kind);
    if (!wait->lock) {
        record_count(&profiler->locks.record->lost_waits, 1);
        return;
    }
    apply_label(profiler, wait->lock, job->state->lock_label);
    if (!__atomic_load_n(&wait->lock->waiters, __ATOMIC_RELAXED))
        exchange_since(wait->lock, wait->start_ns);
    struct waiter_counts counts = counts_of(profiler, wait->lock);
    __atomic_add_fetch(counts.of_lock, 1, __ATOMIC_SEQ_CST);
    __atomic_add_fetch(counts.of_hash, 1, __ATOMIC_SEQ_CST);
    job->state->waiting = counts;
}

/* Before the wait, so that a deadlock is in the recording too. */
static void record_wait(void *context)
{
    const struct job *job = context;
    struct lock_span *wait = job->span;
    if (!find_tally(job, 0)) {
        record_count(&job->state->profiler->locks.record->lost_waits, 1);
        return;
    }
    wait->tally->count++;
    wait->tally->since_ns = max_u64(wait->start_ns, 1);
    wait->under_way = under_way_begin(job->state, UNDER_WAY_LOCK, wait->tally);
}

void locks_begin_wait(struct profiler *profiler, struct lock_span *wait, const void *address,
                      enum record_lock_kind kind, const void *caller)
{
    struct job job = {program_thread(profiler), wait, address, .kind = kind, .caller = caller};
    *wait = (struct lock_span){0};
    if (job.state && !sampler_is_paused(&profiler->sampler, &job.state->thread.info))
        own_work_run(job.state, announce_wait, &job);
    if (!job.state || !wait->lock)
        return;
    const void *label_caller = job.state->lock_label.caller;
    job.stack = backtrace_take(job.state, label_caller ? label_caller : caller);
    own_work_run(job.state, record_wait, &job);
}

static void finish_wait(void *context)
{
    const struct job *job = context;
    struct profiler *profiler = job->state->profiler;
    struct lock_span *wait = job->span;
    wait->end_ns = max_u64(profiler_elapsed_ns(profiler), wait->start_ns);
    job->state->waiting = (struct waiter_counts){0};
    waiter_counts_leave(counts_of(profiler, wait->lock));
    /* The last holder's release may not have been seen, as when a mutex is abandoned. */
    if (job->outcome == WAIT_GOT_LOCK)
        exchange_since(wait->lock, wait->end_ns);
    if (!wait->tally)
        return;
    wait->tally = under_way_end(job->state, UNDER_WAY_LOCK, &wait->under_way);
    if (wait->tally != wait->under_way.record && thread_tallies_of(job->state))
        wait->tally_generation = job->state->tally_generation;
    wait->tally->since_ns = 0;
    if (job->outcome != WAIT_WAS_REFUSED)
        add_time(job->state, wait);
    else
        wait->tally->count--;
}

void locks_end_wait(struct profiler *profiler, struct lock_span *wait, enum wait_outcome outcome)
{
    if (is_current(profiler, wait))
        own_work_run(threads_current(), finish_wait,
                     &(struct job){threads_current(), wait, .outcome = outcome});
}

static void time_hold(void *context)
{
    const struct job *job = context;
    struct profiler *profiler = job->state->profiler;
    struct contended_lock *lock = find_lock(profiler, job->address, 0);
    if (!lock || !__atomic_load_n(&lock->waiters, __ATOMIC_ACQUIRE))
        return;
    uint64_t now_ns = profiler_elapsed_ns(profiler);
    /* A paused thread's hold is left out, and must not go to the next holder either. */
    uint64_t start_ns = min_u64(now_ns, exchange_since(lock, now_ns));
    if (!sampler_is_paused(&profiler->sampler, &job->state->thread.info))
        *job->span =
            (struct lock_span){lock, NULL, start_ns, now_ns, .profile = profiler->locks.profile};
}

void locks_end_hold(struct profiler *profiler, struct lock_span *hold, const void *address)
{
    struct job job = {program_thread(profiler), hold, .address = address};
    *hold = (struct lock_span){0};
    if (job.state)
        own_work_run(job.state, time_hold, &job);
}

static void record_hold(void *context)
{
    const struct job *job = context;
    if (!find_tally(job, RECORD_LOCK_HELD))
        return;
    job->span->tally->count++;
    add_time(job->state, job->span);
}

void locks_record_hold(struct profiler *profiler, struct lock_span *hold, const void *caller)
{
    if (!is_current(profiler, hold))
        return;
    struct job job = {threads_current(), hold, .stack = backtrace_take(threads_current(), caller)};
    own_work_run(job.state, record_hold, &job);
}
