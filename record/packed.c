/* record/packed.c: finds a recording's packed data, and checks it. */
#include "record/packed.h"

#include "base/bytes.h"
#include "base/search.h"

/* What the work of a report may grow to, for its size, before a recording counts as damaged. */
enum { MAX_NAME_REPEATS = 64, MAX_MEAN_LEVELS = 64, FREE_LEVELS = 1 << 18 };

static bool tables_fit(const struct packed_names *names)
{
    static const uint32_t min_bytes[] = {
        [PACKED_STRINGS] = sizeof(uint32_t),
        [PACKED_FUNCTIONS] = offsetof(struct packed_function, aliases),
        [PACKED_LEVELS] = sizeof(struct packed_level),
        [PACKED_ADDRESSES] = offsetof(struct packed_address, callee),
        [PACKED_EXTENTS] = sizeof(struct packed_extent),
        [PACKED_GPROF_SYMBOLS] = sizeof(struct packed_gprof_symbol),
        [PACKED_TEXT] = 1,
        [PACKED_CHECKS] = sizeof(struct packed_check)};
    for (enum packed_table i = 0; i < PACKED_TABLE_COUNT; i++) {
        uint64_t item_bytes = names->tables[i].item_bytes;
        if (i == PACKED_CHECKS && !names->tables[i].count)
            continue;
        if ((i == PACKED_TEXT ? item_bytes != 1 : item_bytes < min_bytes[i] || item_bytes % 4) ||
            names->tables[i].offset % 4 || names->tables[i].offset < sizeof *names ||
            names->tables[i].offset + item_bytes * names->tables[i].count > names->bytes)
            return false;
    }
    return true;
}

/* A string's item is where it ends in the text, and so where the next starts. */
static uint32_t string_end(const struct packed_names *names, uint32_t number)
{
    return number ? load_u32(packed_item(names, PACKED_STRINGS, number)) : 0;
}

static uint32_t string_bytes(const struct packed_names *names, uint32_t number)
{
    return number ? string_end(names, number) - string_end(names, number - 1) : 0;
}

const char *packed_string(const struct packed_names *names, uint32_t number)
{
    return number ? packed_item(names, PACKED_TEXT, string_end(names, number - 1) + 1) : NULL;
}

static bool strings_are_valid(const struct packed_names *names)
{
    for (uint32_t i = 1; i <= packed_count(names, PACKED_STRINGS); i++) {
        uint32_t end = string_end(names, i);
        if (end <= string_end(names, i - 1) || end > packed_count(names, PACKED_TEXT) ||
            *(const char *)packed_item(names, PACKED_TEXT, end))
            return false;
    }
    return true;
}

static bool is_item(const struct packed_names *names, enum packed_table table, uint32_t number)
{
    return number && number <= packed_count(names, table);
}

static bool is_short_string(const struct packed_names *names, uint32_t number)
{
    return number <= packed_count(names, PACKED_STRINGS) &&
           string_bytes(names, number) <= PACKED_MAX_PATH_BYTES;
}

static bool functions_are_valid(const struct packed_names *names)
{
    uint64_t name_bytes = 0;
    for (uint32_t i = 1; i <= packed_count(names, PACKED_FUNCTIONS); i++) {
        const struct packed_function *function = packed_item(names, PACKED_FUNCTIONS, i);
        uint32_t aliases = packed_aliases(names, function);
        if (max_u64(function->name, aliases) > packed_count(names, PACKED_STRINGS) ||
            !is_short_string(names, function->file))
            return false;
        name_bytes += (uint64_t)string_bytes(names, function->name) + string_bytes(names, aliases);
    }
    return name_bytes <= (uint64_t)MAX_NAME_REPEATS * names->bytes;
}

/* Fills in each level's depth, by number. */
static bool levels_are_valid(const struct packed_names *names, uint16_t *depths)
{
    for (uint32_t i = 1; i <= packed_count(names, PACKED_LEVELS); i++) {
        const struct packed_level *level = packed_item(names, PACKED_LEVELS, i);
        if (level->outer >= i || depths[level->outer] == PACKED_MAX_LEVELS ||
            !is_item(names, PACKED_FUNCTIONS, level->function) ||
            !is_short_string(names, level->file))
            return false;
        depths[i] = (uint16_t)(depths[level->outer] + 1);
    }
    return true;
}

