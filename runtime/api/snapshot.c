/* runtime/api/snapshot.c: the program's own counters, and the taking of snapshots. */
#include "runtime/api/snapshot.h"

#include "base/memory.h"
#include "runtime/api/phases.h"
#include "runtime/core/counters.h"
#include "runtime/core/sampler_lock.h"

#include <string.h>

enum { MAX_SNAPSHOT_BYTES = 1 << 16 }; /* a larger size was never set */

static const char *claim_name(struct thread_state *state, size_t index, const char *name)
{
    struct own_work work = own_work_begin(state);
    char *copy = memory_alloc(TICKPROF_NAME_BYTES);
    const char *earlier = NULL;
    if (copy)
        text_copy_field(copy, TICKPROF_NAME_BYTES, name);
    if (copy && !__atomic_compare_exchange_n(&state->profiler->api.counter_names[index], &earlier,
                                             copy, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        memory_free(copy, TICKPROF_NAME_BYTES);
    own_work_end(work);
    return earlier ? earlier : copy;
}

/* The values are kept by thread, so that adding needs no atomic. */
int32_t counter_add(struct profiler *profiler, const char *name, uint64_t amount)
{
    struct thread_state *state = NULL;
    int32_t status = threads_enter(profiler, &state);
    if (status != TICKPROF_OK || !name_is_valid(name))
        return status != TICKPROF_OK ? status : TICKPROF_BAD_ARGUMENT;
    for (size_t i = 0; i < TICKPROF_MOST_COUNTERS; i++) {
        const char *known = __atomic_load_n(&profiler->api.counter_names[i], __ATOMIC_ACQUIRE);
        if (!known && !(known = claim_name(state, i, name)))
            break;
        if (strcmp(known, name) == 0) {
            *(volatile uint64_t *)&state->counters[i] += amount;
            return TICKPROF_OK;
        }
    }
    return TICKPROF_NO_ROOM;
}

static void add_counters(const struct profiler *profiler, struct tickprof_snapshot *snapshot)
{
    for (size_t i = 0; i < TICKPROF_MOST_COUNTERS; i++) {
        const char *name = __atomic_load_n(&profiler->api.counter_names[i], __ATOMIC_ACQUIRE);
        if (!name)
            return;
        struct tickprof_counter *counter = &snapshot->counters[snapshot->counter_count++];
        memcpy(counter->name, name, sizeof counter->name);
        counter->value = counters_read(profiler, i);
    }
}

/* Returns, as a mask, the snapshot's entry for a name; or 0 where there is no room for it. */
static uint32_t entry_for(struct tickprof_snapshot *snapshot, const char *name)
{
    uint32_t i = 0;
    while (i < snapshot->phase_count && strcmp(snapshot->phases[i].name, name) != 0)
        i++;
    if (i == TICKPROF_SNAPSHOT_PHASES) {
        snapshot->phases_left_out++;
        return 0;
    }
    if (i == snapshot->phase_count)
        memcpy(snapshot->phases[snapshot->phase_count++].name, name, TICKPROF_NAME_BYTES);
    return 1U << i;
}

static bool add_phases(struct tickprof_snapshot *snapshot, const struct recording *recording)
{
    /* By phase: the entries that it counts towards, its own and those of the phases around it. */
    size_t bytes = (recording->phases.count + 1) * sizeof(uint32_t);
    uint32_t *entries = memory_alloc(bytes);
    if (!entries)
        return false;
    for (size_t id = 1; id < recording->phases.count; id++) {
        const struct record_phase *phase = recording_phase(recording, id);
        if (phase)
            entries[id] = entries[phase->parent] | entry_for(snapshot, phase->name);
    }
    for (size_t t = 0; t < recording->tallies.count; t++) {
        const struct record_tally *tally = recording_tally(recording, t);
        const struct record_thread *thread = recording_thread(recording, tally->thread);
        bool is_own = thread->system_id == nt_thread_id() && !thread->end_ns;
        for (uint32_t left = entries[tally->phase]; left; left &= left - 1) {
            struct tickprof_phase_time *time = &snapshot->phases[__builtin_ctz(left)];
            time->cpu_ns += tally->cpu_ns;
            time->thread_cpu_ns += is_own ? tally->cpu_ns : 0;
        }
    }
    memory_free(entries, bytes);
    return true;
}

static void add_clocks(const struct profiler *profiler, struct tickprof_snapshot *snapshot)
{
    FILETIME times[4] = {0};
    snapshot->elapsed_ns = profiler_elapsed_ns(profiler);
    GetThreadTimes(NT_THIS_THREAD, &times[0], &times[1], &times[2], &times[3]);
    snapshot->thread_kernel_ns = nt_filetime(times[2]) * 100;
    snapshot->thread_user_ns = nt_filetime(times[3]) * 100;
    GetProcessTimes(NT_THIS_PROCESS, &times[0], &times[1], &times[2], &times[3]);
    snapshot->process_kernel_ns = nt_filetime(times[2]) * 100;
    snapshot->process_user_ns = nt_filetime(times[3]) * 100;
}

static int32_t fill(struct profiler *profiler, void *context)
{
    struct tickprof_snapshot *snapshot = context;
    struct recording recording;
    sampler_flush(&profiler->sampler, false);
    if (record_writer_read(&profiler->writer, &recording) != RECORDING_OK)
        return TICKPROF_NO_ROOM;
    /* A caller built against a later header learns from the size which fields were filled in. */
    uint32_t size = snapshot_has_heap(snapshot) ? sizeof *snapshot : SNAPSHOT_FIRST_BYTES;
    memset(snapshot, 0, snapshot->size);
    snapshot->size = size;
    for (size_t i = 0; snapshot_has_heap(snapshot) && i < recording.heap_sites.count; i++) {
        snapshot->allocations += read_steadily(&recording_heap_site(&recording, i)->allocations);
        snapshot->allocated_bytes += read_steadily(&recording_heap_site(&recording, i)->bytes);
    }
    for (size_t i = 0; i < recording.arcs.count; i++)
        snapshot->calls += read_steadily(&recording_arc(&recording, i)->count);
    bool filled = add_phases(snapshot, &recording);
    recording_close(&recording);
    add_counters(profiler, snapshot);
    add_clocks(profiler, snapshot);
    return filled ? TICKPROF_OK : TICKPROF_NO_ROOM;
}

int32_t snapshot_take(struct profiler *profiler, struct tickprof_snapshot *snapshot)
{
    if (!snapshot || snapshot->size < SNAPSHOT_FIRST_BYTES || snapshot->size > MAX_SNAPSHOT_BYTES)
        return TICKPROF_BAD_ARGUMENT;
    return sampler_lock_run(profiler, fill, snapshot);
}
