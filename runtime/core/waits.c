/* runtime/core/waits.c: a thread says on a board what it waits for, one that signals that leaves
   its stack there, and the first looks for that when it wakes. */
#include "runtime/core/waits.h"

#include "base/memory.h"
#include "runtime/core/backtrace.h"
#include "win/handles.h"

/* A shorter call that nothing is seen to have ended found its object ready. */
enum { SHORTEST_UNKNOWN_NS = 100000 };

/* The processes of a run share a board for named objects. Without it they keep to their own. */
static void open_shared_board(struct waits_state *waits, uint32_t run_id)
{
    for (uint32_t attempt = 0; attempt < 3 && !waits->shared_board; attempt++)
        waits->shared_board = launch_share("wakes-", run_id, attempt == 1,
                                           sizeof *waits->shared_board, &waits->section);
    waits->section = handle_keep(waits->section);
}

bool waits_open(struct profiler *profiler)
{
    struct waits_state *waits = &profiler->waits;
    *waits = (struct waits_state){.profile = waits->profile + 1};
    if (!profiler->settings.waits)
        return true;
    struct record_waits record = {.shortest_ns = FIRST_SHORTEST_WAIT_NS};
    waits->record = record_append_alone(&profiler->writer, RECORD_WAITS, &record, sizeof record);
    if (!waits->record || !wait_objects_open())
        return false;
    if (profiler->process)
        open_shared_board(waits, profiler->process->run_id);
    waits->board = memory_alloc(sizeof *waits->board);
    return waits->board != NULL;
}

void waits_close(struct profiler *profiler)
{
    struct waits_state *waits = &profiler->waits;
    memory_free(waits->board, sizeof *waits->board);
    if (waits->shared_board)
        UnmapViewOfFile(waits->shared_board);
    handle_close(waits->section);
    *waits = (struct waits_state){.profile = waits->profile};
}

void waits_reset(struct profiler *profiler)
{
    struct waits_state *waits = &profiler->waits;
    if (!waits->record)
        return;
    record_writer_retire(&profiler->writer, RECORD_WAIT_SPAN);
    record_writer_retire(&profiler->writer, RECORD_START);
    *waits->record = (struct record_waits){.shortest_ns = FIRST_SHORTEST_WAIT_NS};
    __atomic_store_n(&waits->record_count, 0, __ATOMIC_RELAXED);
    __atomic_store_n(&waits->start_count, 0, __ATOMIC_RELAXED);
}

struct thread_state *waits_thread(struct profiler *profiler)
{
    if (!profiler_is_running(profiler) || !profiler->waits.board)
        return NULL;
    struct thread_state *state = threads_current();
    state = state ? state : threads_adopt_aside(profiler);
    return state && !state->calls.muted && profiler_is_sampling(profiler) ? state : NULL;
}

struct wait_object waits_object_of(struct thread_state *state, HANDLE handle)
{
    struct own_work work = own_work_begin(state);
    struct wait_object object = wait_objects_find(handle);
    own_work_end(work);
    return object;
}

/* Whether the profile in which a step was taken still runs. */
static bool is_current(struct profiler *profiler, uint32_t profile)
{
    return profile && profiler_is_running(profiler) && profile == profiler->waits.profile &&
           threads_current();
}

static struct wake_board *board_of(const struct profiler *profiler,
                                   const struct wait_object *object)
{
    const struct waits_state *waits = &profiler->waits;
    return object->is_named && waits->shared_board ? waits->shared_board : waits->board;
}

static bool is_at_address(const struct wait_object *object)
{
    return object->kind >= RECORD_WAIT_FOR_CRITICAL_SECTION &&
           object->kind <= RECORD_WAIT_FOR_ADDRESS;
}

static bool can_be_signalled(const struct wait_object *object)
{
    return object->kind >= RECORD_WAIT_FOR_EVENT && object->kind <= RECORD_WAIT_FOR_PORT;
}

static bool is_awaited(const struct profiler *profiler, const struct wait_object *object)
{
    return can_be_signalled(object) &&
           __atomic_load_n(wake_board_waiters(board_of(profiler, object), object->key),
                           __ATOMIC_SEQ_CST);
}

static void count_waiter(struct profiler *profiler, const struct timed_wait *wait, uint32_t change)
{
    for (const struct wait_object *object = wait->objects; object < wait->objects + wait->count;
         object++) {
        if (can_be_signalled(object))
            __atomic_add_fetch(wake_board_waiters(board_of(profiler, object), object->key), change,
                               __ATOMIC_SEQ_CST);
        if (is_at_address(object))
            __atomic_add_fetch(
                locks_waiters_by_hash(profiler, (const void *)(uintptr_t)object->key), change,
                __ATOMIC_SEQ_CST);
    }
}

