/* record/amend.c: merges samples that were taken from outside into a recording. */
#include "record/amend.h"

#include "base/bytes.h"
#include "base/memory.h"
#include "base/text.h"

#include <string.h>

enum {
    NOTABLE_CPU_NS = 10000000,
    NOTABLE_WALL_NS = 50000000,
    ROUNDING_NS = 32000000 /* two steps of a coarse clock */
};

static void *extend_in_memory(void *context, uint64_t offset, size_t bytes, bool *kept)
{
    (void)context;
    (void)offset;
    *kept = true;
    return memory_alloc(bytes);
}

static void free_writer(struct record_writer *writer, size_t first_owned_segment)
{
    for (size_t i = first_owned_segment; writer && i < RECORD_MAX_SEGMENTS; i++)
        memory_free(writer->segments[i].bytes, writer->segments[i].size);
    memory_free(writer, sizeof *writer);
}

bool record_samples_open(struct record_samples *samples, uint32_t rate_hz)
{
    samples->writer = memory_alloc(sizeof *samples->writer);
    if (samples->writer &&
        !record_writer_open(samples->writer, (struct record_storage){extend_in_memory, NULL},
                            rate_hz))
        record_samples_free(samples);
    return samples->writer != NULL;
}

void record_samples_free(struct record_samples *samples)
{
    free_writer(samples->writer, 0);
    *samples = (struct record_samples){0};
}

/* A sample with no frame, or in the profiler's own code, leaves its time in the row. */
static bool has_place(const struct record_tally *tally)
{
    return tally->frame && !(tally->flags & RECORD_TALLY_OVERHEAD);
}

static bool has_places(struct record_samples samples)
{
    struct recording recording;
    if (!samples.writer || !samples.writer->header->rounds ||
        record_writer_read(samples.writer, &recording) != RECORDING_OK)
        return false;
    bool found = false;
    for (size_t i = 0; !found && i < recording.tallies.count; i++)
        found = has_place(recording_tally(&recording, i));
    recording_close(&recording);
    return found;
}

bool record_amendment_matters(const struct record_amendment *amendment,
                              const struct record_header *header)
{
    /* A runtime that does not say when it last read the clock has no rows either. */
    return header->last_read_ns &&
           (has_places(amendment->start_up) || has_places(amendment->shut_down) ||
            amendment->clock_ns >= header->last_clock_ns + NOTABLE_CPU_NS ||
            amendment->ended_ns >= header->last_read_ns + NOTABLE_WALL_NS);
}

/* A thread's start-up or shut-down without a stack. */
struct row {
    uint32_t system_id;
    uint32_t number;
    struct record_tally *tally;
    struct record_interval *added_interval;
    struct record_kernel_tally *added_kernel;
    uint64_t cpu_ns, wall_ns; /* that samples have found in it */
};

struct merge {
    struct record_writer *writer;
    struct recording base;
    struct record_stream frames, tallies, intervals, threads, kernel_tallies;
    uint32_t frame_count, tally_count, thread_count, module_count;
    struct vector rows;
    bool has_failed;
};

/* The base's bytes are the amender's own. */
static void *writable(const void *record)
{
    return (void *)(uintptr_t)record;
}

static void *checked(struct merge *merge, void *record)
{
    merge->has_failed |= !record;
    return record;
}

static uint32_t find_thread(struct merge *merge, uint32_t system_id, uint64_t start_ns)
{
    size_t recorded = merge->base.threads.count - merge->base.backtrace_threads.added.count;
    FOR_EACH (const struct row, row, &merge->rows)
        if (row->system_id == system_id)
            return row->tally->thread;
    for (size_t id = recorded; id-- > 1;) {
        const struct record_thread *thread = recording_thread(&merge->base, id);
        if (thread && thread->system_id == system_id)
            return thread->id;
    }
    struct record_thread thread = {++merge->thread_count, system_id, start_ns, 0, ""};
    checked(merge, record_append(merge->writer, &merge->threads, &thread));
    return thread.id;
}

