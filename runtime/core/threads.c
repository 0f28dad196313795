/* runtime/core/threads.c: each thread's state, in a TLS slot. */
#include "runtime/core/threads.h"

#include "base/bytes.h"
#include "base/memory.h"
#include "runtime/core/profiler.h"
#include "runtime/core/reentry_guard.h"

enum { SLOTLESS_THREADS_KNOWN = 256, SPARE_STACKS = 16 };

/* A list entry needs more alignment than a state has. */
struct pooled_state {
    SLIST_ENTRY entry;
    struct thread_state state;
};

_Static_assert(sizeof(void *) == 8 || offsetof(struct thread_state, open_calls) == ARCS_OPEN_CALLS,
               "read by assembly");

_Static_assert(sizeof(struct pooled_state) <= 16384, "or it would take 64 KiB of address space");

uint32_t threads_tls_index;
static struct private_stack *spare_stacks;
static SLIST_HEADER spare_states;
static struct thread_state *newest_state;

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

int32_t threads_open(void)
{
    spare_stacks = memory_alloc(SPARE_STACKS * sizeof *spare_stacks);
    if (!spare_stacks)
        return 0;
    threads_tls_index = take_tls_index();
    if (threads_tls_index == TLS_OUT_OF_INDEXES)
        return 0;
    arc_table_init(&unprofiled.calls);
    unprofiled.calls.muted = 1;
    if (threads_tls_index < TLS_MINIMUM_AVAILABLE)
        return (int32_t)(offsetof(TEB, TlsSlots) + threads_tls_index * sizeof(void *));
    return -1 - (int32_t)((threads_tls_index - TLS_MINIMUM_AVAILABLE) * sizeof(void *));
}

static struct thread_state *take_state(void)
{
    struct pooled_state *pooled = (void *)nt.pop(&spare_states);
    if (pooled)
        return &pooled->state;
    pooled = memory_alloc(sizeof *pooled);
    if (!pooled)
        return NULL;
    struct thread_state *state = &pooled->state;
    arc_table_init(&state->calls);
    state->older = __atomic_load_n(&newest_state, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(&newest_state, &state->older, state, true, __ATOMIC_SEQ_CST,
                                        __ATOMIC_RELAXED))
        continue;
    return state;
}

void threads_release(struct windows_thread *thread, bool ended)
{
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
    }
    arc_table_close(&pooled->state.calls);
    pooled->state.calls.muted = pooled->state.calls.paused = 0;
    pooled->state.phases = (struct phase_nest){0};
    pooled->state.filter = NULL;
    if (ended)
        pooled->state.stack.user_id = 0;
    pooled->state.open_calls = (struct open_calls){0};
    pooled->state.thread = (struct windows_thread){0};
    if (ended)
        nt.push(&spare_states, &pooled->entry);
}

static bool introduce(struct windows_thread *thread, uint32_t system_id, bool is_new)
{
    if (!windows_thread_open(thread, system_id,
                             is_new ? 0 : profile.writer.header->start_filetime)) {
        threads_release(thread, true);
        return false;
    }
    sampler_register(&profile.sampler, &thread->info);
    return true;
}

/* Such a thread comes back with each call, and has nowhere to note that it has been counted. */
static void note_thread_without_slot(void)
{
    static uint32_t counted[SLOTLESS_THREADS_KNOWN];
    uint32_t id = nt_thread_id();
    if (__atomic_exchange_n(&counted[hash_mix(0, id) % COUNT_OF(counted)], id, __ATOMIC_RELAXED) !=
        id)
        record_count(&profile.writer.header->lost_threads, 1);
}

struct thread_state *threads_adopt(bool is_new)
{
    struct thread_state *state = threads_slot();
    bool known = state == &unprofiled || threads_current();
    struct reentry_guard mark;
    /* The child of a Cygwin fork has a copy of `profile`, and nothing that it points to. */
    if (known || !profile_is_running() || nt_process_id() != profile.process_id ||
        !reentry_guard_enter(&mark))
        return threads_current();
    uint32_t last_error = *nt_last_error();
    bool is_running = profile_is_running();
    bool has_slot = is_running && TlsSetValue(threads_tls_index, &unprofiled);
    bool is_wanted = is_running && nt_thread_id() != profile.sampler_id;
    if (is_wanted && !has_slot) {
        note_thread_without_slot();
    } else if (is_wanted) {
        state = state ? state : take_state();
        if (state) {
            state->thread.open_calls = &state->open_calls;
            state->thread.private_stack = &state->stack;
        }
        if (!state || !introduce(&state->thread, nt_thread_id(), is_new) ||
            !TlsSetValue(threads_tls_index, state))
            record_count(&profile.writer.header->lost_threads, 1);
    }
    *nt_last_error() = last_error;
    reentry_guard_leave(&mark);
    return threads_current();
}

struct private_stack *threads_take_spare_stack(void)
{
    for (size_t i = 0; i < SPARE_STACKS; i++)
        if (__sync_bool_compare_and_swap(&spare_stacks[i].user_id, 0, nt_thread_id()))
            return &spare_stacks[i];
    return NULL;
}

bool threads_note_suspension(uint32_t system_id)
{
    bool is_on_private_stack = false;
    for (struct thread_state *state = threads_newest(); system_id && state; state = state->older)
        if (state->thread.info.system_id == system_id)
            is_on_private_stack |= private_stack_note_suspension(&state->stack);
    for (size_t i = 0; system_id && i < SPARE_STACKS; i++)
        is_on_private_stack |=
            __atomic_load_n(&spare_stacks[i].user_id, __ATOMIC_SEQ_CST) == system_id;
    return is_on_private_stack;
}

/* The handle may not allow a query; then a copy is asked. */
uint32_t threads_id_of(HANDLE handle, DWORD(WINAPI *get_id)(HANDLE), DWORD query_access)
{
    struct own_work work = own_work_begin(threads_adopt(false));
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

void threads_abandon_own_work(void)
{
    struct thread_state *state = profile_is_running() ? threads_current() : NULL;
    if (!state)
        return;
    own_work_set_depth(state, 0);
    desk_note_death(nt_thread_id());
    __atomic_store_n(&state->filter, NULL, __ATOMIC_RELEASE);
}

bool threads_add_found(uint32_t system_id)
{
    struct windows_thread *thread = memory_alloc(sizeof *thread);
    return thread && introduce(thread, system_id, false);
}

void threads_forget_records(void)
{
    for (struct thread_state *state = threads_newest(); state; state = state->older) {
        arc_table_forget_records(&state->calls);
        table_free(&state->imports);
    }
}

struct thread_state *threads_newest(void)
{
    return __atomic_load_n(&newest_state, __ATOMIC_SEQ_CST);
}