struct job {
    struct thread_state *state;
    struct timed_wait *wait;
};

static void begin_record(void *context)
{
    const struct job *job = context;
    job->wait->open = wait_records_begin(job->state, &job->wait->record);
}

void waits_begin(struct thread_state *state, struct timed_wait *wait, const void *caller)
{
    if (!state || sampler_is_paused(&state->profiler->sampler, &state->thread.info))
        return;
    struct profiler *profiler = state->profiler;
    struct own_work work = own_work_begin(state);
    uint64_t start_ns = wait->called_ns ? excess_u64(wait->called_ns, profiler->sampler.started_ns)
                                        : profiler_elapsed_ns(profiler);
    wait->profile = profiler->waits.profile;
    count_waiter(profiler, wait, 1);
    for (uint32_t i = 0; wait->handles && i < wait->count; i++)
        wait->objects[i].was_ready = wait_objects_is_ready(wait->handles[i], &wait->objects[i]);
    struct backtrace stack = backtrace_take(state, caller);
    wait->record = (struct record_wait){.frame = stack.frame,
                                        .phase = state->thread.info.phase,
                                        .flags = stack.flags,
                                        .kind = !wait->count      ? RECORD_WAIT_FOR_TIME
                                                : wait->count > 1 ? RECORD_WAIT_FOR_SEVERAL
                                                                  : wait->objects->kind,
                                        .outcome = RECORD_WAIT_UNENDED,
                                        .count = 1,
                                        .start_ns = start_ns};
    own_work_run(state, begin_record, &(struct job){state, wait});
    own_work_end(work);
}

static bool claim(const struct profiler *profiler, const struct wait_object *object,
                  uint64_t since_ns, uint32_t detail, struct waker *waker)
{
    bool is_lock =
        object->kind >= RECORD_WAIT_FOR_MUTEX && object->kind <= RECORD_WAIT_FOR_SRW_LOCK;
    struct wake_query query = {object->key, since_ns, detail,
                               is_lock             ? WAKE_BY_LAST
                               : object->stays_set ? WAKE_BY_FIRST
                                                   : WAKE_BY_TURN};
    return can_be_signalled(object) && wake_board_claim(board_of(profiler, object), &query, waker);
}

/* What made one object ready. */
struct cause {
    uint8_t kind, outcome;
    struct waker waker; /* its moment is 0 where that is not known */
};

static struct cause cause_of(const struct profiler *profiler, const struct timed_wait *wait,
                             uint32_t index)
{
    const struct wait_object *object = &wait->objects[index];
    struct cause cause = {.kind = object->kind, .outcome = RECORD_WAIT_UNKNOWN};
    struct waker waker = {0};
    if (object->kind == RECORD_WAIT_FOR_TIMER) {
        cause.outcome = RECORD_WAIT_TIMED_OUT;
    } else if (wait_object_can_end(object) && object->key) {
        cause.outcome = object->kind == RECORD_WAIT_FOR_THREAD ? RECORD_WAIT_THREAD_ENDED
                                                               : RECORD_WAIT_PROCESS_ENDED;
        cause.waker.process_id = (uint32_t)(object->key >> 32);
        cause.waker.system_id = (uint32_t)object->key;
    } else if (claim(profiler, object, profiler->sampler.started_ns + wait->record.start_ns,
                     wait->detail, &waker)) {
        cause.outcome = RECORD_WAIT_WOKEN;
        cause.waker = waker;
    }
    return cause;
}

/* The last object to become ready ended the wait. That is known only if every moment is. */
static struct cause last_cause(const struct profiler *profiler, const struct timed_wait *wait)
{
    const struct cause unknown = {.kind = RECORD_WAIT_FOR_SEVERAL, .outcome = RECORD_WAIT_UNKNOWN};
    uint64_t now_ns = nt_now_ns();
    uint64_t now_filetime = nt_now_filetime();
    struct cause last = unknown;
    uint32_t causes = 0;
    bool has_gap = false;
    bool is_tie = false;
    for (uint32_t i = 0; i < wait->count; i++) {
        const struct wait_object *object = &wait->objects[i];
        struct cause cause = cause_of(profiler, wait, i);
        /* One that was ready may have been taken by another thread, and signalled again. */
        if (object->was_ready && (object->stays_set || cause.outcome != RECORD_WAIT_WOKEN))
            continue;
        uint64_t end_filetime =
            wait_object_can_end(object) ? wait_objects_end_filetime(wait->handles[i], object) : 0;
        if (end_filetime)
            cause.waker.ns = excess_u64(now_ns, excess_u64(now_filetime, end_filetime) * 100);
        has_gap |= !cause.waker.ns;
        if (!causes++ || cause.waker.ns >= last.waker.ns) {
            is_tie = causes > 1 && cause.waker.ns == last.waker.ns;
            last = cause;
        }
    }
    return causes > 1 && (has_gap || is_tie) ? unknown : last;
}

