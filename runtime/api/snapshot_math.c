/* runtime/api/snapshot_math.c: subtracts and prints snapshots. */
#include "runtime/api/snapshot.h"
#include "runtime/core/threads.h"
#include "win/log.h"

#include <string.h>

bool snapshot_is_sound(const struct tickprof_snapshot *snapshot)
{
    return snapshot && snapshot->size >= SNAPSHOT_FIRST_BYTES &&
           snapshot->phase_count <= TICKPROF_SNAPSHOT_PHASES &&
           snapshot->counter_count <= TICKPROF_MOST_COUNTERS;
}

static bool same_name(const char *a, const char *b)
{
    return memcmp(a, b, TICKPROF_NAME_BYTES) == 0;
}

int tickprof_snapshot_difference(struct tickprof_snapshot *difference,
                                 const struct tickprof_snapshot *before,
                                 const struct tickprof_snapshot *after)
{
    if (!difference || difference->size < SNAPSHOT_FIRST_BYTES || !snapshot_is_sound(before) ||
        !snapshot_is_sound(after))
        return TICKPROF_BAD_ARGUMENT;
    uint64_t earlier[TICKPROF_SNAPSHOT_PHASES][2] = {0};
    for (uint32_t i = 0; i < after->phase_count; i++) {
        for (uint32_t b = 0; b < before->phase_count; b++) {
            if (same_name(after->phases[i].name, before->phases[b].name)) {
                earlier[i][0] = before->phases[b].cpu_ns;
                earlier[i][1] = before->phases[b].thread_cpu_ns;
            }
        }
    }
    for (uint32_t i = 0; i < after->phase_count; i++) {
        struct tickprof_phase_time time = after->phases[i];
        time.cpu_ns = excess_u64(time.cpu_ns, earlier[i][0]);
        time.thread_cpu_ns = excess_u64(time.thread_cpu_ns, earlier[i][1]);
        difference->phases[i] = time;
    }
    /* Counters keep their places from one snapshot to the next. */
    for (uint32_t i = 0; i < after->counter_count; i++) {
        struct tickprof_counter counter = after->counters[i];
        if (i < before->counter_count && same_name(counter.name, before->counters[i].name))
            counter.value = excess_u64(counter.value, before->counters[i].value);
        difference->counters[i] = counter;
    }
    difference->elapsed_ns = excess_u64(after->elapsed_ns, before->elapsed_ns);
    difference->thread_user_ns = excess_u64(after->thread_user_ns, before->thread_user_ns);
    difference->thread_kernel_ns = excess_u64(after->thread_kernel_ns, before->thread_kernel_ns);
    difference->process_user_ns = excess_u64(after->process_user_ns, before->process_user_ns);
    difference->process_kernel_ns = excess_u64(after->process_kernel_ns, before->process_kernel_ns);
    difference->calls = excess_u64(after->calls, before->calls);
    difference->phase_count = after->phase_count;
    difference->counter_count = after->counter_count;
    difference->phases_left_out = after->phases_left_out;
    bool has_heap =
        snapshot_has_heap(before) && snapshot_has_heap(after) && snapshot_has_heap(difference);
    if (has_heap) {
        difference->allocations = excess_u64(after->allocations, before->allocations);
        difference->allocated_bytes = excess_u64(after->allocated_bytes, before->allocated_bytes);
    }
    difference->size = has_heap ? sizeof *difference : SNAPSHOT_FIRST_BYTES;
    return TICKPROF_OK;
}

static void add_seconds(struct text *text, const char *before, uint64_t ns, const char *after)
{
    uint64_t ms = (ns + 500000) / 1000000;
    text_add(text, before);
    text_add_number(text, ms / 1000);
    text_add(text, ms % 1000 < 10 ? ".00" : ms % 1000 < 100 ? ".0" : ".");
    text_add_number(text, ms % 1000);
    text_add_all(text, " s", after, NULL);
}

/* Control characters would reach the terminal. */
static void add_name(struct text *text, const char *name, size_t max_bytes)
{
    for (size_t i = 0; i < max_bytes && name[i]; i++)
        text_add_bytes(text, (uint8_t)name[i] < ' ' || name[i] == 0x7f ? "?" : name + i, 1);
}

int32_t snapshot_print(struct profiler *profiler, const char *label,
                       const struct tickprof_snapshot *snapshot)
{
    struct thread_state *state = NULL;
    int32_t status = threads_enter(profiler, &state);
    if (status != TICKPROF_OK || !label || !snapshot_is_sound(snapshot))
        return status != TICKPROF_OK ? status : TICKPROF_BAD_ARGUMENT;
    struct own_work work = own_work_begin(state);
    struct text text = {0};
    add_name(&text, label, SIZE_MAX);
    add_seconds(&text, "\r\n  ", snapshot->elapsed_ns, " elapsed");
    add_seconds(&text, "\r\n  ", snapshot->thread_user_ns, " user and ");
    add_seconds(&text, "", snapshot->thread_kernel_ns, " kernel time on this thread");
    add_seconds(&text, "\r\n  ", snapshot->process_user_ns, " user and ");
    add_seconds(&text, "", snapshot->process_kernel_ns, " kernel time in the process");
    for (uint32_t i = 0; i < snapshot->phase_count; i++) {
        if (!snapshot->phases[i].cpu_ns)
            continue;
        add_seconds(&text, "\r\n  ", snapshot->phases[i].cpu_ns, " in phase ");
        add_name(&text, snapshot->phases[i].name, TICKPROF_NAME_BYTES);
        add_seconds(&text, " (", snapshot->phases[i].thread_cpu_ns, " on this thread)");
    }
    text_add(&text, "\r\n  ");
    text_add_number(&text, snapshot->calls);
    text_add(&text, " counted calls");
    if (profiler->heap.blocks && snapshot_has_heap(snapshot)) {
        text_add(&text, "\r\n  ");
        text_add_number(&text, snapshot->allocated_bytes);
        text_add(&text, " bytes allocated in ");
        text_add_number(&text, snapshot->allocations);
        text_add(&text, " blocks");
    }
    for (uint32_t i = 0; i < snapshot->counter_count; i++) {
        text_add(&text, "\r\n  ");
        text_add_number(&text, snapshot->counters[i].value);
        text_add(&text, " ");
        add_name(&text, snapshot->counters[i].name, TICKPROF_NAME_BYTES);
    }
    bool failed = text.failed;
    log_line(&text);
    own_work_end(work);
    return failed ? TICKPROF_NO_ROOM : TICKPROF_OK;
}
