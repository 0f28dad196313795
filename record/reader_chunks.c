/* record/reader_chunks.c: lists a recording's records by their type, and checks each by itself. */
#include "record/reader.h"

#include "base/bytes.h"
#include "record/build_id.h"

#include <stddef.h>
#include <string.h>

/* How a field of struct recording holds the records of one type. */
enum storage { SINGLE, LISTED, IN_ARRAYS, BY_ID, BY_SPARSE_ID, BY_MODULE };

struct kind {
    uint32_t type, min_bytes;
    enum storage storage;
    uint32_t field_offset;
    uint32_t string_count; /* that follow its fixed part */
};

#define KIND(type, record, storage, field, string_count)                                      \
    {                                                                                         \
        type, sizeof(struct record), storage, offsetof(struct recording, field), string_count \
    }

/* A record is written after those that it names, so in a live recording the types are read in the
   opposite order. */
static const struct kind kinds[] = {
    KIND(RECORD_IO_TALLY, record_io_tally, LISTED, io_tallies, 0),
    KIND(RECORD_FILE, record_file, LISTED, files, 1),
    KIND(RECORD_IO, record_io, SINGLE, io, 0),
    KIND(RECORD_DECOMMIT, record_decommit, LISTED, decommits, 0),
    KIND(RECORD_COMMIT, record_commit, LISTED, commits, 0),
    KIND(RECORD_MEMORY, record_memory, SINGLE, memory, 0),
    KIND(RECORD_LOCK_INTERVAL, record_lock_interval, LISTED, lock_intervals, 0),
    KIND(RECORD_LOCK_TALLY, record_lock_tally, LISTED, lock_tallies, 0),
    KIND(RECORD_LOCK, record_lock, LISTED, contended_locks, 0),
    KIND(RECORD_LOCKS, record_locks, SINGLE, locks, 0),
    KIND(RECORD_WAIT_SPAN, record_wait, LISTED, wait_spans, 0),
    KIND(RECORD_START, record_start, LISTED, starts, 0),
    KIND(RECORD_WAITS, record_waits, SINGLE, waits, 0),
    KIND(RECORD_HEAP_LEVEL, record_heap_level, LISTED, heap_levels, 0),
    KIND(RECORD_HEAP_FREES, record_heap_frees, LISTED, heap_frees, 0),
    KIND(RECORD_HEAP_TALLY, record_heap_tally, LISTED, heap_tallies, 0),
    KIND(RECORD_HEAP_CELL, record_heap_cell, LISTED, heap_cells, 0),
    KIND(RECORD_HEAP_SITE, record_heap_site, LISTED, heap_sites, 0),
    KIND(RECORD_HEAP, record_heap, SINGLE, heap, 0),
    KIND(RECORD_BACKTRACE_FRAME, record_backtrace_frame, BY_SPARSE_ID, backtrace_frames.records, 0),
    KIND(RECORD_BACKTRACE_THREAD, record_backtrace_thread, BY_SPARSE_ID, backtrace_threads.records,
         0),
    KIND(RECORD_INTERVAL, record_interval, IN_ARRAYS, intervals, 0),
    KIND(RECORD_COUNTER_VALUE, record_counter_value, IN_ARRAYS, counter_values, 0),
    KIND(RECORD_COUNTER, record_counter, BY_ID, counters, 0),
    KIND(RECORD_KERNEL_TALLY, record_kernel_tally, LISTED, kernel_tallies, 0),
    KIND(RECORD_KERNEL, record_kernel, SINGLE, kernel, 0),
    KIND(RECORD_TALLY, record_tally, LISTED, tallies, 0),
    KIND(RECORD_ARC, record_arc, LISTED, arcs, 0),
    KIND(RECORD_FRAME, record_frame, LISTED, frames, 0),
    KIND(RECORD_NAMED_FUNCTION, record_named_function, BY_ID, named_functions, 0),
    KIND(RECORD_IMPORT, record_import, BY_ID, imports, 2),
    KIND(RECORD_PHASE, record_phase, BY_ID, phases, 0),
    KIND(RECORD_THREAD, record_thread, BY_ID, threads, 0),
    KIND(RECORD_BUILD_ID, record_build_id, BY_MODULE, build_ids, 1),
    KIND(RECORD_MODULE, record_module, BY_MODULE, modules, 1),
    KIND(RECORD_PROCESS, record_process, SINGLE, process, 1),
};

static void *field_of(struct recording *recording, const struct kind *kind)
{
    return (uint8_t *)recording + kind->field_offset;
}

static bool has_strings(const uint8_t *record, size_t record_bytes, size_t offset, size_t count)
{
    for (; offset < record_bytes && count > 0; offset++)
        count -= record[offset] == 0;
    return count == 0;
}

struct scan {
    struct recording *recording;
    uint64_t max_id;
};

static enum recording_status append(struct vector *list, const void *record)
{
    return vector_push(list, &record, sizeof record) ? RECORDING_OK : RECORDING_NO_MEMORY;
}

/* Every record that has an id starts with it. */
static enum recording_status put(struct vector *list, const uint8_t *record, uint64_t max_id)
{
    uint32_t id = load_u32(record);
    if (id == 0 || id > max_id || recording_item(list, id))
        return RECORDING_DAMAGED;
    if (id >= list->count && !vector_extend(list, id + 1 - list->count, sizeof record))
        return RECORDING_NO_MEMORY;
    ((const void **)list->items)[id] = record;
    return RECORDING_OK;
}

static bool is_valid(const struct kind *kind, const uint8_t *record, size_t bytes)
{
    if (kind->type == RECORD_NAMED_FUNCTION)
        return named_function_is_valid(record, bytes);
    if (kind->type == RECORD_BUILD_ID)
        bytes = (size_t)min_u64(bytes, sizeof(union build_id_buffer));
    return (kind->type != RECORD_PROCESS || load_u32(record)) &&
           has_strings(record, bytes, kind->min_bytes, kind->string_count);
}