static void set_cause(const struct profiler *profiler, struct record_wait *record,
                      const struct cause *cause)
{
    const struct waker *waker = &cause->waker;
    record->kind = cause->kind;
    record->outcome = cause->outcome;
    record->flags |= waker->flags & RECORD_TALLY_CUT ? RECORD_WAIT_WAKER_CUT : 0U;
    record->waker_process = waker->process_id == profiler->process_id ? 0 : waker->process_id;
    record->waker_thread = waker->thread;
    record->waker_frame = waker->frame;
    record->waker_system_id = waker->system_id;
    record->wake_ns = cause->outcome == RECORD_WAIT_WOKEN
                          ? min_u64(waker->ns - profiler->sampler.started_ns, record->end_ns)
                          : record->end_ns;
}

static void end_record(void *context)
{
    const struct job *job = context;
    wait_records_end(job->state, job->wait->open, &job->wait->record);
}

void waits_end(struct profiler *profiler, struct timed_wait *wait, uint32_t end)
{
    if (!is_current(profiler, wait->profile))
        return;
    struct thread_state *state = threads_current();
    struct own_work work = own_work_begin(state);
    struct record_wait *record = &wait->record;
    record->end_ns = max_u64(profiler_elapsed_ns(profiler), record->start_ns);
    record->waited_ns = record->end_ns - record->start_ns;
    count_waiter(profiler, wait, UINT32_MAX);
    struct cause cause = {
        .kind = end == WAIT_END_MESSAGE ? RECORD_WAIT_FOR_MESSAGE : (uint8_t)record->kind,
        .outcome = end == WAIT_END_TIMED_OUT ? RECORD_WAIT_TIMED_OUT : RECORD_WAIT_UNKNOWN};
    if (end < wait->count)
        cause = wait->handles ? last_cause(profiler, wait) : cause_of(profiler, wait, end);
    set_cause(profiler, record, &cause);
    if (end == WAIT_END_REFUSED ||
        (cause.outcome == RECORD_WAIT_UNKNOWN && record->waited_ns < SHORTEST_UNKNOWN_NS))
        record->outcome = RECORD_WAIT_UNUSED;
    own_work_run(state, end_record, &(struct job){state, wait});
    own_work_end(work);
}

void waits_note_taking(struct thread_state *state, const struct wait_object *object,
                       uint32_t detail)
{
    if (is_awaited(state->profiler, object))
        claim(state->profiler, object, UINT64_MAX, detail, &(struct waker){0});
}

struct noted_signal waits_note_signal(struct thread_state *state, struct wait_object object,
                                      uint32_t wakes, uint32_t detail, const void *caller)
{
    if (!state || !is_awaited(state->profiler, &object))
        return (struct noted_signal){0};
    struct profiler *profiler = state->profiler;
    struct own_work work = own_work_begin(state);
    struct backtrace stack = backtrace_take(state, caller);
    struct waker waker = {.process_id = profiler->process_id,
                          .system_id = nt_thread_id(),
                          .thread = backtrace_thread(state),
                          .frame = stack.frame,
                          .flags = stack.flags,
                          .detail = detail};
    waker.ns = nt_now_ns();
    struct noted_signal signal = {
        object, wake_board_post(board_of(profiler, &object), object.key, wakes, &waker),
        profiler->waits.profile};
    own_work_end(work);
    return signal;
}

void waits_withdraw_signal(struct profiler *profiler, const struct noted_signal *signal)
{
    if (is_current(profiler, signal->profile))
        wake_board_withdraw(board_of(profiler, &signal->object), signal->object.key,
                            signal->number);
}

struct start_job {
    struct thread_state *state;
    struct record_start record;
};

static void record_start(void *context)
{
    struct start_job *job = context;
    wait_records_add_start(job->state, &job->record);
}

void waits_note_start(struct profiler *profiler, enum record_start_kind kind, HANDLE started,
                      uint64_t began_ns, const void *caller)
{
    struct thread_state *state = waits_thread(profiler);
    if (!state)
        return;
    struct own_work work = own_work_begin(state);
    uint64_t key = wait_objects_find(started).key;
    struct backtrace stack = backtrace_take(state, caller);
    struct start_job job = {
        state,
        {.frame = stack.frame,
         .flags = stack.flags,
         .kind = kind,
         .system_id = (uint32_t)(kind == RECORD_STARTED_THREAD ? key : key >> 32),
         .moment_ns = excess_u64(began_ns, profiler->sampler.started_ns)}};
    own_work_run(state, record_start, &job);
    own_work_end(work);
}