/* Adds the row if there is none. The pointer lasts until the next call; it is NULL on failure. */
static struct row *find_row(struct merge *merge, uint32_t system_id, uint32_t flag,
                            uint64_t start_ns)
{
    FOR_EACH (struct row, row, &merge->rows)
        if (row->system_id == system_id && row->tally->flags == flag)
            return row;
    struct row row = {.system_id = system_id};
    for (size_t i = 0; i < merge->base.tallies.count && !row.tally; i++) {
        const struct record_tally *tally = recording_tally(&merge->base, i);
        if (tally->flags == flag && !tally->frame &&
            recording_thread(&merge->base, tally->thread)->system_id == system_id)
            row = (struct row){.system_id = system_id, (uint32_t)i + 1, writable(tally)};
    }
    if (!row.tally) {
        struct record_tally key = {.thread = find_thread(merge, system_id, start_ns),
                                   .flags = flag};
        row.tally = record_append(merge->writer, &merge->tallies, &key);
        row.number = ++merge->tally_count;
    }
    return checked(merge, row.tally && vector_push(&merge->rows, &row, sizeof row)
                              ? (struct row *)merge->rows.items + merge->rows.count - 1
                              : NULL);
}

static struct record_interval *add_interval(struct merge *merge, struct record_interval interval,
                                            uint32_t tally, uint64_t start_ns)
{
    interval.tally = tally & RECORD_MAX_TALLY;
    record_interval_set_start(&interval, start_ns);
    return checked(merge, record_append(merge->writer, &merge->intervals, &interval));
}

static struct record_kernel_tally *add_kernel_time(struct merge *merge, uint32_t tally, uint64_t ns)
{
    struct record_kernel_tally record = {.tally = tally, .kernel_ns = ns};
    return ns ? checked(merge, record_append(merge->writer, &merge->kernel_tallies, &record))
              : NULL;
}

/* Returns what is left of `ns`. */
static uint64_t take_kernel_time(struct record_kernel_tally *record, uint32_t tally, uint64_t ns)
{
    uint64_t taken_ns = record && record->tally == tally ? min_u64(record->kernel_ns, ns) : 0;
    if (taken_ns)
        record->kernel_ns -= taken_ns;
    return ns - taken_ns;
}

/* Gives a new tally the kernel time of its samples, and takes that out of its thread's row. */
static void move_kernel_time(struct merge *merge, uint32_t tally, const struct row *row,
                             uint64_t ns)
{
    add_kernel_time(merge, tally, ns);
    ns = take_kernel_time(row->added_kernel, row->number, ns);
    for (size_t i = 0; ns && i < merge->base.kernel_tallies.count; i++)
        ns = take_kernel_time(writable(recording_item(&merge->base.kernel_tallies, i)), row->number,
                              ns);
}

static void add_last_moments(struct merge *merge, const struct record_amendment *amendment,
                             uint64_t start_ns)
{
    struct record_header *header = merge->writer->header;
    uint64_t wall_ns = excess_u64(amendment->ended_ns, header->last_read_ns);
    uint64_t cpu_ns = excess_u64(amendment->clock_ns, header->last_clock_ns);
    header->elapsed_ns += wall_ns;
    header->unsampled_ns += wall_ns;
    header->process_cpu_ns += cpu_ns;
    struct row *row = amendment->last_flag ? find_row(merge, amendment->last_thread_id,
                                                      amendment->last_flag, start_ns)
                                           : NULL;
    if (!row)
        return;
    uint64_t kernel_ns = merge->base.kernel
                             ? excess_u64(amendment->kernel_ns, merge->base.kernel->last_kernel_ns)
                             : 0;
    uint64_t whole_ns = max_u64(max_u64(cpu_ns, kernel_ns), 1);
    /* What is more than one thread can have used was that of others, and stays unexplained. */
    cpu_ns = min_u64(cpu_ns, wall_ns + ROUNDING_NS);
    row->tally->cpu_ns += cpu_ns;
    row->added_kernel = add_kernel_time(merge, row->number, scale_u64(cpu_ns, kernel_ns, whole_ns));
    row->tally->wall_ns += wall_ns;
    struct record_interval interval = {.length =
                                           (uint32_t)min_u64(wall_ns / RECORD_STEP_NS, INT32_MAX),
                                       .cpu_us = (uint32_t)min_u64(cpu_ns / 1000, INT32_MAX)};
    row->added_interval = add_interval(merge, interval, row->number, start_ns);
}