static bool is_in_use(const struct recording *recording, uint32_t type, const void *record)
{
    if (type == RECORD_PROCESS)
        return !recording->process || load_u32(record) > recording->process->id;
    return type != RECORD_WAIT_SPAN ||
           ((const struct record_wait *)record)->outcome != RECORD_WAIT_UNUSED;
}

static enum recording_status take(struct scan *scan, const struct kind *kind, const uint8_t *record,
                                  size_t bytes)
{
    void *field = field_of(scan->recording, kind);
    if (!is_valid(kind, record, bytes))
        return RECORDING_DAMAGED;
    if (!is_in_use(scan->recording, kind->type, record))
        return RECORDING_OK;
    switch (kind->storage) {
    case SINGLE:
        memcpy(field, &record, sizeof record);
        return RECORDING_OK;
    case BY_ID:
        return put(field, record, scan->max_id);
    case BY_SPARSE_ID:
        return put(field, record, 2 * scan->max_id);
    case BY_MODULE:
        return put(field, record, RECORD_MAX_MODULES);
    default:
        return append(field, record);
    }
}

/* An earlier chunk may lack its last frames, if threads were still writing them. */
static enum recording_status skip_to_frame(struct scan *scan, uint32_t number)
{
    static const struct record_frame unwritten;
    struct vector *frames = &scan->recording->frames;
    if (number && (number < frames->count || number > 2 * scan->max_id))
        return RECORDING_DAMAGED;
    enum recording_status status = RECORDING_OK;
    while (frames->count < number && status == RECORDING_OK)
        status = append(frames, &unwritten);
    return status;
}

static enum recording_status scan_chunk(struct scan *scan, const struct kind *kind,
                                        const struct record_chunk *chunk)
{
    const uint8_t *records = (const uint8_t *)(chunk + 1);
    uint32_t count = __atomic_load_n(&chunk->count, __ATOMIC_ACQUIRE);
    if (count == 0)
        return RECORDING_OK;
    if (chunk->record_bytes < kind->min_bytes || chunk->record_bytes % 8 ||
        (uint64_t)count * chunk->record_bytes > chunk->bytes - sizeof *chunk)
        return RECORDING_DAMAGED;
    if (kind->storage == IN_ARRAYS) {
        struct record_array array = {records, count, chunk->record_bytes};
        return vector_push(field_of(scan->recording, kind), &array, sizeof array)
                   ? RECORDING_OK
                   : RECORDING_NO_MEMORY;
    }
    enum recording_status status =
        kind->type == RECORD_FRAME ? skip_to_frame(scan, chunk->first_frame) : RECORDING_OK;
    for (size_t i = 0; i < count && status == RECORDING_OK; i++)
        status = take(scan, kind, records + i * chunk->record_bytes, chunk->record_bytes);
    if (kind->type != RECORD_ARC || status != RECORDING_OK)
        return status;
    struct record_owner owner = chunk->owner;
    struct record_owner *owners = vector_extend(&scan->recording->arc_owners, count, sizeof owner);
    for (size_t i = 0; owners && i < count; i++)
        owners[i] = owner;
    return owners ? RECORDING_OK : RECORDING_NO_MEMORY;
}

const struct record_chunk *record_next_chunk(struct record_span span, size_t *offset,
                                             enum recording_status *status)
{
    span.size -= span.size % RECORD_BLOCK_BYTES; /* a block that was being added */
    while (*offset < span.size) {
        const struct record_chunk *chunk = (const void *)(span.bytes + *offset);
        if (__atomic_load_n(&chunk->type, __ATOMIC_ACQUIRE) == 0) {
            *offset += RECORD_BLOCK_BYTES - *offset % RECORD_BLOCK_BYTES;
            continue;
        }
        if (chunk->bytes < sizeof *chunk || chunk->bytes % RECORD_CHUNK_ALIGN ||
            chunk->bytes > span.size - *offset) {
            *status = RECORDING_DAMAGED;
            return NULL;
        }
        *offset += chunk->bytes;
        return chunk;
    }
    return NULL;
}

static enum recording_status scan_span(struct scan *scan, const struct kind *kind,
                                       struct record_span span, size_t offset)
{
    enum recording_status status = RECORDING_OK;
    for (const struct record_chunk *chunk;
         status == RECORDING_OK && (chunk = record_next_chunk(span, &offset, &status));)
        if (chunk->type == kind->type)
            status = scan_chunk(scan, kind, chunk);
    return status;
}

enum recording_status chunks_list_all(struct recording *recording, const struct record_span *spans,
                                      size_t span_count)
{
    struct scan scan = {recording, 0};
    for (size_t i = 0; i < span_count; i++)
        scan.max_id += spans[i].size / RECORD_CHUNK_ALIGN;
    enum recording_status status = append(&recording->frames, NULL);
    for (const struct kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++)
        for (size_t i = 0; i < span_count && status == RECORDING_OK; i++)
            status = scan_span(&scan, kind, spans[i], i == 0 ? recording->header->header_bytes : 0);
    return status;
}

void chunks_find_process(struct recording *recording, struct record_span span)
{
    for (const struct kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++)
        if (kind->type == RECORD_PROCESS)
            scan_span(&(struct scan){recording, 0}, kind, span, recording->header->header_bytes);
}

void chunks_free_lists(struct recording *recording)
{
    for (const struct kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++)
        if (kind->storage != SINGLE)
            vector_free(field_of(recording, kind));
    vector_free(&recording->arc_owners);
}
