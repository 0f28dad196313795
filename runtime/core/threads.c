/* runtime/core/threads.c: each thread's state, in a TLS slot. */
#include "runtime/core/threads.h"

#include "base/memory.h"
#include "runtime/core/reentry_guard.h"

enum { SLOTLESS_THREADS_KNOWN = 256, SPARE_STACKS = 16 };

/* A list entry needs more alignment than a state has. */
struct pooled_state {
    SLIST_ENTRY entry;
    struct thread_state state;
};

_Static_assert(sizeof(void *) == 8 || offsetof(struct arc_table, open_calls) == ARCS_OPEN_CALLS,
               "read by assembly");

_Static_assert(sizeof(struct pooled_state) <= 16384, "or it would take 64 KiB of address space");

uint32_t threads_tls_index;

/* Shared by the threads that are never profiled. Its table stays closed. */
static struct thread_state unprofiled;

/* Windows gives out the lowest free slot. Any other answer will do, only not as fast. */
static DWORD take_tls_index(void)
{
    uint64_t passed = 0;
    DWORD index = TlsAlloc();
    while (sizeof(void *) == 4 && index < FAVOURITE_TLS_INDEX) {
        DWORD next = TlsAlloc();
        if (next >= TLS_MINIMUM_AVAILABLE) { /* beyond the TEB, or none at all */
            if (next != TLS_OUT_OF_INDEXES)
                TlsFree(next);
            break;
        }
        passed |= UINT64_C(1) << index;
        index = next;
    }
    for (DWORD i = 0; passed >> i; i++)
        if (passed >> i & 1)
            TlsFree(i);
    return index;
}

int32_t threads_open(struct profiler *profiler)
{
    profiler->threads.spare_stacks =
        memory_alloc(SPARE_STACKS * sizeof *profiler->threads.spare_stacks);
    if (!profiler->threads.spare_stacks)
        return 0;
    threads_tls_index = take_tls_index();
    if (threads_tls_index == TLS_OUT_OF_INDEXES)
        return 0;
    ended_calls_init(&profiler->threads.ended_calls);
    arc_table_init(&unprofiled.calls);
    unprofiled.calls.muted = 1;
    if (threads_tls_index < TLS_MINIMUM_AVAILABLE)
        return (int32_t)(offsetof(TEB, TlsSlots) + threads_tls_index * sizeof(void *));
    return -1 - (int32_t)((threads_tls_index - TLS_MINIMUM_AVAILABLE) * sizeof(void *));
}

static struct thread_state *take_state(struct profiler *profiler)
{
    struct pooled_state *pooled = (void *)nt.pop(&profiler->threads.unused);
    if (pooled)
        return &pooled->state;
    pooled = memory_alloc(sizeof *pooled);
    if (!pooled)
        return NULL;
    struct thread_state *state = &pooled->state;
    arc_table_init(&state->calls);
    state->profiler = profiler;
    state->older = __atomic_load_n(&profiler->threads.newest, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(&profiler->threads.newest, &state->older, state, true,
                                        __ATOMIC_SEQ_CST, __ATOMIC_RELAXED))
        continue;
    return state;
}

void threads_release(void *context, struct windows_thread *thread, bool ended)
{
    struct profiler *profiler = context;
    if (thread->info.found) {
        memory_free(thread, sizeof *thread);
        return;
    }
    struct pooled_state *pooled =
        (void *)((uint8_t *)thread - offsetof(struct pooled_state, state.thread));
    /* One that was killed inside the runtime may have left its tables half changed. */
    if (ended && thread->info.in_profiler) {
        arc_table_init(&pooled->state.calls);
        pooled->state.imports = (struct table){0};
        pooled->state.tallies = NULL;
        pooled->state.backtracer = NULL;
    }
    if (ended && thread->info.has_calls)
        ended_calls_take(&profiler->threads.ended_calls, &pooled->state.calls,
                         thread->info.record_id, &profiler->writer);
    /* Wine drops a thread that overflows again while the first overflow is being handled, and
       gives it exit code 0. If it was the program's last, that must not pass for success. */
    if (ended && pooled->state.has_overflowed && !thread->info.leaving &&
        !profiler->sampler.last_exit_code)
        profiler->sampler.last_exit_code = EXCEPTION_STACK_OVERFLOW;
    pooled->state.has_overflowed = false;
    arc_table_close(&pooled->state.calls);
    pooled->state.calls.muted = pooled->state.calls.paused = 0;
    pooled->state.phases = (struct phase_nest){0};
    pooled->state.filter = NULL;
    pooled->state.tally_generation = 0;
    pooled->state.is_in_allocator = false;
    if (ended && pooled->state.waiting.of_lock && pooled->state.waiting.of_hash)
        waiter_counts_leave(pooled->state.waiting); /* it was killed as it waited */
    pooled->state.waiting = (struct waiter_counts){0};
    pooled->state.lock_label.caller = NULL;
    if (ended)
        pooled->state.stack.user_id = 0;
    pooled->state.calls.open_calls = (struct open_calls){0};
    pooled->state.thread = (struct windows_thread){0};
    if (ended)
        nt.push(&profiler->threads.unused, &pooled->entry);
}

static bool register_thread(struct profiler *profiler, struct windows_thread *thread,
                            uint32_t system_id, bool is_new)
{
    const struct start_up *start_up = &profiler->start_up;
    bool counts_from_birth = is_new || start_up->is_covered;
    if (!windows_thread_open(thread, nt_process_id(), system_id,
                             counts_from_birth ? 0 : profiler->writer.header->start_filetime)) {
        threads_release(profiler, thread, true);
        return false;
    }
    if (!is_new && start_up->is_covered && system_id == start_up->thread_id)
        thread->info.unprofiled = start_up->own_cost;
    sampler_register(&profiler->sampler, &thread->info);
    return true;
}

