/* record/reader.c: opens a recording and checks it. */
#include "record/reader.h"

#include "base/bytes.h"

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
    *recording = (struct recording){.header = (const void *)spans->bytes};
    enum recording_status status = chunks_list_all(recording, spans, span_count);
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
    chunks_find_process(recording, (struct record_span){bytes, size});
    return true;
}

void recording_close(struct recording *recording)
{
    backtraces_free(recording);
    chunks_free_lists(recording);
    vector_free(&recording->corrections);
    *recording = (struct recording){0};
}

const char *record_import_function(const struct record_import *import)
{
    return import->names + strlen(import->names) + 1;
}