static uint32_t add_module(struct merge *merge, const struct recording *from, uint32_t id)
{
    const struct record_module *module = recording_module(from, id);
    const struct record_build_id *build_id = recording_build_id(from, id);
    for (size_t known_id = 1; known_id < merge->base.modules.count; known_id++) {
        struct record_module *known = writable(recording_module(&merge->base, known_id));
        if (!known || known->load_base != module->load_base || !record_module_same(known, module))
            continue;
        if (!known->link_base) {
            known->link_base = module->link_base;
            known->file_bytes = module->file_bytes;
            known->code_hash = module->code_hash;
        }
        return known->id;
    }
    struct record_module *added =
        checked(merge, record_append_alone(merge->writer, RECORD_MODULE, module,
                                           sizeof *module + strlen(module->path) + 1));
    struct record_build_id *added_id =
        build_id ? record_append_alone(merge->writer, RECORD_BUILD_ID, build_id,
                                       sizeof *build_id + strlen(build_id->pdb_name) + 1)
                 : NULL;
    merge->module_count++;
    if (added)
        added->id = merge->module_count;
    if (added_id)
        added_id->module = merge->module_count;
    return merge->module_count;
}

static void add_frames(struct merge *merge, const struct recording *from)
{
    struct vector list = {0};
    uint32_t *modules =
        checked(merge, vector_extend(&list, from->modules.count + 1, sizeof *modules));
    for (uint32_t id = 1; modules && id < from->modules.count; id++)
        modules[id] = add_module(merge, from, id);
    for (size_t id = 1; modules && id < from->frames.count; id++) {
        struct record_frame frame = *recording_frame(from, id);
        frame.caller += frame.caller ? merge->frame_count : 0;
        frame.module = modules[frame.module];
        checked(merge, record_append(merge->writer, &merge->frames, &frame));
    }
    vector_free(&list);
}

static void end_interval_by(struct record_interval *interval, uint64_t end_ns)
{
    uint64_t length = min_u64(
        interval->length, excess_u64(end_ns, record_interval_start_ns(interval)) / RECORD_STEP_NS);
    interval->cpu_us = (uint32_t)scale_u64(interval->cpu_us, length, max_u64(interval->length, 1));
    interval->length = (uint32_t)length;
}

/* What is left of the row is from before the first sample. */
static void end_row_by(struct merge *merge, const struct row *row, uint64_t end_ns)
{
    if (row->added_interval)
        end_interval_by(row->added_interval, end_ns);
    FOR_EACH (const struct record_array, array, &merge->base.intervals) {
        for (size_t i = 0; i < array->count; i++) {
            struct record_interval *interval = writable(record_array_item(array, i));
            if (interval->tally == row->number)
                end_interval_by(interval, end_ns);
        }
    }
}

/* Returns the new tally's number, or 0. */
static uint32_t add_tally(struct merge *merge, const struct recording *from,
                          struct record_tally tally, uint32_t flag, uint64_t shift_ns)
{
    const struct record_thread *thread = recording_thread(from, tally.thread);
    if (!has_place(&tally) || !thread->system_id)
        return 0;
    struct row *row = find_row(merge, thread->system_id, flag, shift_ns);
    if (!row)
        return 0;
    row->cpu_ns += tally.cpu_ns;
    row->wall_ns += tally.wall_ns;
    tally.thread = row->tally->thread;
    tally.frame += merge->frame_count;
    tally.flags |= flag;
    checked(merge, record_append(merge->writer, &merge->tallies, &tally));
    return ++merge->tally_count;
}

/* With `may_exceed`, the samples may have seen time that the recording has not. */
static void reduce_rows(struct merge *merge, uint32_t flag, uint64_t shift_ns, bool may_exceed)
{
    FOR_EACH (const struct row, row, &merge->rows) {
        struct record_tally *tally = row->tally;
        if (tally->flags != flag || !row->wall_ns)
            continue;
        if (may_exceed)
            merge->writer->header->process_cpu_ns += excess_u64(row->cpu_ns, tally->cpu_ns);
        tally->cpu_ns = excess_u64(tally->cpu_ns, row->cpu_ns);
        tally->wall_ns = excess_u64(tally->wall_ns, row->wall_ns);
        end_row_by(merge, row, shift_ns);
    }
}

