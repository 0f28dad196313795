/* record/reader.c: opens a recording and checks it. */
#include "record/reader.h"

#include "base/bytes.h"
#include "base/text.h"
#include "record/build_id.h"

#include <string.h>

enum { SECTOR_BYTES = 512 };

static enum recording_status check_header(const void *bytes, size_t size)
{
    const struct record_header *header = bytes;
    /* The first block is written as zeros. A full disk may cut it, and a kill may come before the
       header does. */
    if (size == 0 || (size <= RECORD_BLOCK_BYTES && size % SECTOR_BYTES == 0 && !load_u64(bytes)))
        return RECORDING_EMPTY;
    if (memcmp(bytes, RECORD_MAGIC, (size_t)min_u64(size, sizeof header->magic)) != 0)
        return RECORDING_FOREIGN;
    if (size < sizeof *header)
        return RECORDING_CUT;
    uint64_t stated = (uint64_t)header->block_count * RECORD_BLOCK_BYTES;
    if (header->version > RECORD_VERSION)
        return RECORDING_NEWER;
    if (header->version == 0 || stated == 0 || header->header_bytes < sizeof *header ||
        header->header_bytes % RECORD_CHUNK_ALIGN || header->header_bytes > RECORD_BLOCK_BYTES ||
        header->rate_hz == 0 || header->rate_hz > RECORD_MAX_RATE_HZ)
        return RECORDING_DAMAGED;
    if (size > RECORD_MAX_BYTES)
        return RECORDING_TOO_LARGE;
    if (header->flags & RECORD_INCOMPLETE)
        return RECORDING_INCOMPLETE;
    return size < stated ? RECORDING_CUT : RECORDING_OK;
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

static enum recording_status take(struct scan *scan, uint32_t type, const uint8_t *record,
                                  size_t bytes)
{
    struct recording *recording = scan->recording;
    switch (type) {
    case RECORD_MODULE:
        if (!has_strings(record, bytes, sizeof(struct record_module), 1))
            return RECORDING_DAMAGED;
        return put(&recording->modules, record, RECORD_MAX_MODULES);
    case RECORD_BUILD_ID:
        bytes = (size_t)min_u64(bytes, sizeof(union build_id_buffer));
        if (!has_strings(record, bytes, sizeof(struct record_build_id), 1))
            return RECORDING_DAMAGED;
        return put(&recording->build_ids, record, RECORD_MAX_MODULES);
    case RECORD_PROCESS:
        if (!load_u32(record) || !has_strings(record, bytes, sizeof(struct record_process), 1))
            return RECORDING_DAMAGED;
        if (!recording->process || load_u32(record) > recording->process->id)
            recording->process = (const void *)record;
        return RECORDING_OK;
    case RECORD_IMPORT:
        if (!has_strings(record, bytes, sizeof(struct record_import), 2))
            return RECORDING_DAMAGED;
        return put(&recording->imports, record, scan->max_id);
    case RECORD_NAMED_FUNCTION:
        if (!named_function_is_valid(record, bytes))
            return RECORDING_DAMAGED;
        return put(&recording->named_functions, record, scan->max_id);
    case RECORD_THREAD:
        return put(&recording->threads, record, scan->max_id);
    case RECORD_PHASE:
        return put(&recording->phases, record, scan->max_id);
    case RECORD_COUNTER:
        return put(&recording->counters, record, scan->max_id);
    case RECORD_BACKTRACE_FRAME:
        return put(&recording->backtrace_frames.records, record, 2 * scan->max_id);
    case RECORD_BACKTRACE_THREAD:
        return put(&recording->backtrace_threads.records, record, 2 * scan->max_id);
    case RECORD_HEAP:
        recording->heap = (const void *)record;
        return RECORDING_OK;
    case RECORD_HEAP_SITE:
        return append(&recording->heap_sites, record);
    case RECORD_HEAP_TALLY:
        return append(&recording->heap_tallies, record);
    case RECORD_HEAP_LEVEL:
        return append(&recording->heap_levels, record);
    case RECORD_HEAP_CELL:
        return append(&recording->heap_cells, record);
    case RECORD_HEAP_FREES:
        return append(&recording->heap_frees, record);
    case RECORD_LOCKS:
        recording->locks = (const void *)record;
        return RECORDING_OK;
    case RECORD_LOCK:
        return append(&recording->contended_locks, record);
    case RECORD_LOCK_INTERVAL:
        return append(&recording->lock_intervals, record);
    case RECORD_LOCK_TALLY:
        return append(&recording->lock_tallies, record);
    case RECORD_IO:
        recording->io = (const void *)record;
        return RECORDING_OK;
    case RECORD_FILE:
        if (!has_strings(record, bytes, sizeof(struct record_file), 1))
            return RECORDING_DAMAGED;
        return append(&recording->files, record);
    case RECORD_MEMORY:
        recording->memory = (const void *)record;
        return RECORDING_OK;
    case RECORD_COMMIT:
        return append(&recording->commits, record);
    case RECORD_DECOMMIT:
        return append(&recording->decommits, record);
    case RECORD_IO_TALLY:
        return append(&recording->io_tallies, record);
    case RECORD_WAITS:
        recording->waits = (const void *)record;
        return RECORDING_OK;
    case RECORD_WAIT_SPAN:
        return ((const struct record_wait *)(const void *)record)->outcome == RECORD_WAIT_UNUSED
                   ? RECORDING_OK
                   : append(&recording->wait_spans, record);
    case RECORD_START:
        return append(&recording->starts, record);
    case RECORD_KERNEL:
        recording->kernel = (const void *)record;
        return RECORDING_OK;
    case RECORD_KERNEL_TALLY:
        return append(&recording->kernel_tallies, record);
    case RECORD_FRAME:
        return append(&recording->frames, record);
    case RECORD_TALLY:
        return append(&recording->tallies, record);
    default:
        return append(&recording->arcs, record);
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

static enum recording_status scan_chunk(struct scan *scan, const struct record_chunk *chunk)
{
    static const uint32_t min_bytes[] = {
        [RECORD_MODULE] = sizeof(struct record_module),
        [RECORD_BUILD_ID] = sizeof(struct record_build_id),
        [RECORD_PROCESS] = sizeof(struct record_process),
        [RECORD_THREAD] = sizeof(struct record_thread),
        [RECORD_FRAME] = sizeof(struct record_frame),
        [RECORD_TALLY] = sizeof(struct record_tally),
        [RECORD_KERNEL] = sizeof(struct record_kernel),
        [RECORD_KERNEL_TALLY] = sizeof(struct record_kernel_tally),
        [RECORD_ARC] = sizeof(struct record_arc),
        [RECORD_IMPORT] = sizeof(struct record_import),
        [RECORD_NAMED_FUNCTION] = sizeof(struct record_named_function),
        [RECORD_INTERVAL] = sizeof(struct record_interval),
        [RECORD_COUNTER] = sizeof(struct record_counter),
        [RECORD_COUNTER_VALUE] = sizeof(struct record_counter_value),
        [RECORD_PHASE] = sizeof(struct record_phase),
        [RECORD_BACKTRACE_FRAME] = sizeof(struct record_backtrace_frame),
        [RECORD_BACKTRACE_THREAD] = sizeof(struct record_backtrace_thread),
        [RECORD_HEAP] = sizeof(struct record_heap),
        [RECORD_HEAP_SITE] = sizeof(struct record_heap_site),
        [RECORD_HEAP_TALLY] = sizeof(struct record_heap_tally),
        [RECORD_HEAP_LEVEL] = sizeof(struct record_heap_level),
        [RECORD_HEAP_CELL] = sizeof(struct record_heap_cell),
        [RECORD_HEAP_FREES] = sizeof(struct record_heap_frees),
        [RECORD_IO] = sizeof(struct record_io),
        [RECORD_FILE] = sizeof(struct record_file),
        [RECORD_IO_TALLY] = sizeof(struct record_io_tally),
        [RECORD_MEMORY] = sizeof(struct record_memory),
        [RECORD_COMMIT] = sizeof(struct record_commit),
        [RECORD_DECOMMIT] = sizeof(struct record_decommit),
        [RECORD_WAITS] = sizeof(struct record_waits),
        [RECORD_WAIT_SPAN] = sizeof(struct record_wait),
        [RECORD_START] = sizeof(struct record_start),
        [RECORD_LOCK_INTERVAL] = sizeof(struct record_lock_interval),
        [RECORD_LOCKS] = sizeof(struct record_locks),
        [RECORD_LOCK] = sizeof(struct record_lock),
        [RECORD_LOCK_TALLY] = sizeof(struct record_lock_tally)};
    uint32_t count = __atomic_load_n(&chunk->count, __ATOMIC_ACQUIRE);
    if (count == 0)
        return RECORDING_OK;
    if (chunk->record_bytes < min_bytes[chunk->type] || chunk->record_bytes % 8 ||
        (uint64_t)count * chunk->record_bytes > chunk->bytes - sizeof *chunk)
        return RECORDING_DAMAGED;
    if (chunk->type == RECORD_INTERVAL || chunk->type == RECORD_COUNTER_VALUE) {
        struct record_array array = {(const uint8_t *)(chunk + 1), count, chunk->record_bytes};
        struct vector *list = chunk->type == RECORD_INTERVAL ? &scan->recording->intervals
                                                             : &scan->recording->counter_values;
        return vector_push(list, &array, sizeof array) ? RECORDING_OK : RECORDING_NO_MEMORY;
    }
    enum recording_status status =
        chunk->type == RECORD_FRAME ? skip_to_frame(scan, chunk->first_frame) : RECORDING_OK;
    for (size_t i = 0; i < count && status == RECORDING_OK; i++)
        status = take(scan, chunk->type, (const uint8_t *)(chunk + 1) + i * chunk->record_bytes,
                      chunk->record_bytes);
    if (chunk->type != RECORD_ARC || status != RECORDING_OK)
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

static enum recording_status scan_span(struct scan *scan, struct record_span span, size_t offset,
                                       uint32_t type)
{
    enum recording_status status = RECORDING_OK;
    for (const struct record_chunk *chunk;
         status == RECORDING_OK && (chunk = record_next_chunk(span, &offset, &status));)
        if (chunk->type == type)
            status = scan_chunk(scan, chunk);
    return status;
}

static bool place_is_valid(const struct recording *recording, uint32_t module_id, uint64_t address)
{
    const struct record_module *module = recording_module(recording, module_id);
    return module ? address - module->load_base < module->image_bytes : module_id == 0;
}

static bool id_is_valid(const struct vector *list, uint32_t id)
{
    return id == 0 || recording_item(list, id);
}

static bool references_are_valid(const struct recording *recording)
{
    bool valid = true;
    for (size_t id = 1; id < recording->build_ids.count; id++)
        valid &= !recording_build_id(recording, id) || recording_module(recording, id);
    for (size_t id = 1; id < recording->frames.count; id++) {
        const struct record_frame *frame = recording_frame(recording, id);
        valid &= frame->caller < id && place_is_valid(recording, frame->module, frame->address);
    }
    for (size_t id = 1; id < recording->phases.count; id++) {
        const struct record_phase *phase = recording_phase(recording, id);
        valid &= !phase || (phase->parent < id && id_is_valid(&recording->phases, phase->parent));
    }
    for (size_t id = 1; id < recording->imports.count; id++) {
        const struct record_import *import = recording_import(recording, id);
        valid &=
            !import || place_is_valid(recording, import->target_module, import->target_address);
    }
    for (size_t i = 0; i < recording->tallies.count; i++) {
        const struct record_tally *tally = recording_tally(recording, i);
        valid &= recording_thread(recording, tally->thread) &&
                 id_is_valid(&recording->frames, tally->frame) &&
                 id_is_valid(&recording->phases, tally->phase);
    }
    for (size_t i = 0; i < recording->arcs.count; i++) {
        const struct record_arc *arc = recording_arc(recording, i);
        valid &= place_is_valid(recording, arc->from_module, arc->from_address - 1) &&
                 place_is_valid(recording, arc->to_module, arc->to_address) &&
                 id_is_valid(&recording->imports, arc->import);
    }
    return valid;
}

/* Whether the time and the calls can be added up, even over many recordings, without overflow. */
static bool totals_are_valid(const struct recording *recording)
{
    const uint64_t most = UINT64_C(1) << 60;
    uint64_t samples = 0;
    uint64_t cpu_ns = 0;
    uint64_t wall_ns = 0;
    uint64_t calls = 0;
    for (size_t i = 0; i < recording->tallies.count && (samples | cpu_ns | wall_ns) < most; i++) {
        const struct record_tally *tally = recording_tally(recording, i);
        samples += min_u64(tally->samples, most);
        cpu_ns += min_u64(tally->cpu_ns, most);
        wall_ns += min_u64(tally->wall_ns, most);
    }
    for (size_t i = 0; i < recording->arcs.count && calls < most; i++)
        calls += min_u64(recording_arc(recording, i)->count, most);
    return (samples | cpu_ns | wall_ns | calls) < most;
}

enum recording_status recording_open(struct recording *recording, const void *bytes, size_t size)
{
    *recording = (struct recording){0};
    enum recording_status status = check_header(bytes, size);
    if (status != RECORDING_OK)
        return status;
    return recording_open_spans(recording, &(struct record_span){bytes, size}, 1);
}

enum recording_status recording_open_spans(struct recording *recording,
                                           const struct record_span *spans, size_t span_count)
{
    /* A record is written after those that it names, so in a live recording the types are listed
       in the opposite order. */
    static const uint32_t types[] = {RECORD_IO_TALLY,
                                     RECORD_FILE,
                                     RECORD_IO,
                                     RECORD_DECOMMIT,
                                     RECORD_COMMIT,
                                     RECORD_MEMORY,
                                     RECORD_LOCK_INTERVAL,
                                     RECORD_LOCK_TALLY,
                                     RECORD_LOCK,
                                     RECORD_LOCKS,
                                     RECORD_WAIT_SPAN,
                                     RECORD_START,
                                     RECORD_WAITS,
                                     RECORD_HEAP_LEVEL,
                                     RECORD_HEAP_FREES,
                                     RECORD_HEAP_TALLY,
                                     RECORD_HEAP_CELL,
                                     RECORD_HEAP_SITE,
                                     RECORD_HEAP,
                                     RECORD_BACKTRACE_FRAME,
                                     RECORD_BACKTRACE_THREAD,
                                     RECORD_INTERVAL,
                                     RECORD_COUNTER_VALUE,
                                     RECORD_COUNTER,
                                     RECORD_KERNEL_TALLY,
                                     RECORD_KERNEL,
                                     RECORD_TALLY,
                                     RECORD_ARC,
                                     RECORD_FRAME,
                                     RECORD_NAMED_FUNCTION,
                                     RECORD_IMPORT,
                                     RECORD_PHASE,
                                     RECORD_THREAD,
                                     RECORD_BUILD_ID,
                                     RECORD_MODULE,
                                     RECORD_PROCESS};
    const struct record_header *header = (const void *)spans->bytes;
    struct scan scan = {recording, 0};
    for (size_t i = 0; i < span_count; i++)
        scan.max_id += spans[i].size / RECORD_CHUNK_ALIGN;
    *recording = (struct recording){.header = header};
    enum recording_status status = append(&recording->frames, NULL);
    for (size_t t = 0; t < COUNT_OF(types); t++)
        for (size_t i = 0; i < span_count && status == RECORDING_OK; i++)
            status = scan_span(&scan, spans[i], i == 0 ? header->header_bytes : 0, types[t]);
    if (status == RECORDING_OK)
        status = backtraces_merge(recording);
    if (status == RECORDING_OK &&
        !(references_are_valid(recording) && totals_are_valid(recording) &&
          backtraces_users_are_valid(recording) && waits_are_valid(recording) &&
          io_is_valid(recording) && commits_are_valid(recording)))
        status = RECORDING_DAMAGED;
    if (status == RECORDING_OK && !counting_cost_take_out(recording))
        status = RECORDING_NO_MEMORY;
    if (status != RECORDING_OK)
        recording_close(recording);
    return status;
}

bool recording_peek(struct recording *recording, const void *bytes, size_t size)
{
    enum recording_status status = check_header(bytes, size);
    *recording = (struct recording){.header = bytes};
    if (size < sizeof *recording->header ||
        (status != RECORDING_OK && status != RECORDING_CUT && status != RECORDING_INCOMPLETE))
        return false;
    scan_span(&(struct scan){recording, 0}, (struct record_span){bytes, size},
              recording->header->header_bytes, RECORD_PROCESS);
    return true;
}

void recording_close(struct recording *recording)
{
    struct vector *lists[] = {&recording->intervals,      &recording->counter_values,
                              &recording->counters,       &recording->modules,
                              &recording->threads,        &recording->frames,
                              &recording->imports,        &recording->phases,
                              &recording->tallies,        &recording->arcs,
                              &recording->build_ids,      &recording->heap_sites,
                              &recording->heap_tallies,   &recording->heap_levels,
                              &recording->arc_owners,     &recording->contended_locks,
                              &recording->lock_tallies,   &recording->heap_cells,
                              &recording->heap_frees,     &recording->lock_intervals,
                              &recording->corrections,    &recording->kernel_tallies,
                              &recording->wait_spans,     &recording->starts,
                              &recording->commits,        &recording->decommits,
                              &recording->files,          &recording->io_tallies,
                              &recording->named_functions};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        vector_free(lists[i]);
    recording->kernel = NULL;
    backtraces_free(recording);
    recording->io = NULL;
    recording->waits = NULL;
    recording->memory = NULL;
    recording->heap = NULL;
    recording->locks = NULL;
    recording->header = NULL;
    recording->process = NULL;
}

const struct record_module *recording_main_module(const struct recording *recording)
{
    for (size_t id = 1; id < recording->modules.count; id++) {
        const struct record_module *module = recording_module(recording, id);
        if (module && module->flags & RECORD_MODULE_MAIN)
            return module;
    }
    return NULL;
}

const char *record_module_name(const struct record_module *module)
{
    return text_file_name(module->path);
}

bool record_module_same(const struct record_module *a, const struct record_module *b)
{
    return a->time_stamp == b->time_stamp && a->checksum == b->checksum &&
           a->image_bytes == b->image_bytes &&
           (!a->code_hash || !b->code_hash || a->code_hash == b->code_hash) &&
           text_same_caseless(record_module_name(a), record_module_name(b));
}

uint64_t record_name_hash(const char *name)
{
    uint64_t hash = 1;
    for (; *name; name++)
        hash = hash_mix(hash, (uint8_t)(*name >= 'A' && *name <= 'Z' ? *name - 'A' + 'a' : *name));
    return hash;
}

uint32_t record_path_hash(const char *path)
{
    return (uint32_t)record_name_hash(text_file_name(path)) | 1;
}

static bool is_same_build(const void *item, const void *key)
{
    return record_module_same(item, key);
}

uint32_t record_module_intern(struct table *builds, const struct record_module *module,
                              uint32_t value)
{
    uint64_t hash = hash_mix(record_name_hash(record_module_name(module)), module->image_bytes);
    hash = hash_mix(hash, (uint64_t)module->time_stamp << 32 | module->checksum);
    const struct table_slot *slot = table_find(builds, hash, is_same_build, module);
    if (slot)
        return slot->value;
    /* A table never writes to its items. */
    union {
        const struct record_module *module;
        void *item;
    } key = {module};
    return table_add(builds, hash, key.item, value) ? value : 0;
}

const char *record_import_function(const struct record_import *import)
{
    return import->names + strlen(import->names) + 1;
}
