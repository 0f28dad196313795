/* runtime/api/filter.c: passes counted calls to the program's filter. */
#include "runtime/api/filter.h"

#include "base/memory.h"
#include "dllhook/thunks.h"
#include "gmon/mcount.h"
#include "runtime/core/counting.h"
#include "runtime/hooks/redirects.h"

#include <string.h>

#define TIMEOUT_NS UINT64_C(5000000000)

/* Never freed: a thread may have read the pointer and not yet have said so. */
struct filter {
    tickprof_filter *function;
    void *state;
    uint64_t calls;
};

int32_t filter_set(struct profiler *profiler, tickprof_filter *function, void *state)
{
    struct thread_state *own = NULL;
    int32_t status = threads_enter(profiler, &own);
    if (status != TICKPROF_OK)
        return status;
    struct own_work work = own_work_begin(own);
    struct filter *filter = function ? memory_alloc(sizeof *filter) : NULL;
    if (filter)
        *filter = (struct filter){function, state, 0};
    vectors_level(); /* for the detour */
    if (function && !filter) {
        status = TICKPROF_NO_ROOM;
    } else {
        __atomic_store_n(&profiler->api.filter, filter, __ATOMIC_SEQ_CST);
        counting_invalidate(profiler);
    }
    uint64_t deadline_ns = nt_now_ns() + TIMEOUT_NS;
    for (const struct thread_state *other = threads_newest(profiler); other && !status;
         other = other->older) {
        const struct filter *inside =
            other == own ? NULL : __atomic_load_n(&other->filter, __ATOMIC_SEQ_CST);
        while (!status && inside && inside != filter &&
               __atomic_load_n(&other->filter, __ATOMIC_ACQUIRE) == inside)
            status = nt_pause_until(deadline_ns) ? TICKPROF_OK : TICKPROF_BUSY;
    }
    own_work_end(work);
    return status;
}

/* The vector registers have been saved. */
static inline __attribute__((always_inline)) void
pass(struct thread_state *state, struct filter *filter, struct tickprof_call *call)
{
    /* The locked addition also orders this store before the second look, as filter_set needs. */
    __atomic_store_n(&state->filter, filter, __ATOMIC_RELEASE);
    call->sequence = __sync_fetch_and_add(&filter->calls, 1);
    if (LIKELY(__atomic_load_n(&state->profiler->api.filter, __ATOMIC_RELAXED) == filter)) {
        struct own_work work = own_work_begin(state);
        int32_t verdict = filter->function(filter->state, call);
        own_work_end(work);
        if (!LIKELY(verdict == TICKPROF_CONTINUE))
            __sync_bool_compare_and_swap(&state->profiler->api.filter, filter, NULL);
    }
    __atomic_store_n(&state->filter, NULL, __ATOMIC_RELEASE);
}

static inline __attribute__((always_inline)) struct tickprof_call
describe(const struct thread_state *state, uintptr_t from_address, uintptr_t to_address,
         bool through_thunk)
{
    struct tickprof_call call = {.size = sizeof call,
                                 .thread_id = state->thread.info.system_id,
                                 .caller = (const void *)from_address,
                                 .callee = (const void *)to_address};
    if (through_thunk) {
        struct thunk thunk = thunk_read((const uint8_t *)to_address);
        call.callee = (const void *)redirects_real_of(*thunk.slot);
        call.dll_name = thunk.names;
        call.function_name = thunk.names + strlen(thunk.names) + 1;
    }
    return call;
}

void filter_pass(struct thread_state *state, uintptr_t from_address, uintptr_t to_address,
                 bool through_thunk)
{
    struct filter *filter = __atomic_load_n(&state->profiler->api.filter, __ATOMIC_ACQUIRE);
    if (!filter)
        return;
    struct tickprof_call call = describe(state, from_address, to_address, through_thunk);
    struct vectors vectors;
    vectors_save(&vectors, vectors_level());
    pass(state, filter, &call);
    vectors_restore(&vectors, vectors_level());
}

/* A table is diverted only while its thread counts, so the checks of runtime/calls.c are not
 * needed. */
void mcount_filtered(uintptr_t to_address, const uintptr_t *from_slot, uint32_t entry,
                     uintptr_t frame_pointer)
{
    struct thread_state *state = threads_slot();
    struct record_arc *arc = arc_table_find(&state->calls, *from_slot, to_address);
    struct filter *filter = __atomic_load_n(&state->profiler->api.filter, __ATOMIC_ACQUIRE);
    if (!arc || !filter || !(arc->count & ARCS_REVIEW_MASK)) {
        mcount_missed(to_address, from_slot, entry, frame_pointer);
        return;
    }
    arc->count++;
    if (entry == CALL_THROUGH_THUNK)
        counting_note_open_call(state, from_slot, frame_pointer);
    struct tickprof_call call =
        describe(state, *from_slot, to_address, entry == CALL_THROUGH_THUNK);
    pass(state, filter, &call);
}

IN_REGISTERS bool mcount_filtered_at_home(uintptr_t to_address, uintptr_t from_address)
{
    struct thread_state *state = threads_slot();
    struct record_arc *arc = arc_table_at_home(&state->calls, from_address, to_address);
    struct filter *filter = __atomic_load_n(&state->profiler->api.filter, __ATOMIC_ACQUIRE);
    if (!LIKELY(arc) || !LIKELY(filter))
        return false;
    struct tickprof_call call = describe(state, from_address, to_address, false);
    arc->count++;
    pass(state, filter, &call);
    return true;
}