/* `shift_ns` is where the samples' moment 0 lies on the recording's time axis. */
static void add_samples(struct merge *merge, struct record_samples samples, uint32_t flag,
                        uint64_t shift_ns, bool may_exceed)
{
    struct record_header *header = merge->writer->header;
    struct recording from;
    struct vector list = {0};
    if (!has_places(samples) || record_writer_read(samples.writer, &from) != RECORDING_OK)
        return;
    add_frames(merge, &from);
    uint32_t *numbers =
        checked(merge, vector_extend(&list, from.tallies.count + 1, sizeof *numbers));
    for (size_t i = 0; numbers && i < from.tallies.count; i++)
        numbers[i + 1] = add_tally(merge, &from, *recording_tally(&from, i), flag, shift_ns);
    FOR_EACH (const struct record_array, array, &from.intervals) {
        for (size_t i = 0; numbers && i < array->count; i++) {
            const struct record_interval *interval = record_array_item(array, i);
            if (numbers[interval->tally])
                add_interval(merge, *interval, numbers[interval->tally],
                             shift_ns + record_interval_start_ns(interval));
        }
    }
    for (size_t i = 0; numbers && i < from.kernel_tallies.count; i++) {
        const struct record_kernel_tally *kernel = recording_item(&from.kernel_tallies, i);
        uint32_t thread = recording_tally(&from, kernel->tally - 1)->thread;
        const struct row *row =
            numbers[kernel->tally]
                ? find_row(merge, recording_thread(&from, thread)->system_id, flag, shift_ns)
                : NULL;
        if (row)
            move_kernel_time(merge, numbers[kernel->tally], row, kernel->kernel_ns);
    }
    reduce_rows(merge, flag, shift_ns, may_exceed);
    merge->frame_count += (uint32_t)from.frames.count - 1;
    header->rounds += from.header->rounds;
    if (header->top_rate_hz && from.header->rounds > RECORD_TRIAL_ROUNDS) {
        header->rate_hz = (uint32_t)min_u64(header->rate_hz, from.header->rate_hz);
        header->top_rate_hz = (uint32_t)max_u64(header->top_rate_hz, from.header->top_rate_hz);
    }
    header->unsampled_ns = excess_u64(header->unsampled_ns, from.header->elapsed_ns);
    vector_free(&list);
    recording_close(&from);
}

static void add_all(struct merge *merge, const struct record_amendment *amendment)
{
    const struct record_header *header = merge->writer->header;
    uint64_t reset_ns = merge->base.process ? merge->base.process->reset_ns : 0;
    uint64_t end_ns = reset_ns + header->elapsed_ns;
    add_last_moments(merge, amendment, end_ns);
    if (!reset_ns)
        add_samples(merge, amendment->start_up, RECORD_TALLY_START_UP,
                    excess_u64(amendment->start_up.started_ns, amendment->created_ns),
                    amendment->last_flag == RECORD_TALLY_START_UP);
    if (amendment->last_flag == RECORD_TALLY_SHUT_DOWN)
        add_samples(merge, amendment->shut_down, RECORD_TALLY_SHUT_DOWN,
                    excess_u64(end_ns + amendment->shut_down.started_ns, header->last_read_ns),
                    true);
}

static uint32_t highest_id(size_t list_count)
{
    return (uint32_t)excess_u64(list_count, 1);
}

bool record_amend(struct vector *bytes, const struct record_amendment *amendment)
{
    struct merge merge = {
        .writer = memory_alloc(sizeof *merge.writer),
        .frames = {RECORD_FRAME, sizeof(struct record_frame), NULL},
        .tallies = {RECORD_TALLY, sizeof(struct record_tally), NULL},
        .intervals = {RECORD_INTERVAL, sizeof(struct record_interval), NULL},
        .kernel_tallies = {RECORD_KERNEL_TALLY, sizeof(struct record_kernel_tally), NULL},
        .threads = {RECORD_THREAD, sizeof(struct record_thread), NULL}};
    struct recording *base = &merge.base;
    struct vector amended = {0};
    bool done = merge.writer && recording_open(base, bytes->items, bytes->count) == RECORDING_OK;
    if (done) {
        record_writer_resume(merge.writer, (struct record_storage){extend_in_memory, NULL},
                             bytes->items, bytes->count);
        merge.frame_count = highest_id(base->frames.count - base->backtrace_frames.added.count);
        merge.tally_count = (uint32_t)base->tallies.count;
        merge.thread_count = highest_id(base->threads.count);
        merge.module_count = highest_id(base->modules.count);
        add_all(&merge, amendment);
        done = !merge.has_failed && record_writer_copy(merge.writer, &amended);
        if (done) /* a copy calls itself finished */
            ((struct record_header *)amended.items)->flags = merge.writer->header->flags;
        recording_close(base);
    }
    vector_free(&merge.rows);
    free_writer(merge.writer, 1);
    vector_free(bytes);
    *bytes = amended;
    return done;
}