static bool is_in_order(const struct packed_names *names, enum packed_table table)
{
    for (uint32_t i = 1; i < packed_count(names, table); i++)
        if (load_u32(packed_item(names, table, i)) >= load_u32(packed_item(names, table, i + 1)))
            return false;
    return true;
}

static bool places_are_valid(const struct packed_names *names)
{
    bool valid = is_in_order(names, PACKED_ADDRESSES) && is_in_order(names, PACKED_EXTENTS) &&
                 is_in_order(names, PACKED_GPROF_SYMBOLS);
    for (uint32_t i = 1; i <= packed_count(names, PACKED_ADDRESSES); i++) {
        const struct packed_address *address = packed_item(names, PACKED_ADDRESSES, i);
        valid &= is_item(names, PACKED_LEVELS, address->level) &&
                 is_short_string(names, address->file) &&
                 packed_callee(names, address) <= packed_count(names, PACKED_STRINGS);
    }
    for (uint32_t i = 1; i <= packed_count(names, PACKED_EXTENTS); i++) {
        const struct packed_extent *extent = packed_item(names, PACKED_EXTENTS, i);
        valid &= is_item(names, PACKED_FUNCTIONS, extent->function) &&
                 extent->bytes <= UINT32_MAX - extent->rva;
    }
    for (uint32_t i = 1; i <= packed_count(names, PACKED_CHECKS); i++) {
        const struct packed_check *check = packed_item(names, PACKED_CHECKS, i);
        valid &= is_short_string(names, check->file) && is_short_string(names, check->name);
    }
    return valid;
}

/* `depths` starts empty, and gets that of each level. */
static enum recording_status check_names(const struct packed_names *names, size_t size,
                                         struct vector *depths)
{
    if (size < sizeof *names || names->bytes > size || names->bytes % 8 || !tables_fit(names) ||
        !strings_are_valid(names) || !names->path || !is_short_string(names, names->path) ||
        !is_short_string(names, names->advice) || !is_short_string(names, names->warnings) ||
        !functions_are_valid(names) || !places_are_valid(names))
        return RECORDING_DAMAGED;
    if (!vector_extend(depths, packed_count(names, PACKED_LEVELS) + 1, sizeof(uint16_t)))
        return RECORDING_NO_MEMORY;
    return levels_are_valid(names, depths->items) ? RECORDING_OK : RECORDING_DAMAGED;
}

bool packed_names_are_valid(const struct packed_names *names, size_t size)
{
    struct vector depths = {0};
    enum recording_status status = check_names(names, size, &depths);
    vector_free(&depths);
    return status == RECORDING_OK;
}

static const struct packed_address *address_of(const struct packed_names *names, size_t position)
{
    return packed_item(names, PACKED_ADDRESSES, (uint32_t)position + 1);
}

const struct packed_address *packed_address_at(const struct packed_names *names, uint32_t rva)
{
    size_t count =
        COUNT_WHILE(i, packed_count(names, PACKED_ADDRESSES), address_of(names, i)->rva <= rva);
    return count && address_of(names, count - 1)->rva == rva ? address_of(names, count - 1) : NULL;
}

struct scan {
    struct packed_data *packed;
    const struct recording *recording;
    uint16_t deepest; /* of all inlined chains */
};

static enum recording_status take_names(struct scan *scan, const struct packed_names *names,
                                        size_t size)
{
    struct vector *list = &scan->packed->names;
    struct vector depths = {0};
    enum recording_status status = check_names(names, size, &depths);
    FOR_EACH (const uint16_t, depth, &depths)
        scan->deepest = (uint16_t)max_u64(scan->deepest, *depth);
    vector_free(&depths);
    if (status != RECORDING_OK)
        return status;
    if (!recording_module(scan->recording, names->module) || recording_item(list, names->module))
        return RECORDING_DAMAGED;
    if (!list->count && !vector_extend(list, scan->recording->modules.count, sizeof(void *)))
        return RECORDING_NO_MEMORY;
    ((const void **)list->items)[names->module] = names;
    return RECORDING_OK;
}