/* Such a thread comes back with each call, and has nowhere to note that it has been counted. */
static void note_thread_without_slot(struct profiler *profiler)
{
    static uint32_t counted[SLOTLESS_THREADS_KNOWN];
    uint32_t id = nt_thread_id();
    if (__atomic_exchange_n(&counted[hash_mix(0, id) % COUNT_OF(counted)], id, __ATOMIC_RELAXED) !=
        id)
        record_count(&profiler->writer.header->lost_threads, 1);
}

static struct thread_state *adopt(struct profiler *profiler, bool is_new)
{
    struct thread_state *state = threads_slot();
    bool known = state == &unprofiled || threads_current();
    struct reentry_guard guard;
    /* The child of a Cygwin fork has a copy of the profiler, and nothing that it points to. */
    if (known || !profiler_is_running(profiler) || nt_process_id() != profiler->process_id ||
        !reentry_guard_enter(&guard))
        return threads_current();
    uint32_t last_error = *nt_last_error();
    bool is_running = profiler_is_running(profiler);
    bool has_slot = is_running && TlsSetValue(threads_tls_index, &unprofiled);
    bool is_wanted = is_running && !profiler_owns_thread(profiler, nt_thread_id());
    if (is_wanted && !has_slot) {
        note_thread_without_slot(profiler);
    } else if (is_wanted) {
        state = state ? state : take_state(profiler);
        if (state) {
            arc_table_set_owner(&state->calls, (struct record_owner){0, nt_thread_id()});
            state->thread.open_calls = &state->calls.open_calls;
            state->thread.private_stack = &state->stack;
        }
        if (!state || !register_thread(profiler, &state->thread, nt_thread_id(), is_new) ||
            !TlsSetValue(threads_tls_index, state))
            record_count(&profiler->writer.header->lost_threads, 1);
    }
    *nt_last_error() = last_error;
    reentry_guard_leave(&guard);
    return threads_current();
}

struct thread_state *threads_adopt(struct profiler *profiler)
{
    return adopt(profiler, false);
}

void threads_adopt_new(struct profiler *profiler)
{
    adopt(profiler, true);
}

static void adopt_job(void *profiler)
{
    adopt(profiler, false);
}

struct thread_state *threads_adopt_aside(struct profiler *profiler)
{
    if (threads_current() || threads_slot() == &unprofiled || !profiler_is_running(profiler) ||
        nt_process_id() != profiler->process_id || reentry_guard_is_inside())
        return threads_current();
    struct private_stack *spare = threads_take_spare_stack(profiler);
    if (!spare)
        return adopt(profiler, false);
    call_on_stack(adopt_job, profiler, &spare->caller_sp);
    __atomic_store_n(&spare->user_id, 0, __ATOMIC_RELEASE);
    return threads_current();
}

void own_work_run(struct thread_state *state, void (*job)(void *context), void *context)
{
    struct own_work work = own_work_begin(state);
    private_stack_run(&state->stack, job, context);
    own_work_end(work);
}

struct private_stack *threads_take_spare_stack(struct profiler *profiler)
{
    for (size_t i = 0; i < SPARE_STACKS; i++)
        if (__sync_bool_compare_and_swap(&profiler->threads.spare_stacks[i].user_id, 0,
                                         nt_thread_id()))
            return &profiler->threads.spare_stacks[i];
    return NULL;
}

bool threads_note_suspension(struct profiler *profiler, uint32_t system_id)
{
    bool is_on_private_stack = false;
    for (struct thread_state *state = threads_newest(profiler); system_id && state;
         state = state->older)
        if (state->thread.info.system_id == system_id)
            is_on_private_stack |= private_stack_note_suspension(&state->stack);
    for (size_t i = 0; system_id && i < SPARE_STACKS; i++)
        is_on_private_stack |= __atomic_load_n(&profiler->threads.spare_stacks[i].user_id,
                                               __ATOMIC_SEQ_CST) == system_id;
    return is_on_private_stack;
}

/* The handle may not allow a query; then a copy is asked. */
static uint32_t id_of(struct profiler *profiler, HANDLE handle, DWORD(WINAPI *get_id)(HANDLE),
                      DWORD query_access)
{
    struct own_work work = own_work_begin(threads_adopt(profiler));
    HANDLE copy = NULL;
    uint32_t id = get_id(handle);
    if (!id &&
        DuplicateHandle(NT_THIS_PROCESS, handle, NT_THIS_PROCESS, &copy, query_access, FALSE, 0)) {
        id = get_id(copy);
        nt.close(copy);
    }
    own_work_end(work);
    return id;
}

uint32_t threads_id_of(struct profiler *profiler, HANDLE thread)
{
    return id_of(profiler, thread, GetThreadId, THREAD_QUERY_LIMITED_INFORMATION);
}

bool threads_is_own_process(struct profiler *profiler, HANDLE process)
{
    return process == NT_THIS_PROCESS ||
           id_of(profiler, process, GetProcessId, PROCESS_QUERY_LIMITED_INFORMATION) ==
               nt_process_id();
}

bool threads_add_found(struct profiler *profiler, uint32_t system_id)
{
    struct windows_thread *thread = memory_alloc(sizeof *thread);
    return thread && register_thread(profiler, thread, system_id, false);
}

void threads_forget_records(struct profiler *profiler)
{
    ended_calls_forget_records(&profiler->threads.ended_calls);
    profiler->threads.ended_calls.kept_bytes = 0;
    for (struct thread_state *state = threads_newest(profiler); state; state = state->older) {
        arc_table_forget_records(&state->calls);
        table_free(&state->imports);
    }
}