static bool source_is_valid(const struct packed_source *source, size_t size)
{
    return size >= sizeof *source && source->path_bytes &&
           source->path_bytes <= PACKED_MAX_PATH_BYTES &&
           source->text_bytes <= PACKED_MAX_SOURCE_BYTES &&
           source->found_bytes <= PACKED_MAX_PATH_BYTES &&
           sizeof *source + source->path_bytes + source->text_bytes + source->found_bytes <= size &&
           !source->path[source->path_bytes - 1];
}

static bool hash_is_valid(const struct packed_source_hash *hash, size_t size)
{
    return size >= sizeof *hash && hash->path_bytes && hash->path_bytes <= PACKED_MAX_PATH_BYTES &&
           sizeof *hash + hash->path_bytes <= size && !hash->path[hash->path_bytes - 1];
}

static bool code_is_valid(const struct recording *recording, const struct packed_code *code,
                          size_t size)
{
    const struct record_module *module =
        size >= sizeof *code ? recording_module(recording, code->module) : NULL;
    return module && code->bytes <= size - sizeof *code &&
           (uint64_t)code->rva + code->bytes <= module->image_bytes;
}

static enum recording_status take(struct scan *scan, const struct record_chunk *chunk)
{
    const void *record = chunk + 1;
    size_t size = chunk->record_bytes;
    if (chunk->count != 1 || size > chunk->bytes - sizeof *chunk)
        return RECORDING_DAMAGED;
    if (chunk->type == RECORD_PACKED_NAMES)
        return take_names(scan, record, size);
    struct vector *list = NULL;
    if (chunk->type == RECORD_PACKED_SOURCE && source_is_valid(record, size))
        list = &scan->packed->sources;
    if (chunk->type == RECORD_PACKED_SOURCE_HASH && hash_is_valid(record, size))
        list = &scan->packed->source_hashes;
    if (chunk->type == RECORD_PACKED_CODE && code_is_valid(scan->recording, record, size))
        list = &scan->packed->code;
    if (chunk->type == RECORD_PACKED_CODE_NAMES && packed_names_are_valid(record, size) &&
        recording_module(scan->recording, ((const struct packed_names *)record)->module))
        list = &scan->packed->code_names;
    if (!list)
        return RECORDING_DAMAGED;
    return vector_push(list, &record, sizeof record) ? RECORDING_OK : RECORDING_NO_MEMORY;
}

/* Each frame stands for all the functions inlined at its address. */
static bool has_too_many_levels(const struct scan *scan)
{
    const struct recording *recording = scan->recording;
    uint64_t left = FREE_LEVELS + (uint64_t)MAX_MEAN_LEVELS * recording->frames.count;
    for (size_t id = 1; scan->deepest > MAX_MEAN_LEVELS && id < recording->frames.count; id++) {
        const struct record_frame *frame = recording_frame(recording, id);
        const struct packed_names *names = recording_item(&scan->packed->names, frame->module);
        const struct packed_address *address =
            names ? packed_address_at(names, rva_of(recording, frame->module, frame->address))
                  : NULL;
        for (uint32_t number = address ? address->level : 0; number && left; left--)
            number = load_u32(packed_item(names, PACKED_LEVELS, number));
    }
    return !left;
}

enum recording_status packed_open(struct packed_data *packed, const struct recording *recording,
                                  struct record_span file)
{
    *packed = (struct packed_data){0};
    struct scan scan = {packed, recording, 0};
    enum recording_status status = RECORDING_OK;
    size_t offset = recording->header->header_bytes;
    for (const struct record_chunk *chunk;
         status == RECORDING_OK && (chunk = record_next_chunk(file, &offset, &status));)
        if (chunk->type >= RECORD_PACKED_NAMES && chunk->type <= RECORD_PACKED_SOURCE_HASH)
            status = take(&scan, chunk);
    if (status == RECORDING_OK && has_too_many_levels(&scan))
        status = RECORDING_DAMAGED;
    if (status != RECORDING_OK)
        packed_close(packed);
    return status;
}

void packed_close(struct packed_data *packed)
{
    vector_free(&packed->names);
    vector_free(&packed->sources);
    vector_free(&packed->source_hashes);
    vector_free(&packed->code);
    vector_free(&packed->code_names);
}
