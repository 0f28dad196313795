/* symbols/listings.c: finds source files and machine code. */
#include "symbols/listings.h"

#include "base/bytes.h"
#include "host/file_state.h"
#include "support/arena.h"
#include "symbols/build_id.h"
#include "symbols/module_file.h"
#include "symbols/symbol.h"

#include <string.h>

struct source {
    struct source_text text;
    bool was_sought;
};

struct build {
    const struct record_module *module;
    const struct record_build_id *build_id;
    const char *recording_path;
    struct module_file file;
    bool was_sought;
};

static const void *keep(const void *bytes, size_t size)
{
    void *copy = arena_alloc(size + 1);
    return size ? memcpy(copy, bytes, size) : copy;
}

static struct source *source_of(struct listings *listings, const char *file)
{
    return PAIR_ITEM(&listings->source_index, (uintptr_t)intern_name(file), 0, &listings->sources,
                     struct source, .was_sought = false);
}

static uint32_t build_number(struct listings *listings, const struct record_module *module)
{
    const struct record_module *copy = module_record_copy(module);
    uint32_t number =
        record_module_intern(&listings->build_index, copy, (uint32_t)listings->builds.count + 1);
    need_memory(number != 0);
    if (number > listings->builds.count)
        *APPEND(&listings->builds, struct build) =
            (struct build){.module = copy, .recording_path = listings->recording_path};
    return number;
}

static const uint8_t **code_of(struct listings *listings, uint32_t build, struct pe_range extent)
{
    return PAIR_ITEM(&listings->code_index, build, (uint64_t)extent.rva << 32 | extent.bytes,
                     &listings->code, const uint8_t *, NULL);
}

void listings_add(struct listings *listings, const char *path, const struct recording *recording,
                  const struct packed_data *packed)
{
    uint64_t start = recording->header->start_filetime;
    if (!listings->recording_path || start < listings->start_filetime)
        listings->start_filetime = start;
    if (!listings->recording_path)
        listings->recording_path = path;
    uint32_t *numbers = arena_alloc((recording->modules.count + 1) * sizeof *numbers);
    for (size_t id = 1; id < recording->modules.count; id++) {
        if (!recording_module(recording, id))
            continue;
        numbers[id] = build_number(listings, recording_module(recording, id));
        struct build *build = (struct build *)listings->builds.items + numbers[id] - 1;
        build->build_id = build_id_copy(recording_build_id(recording, id));
        build->recording_path = path;
    }
    for (size_t i = 0; i < packed->sources.count; i++) {
        const struct packed_source *source = recording_item(&packed->sources, i);
        struct source_text text = {keep(source->path + source->path_bytes, source->text_bytes),
                                   source->text_bytes, true,
                                   (source->flags & PACKED_SOURCE_IS_NEWER) != 0};
        *source_of(listings, source->path) = (struct source){text, true};
    }
    for (size_t i = 0; i < packed->code.count; i++) {
        const struct packed_code *code = recording_item(&packed->code, i);
        *code_of(listings, numbers[code->module], (struct pe_range){code->rva, code->bytes}) =
            keep(code->code, code->bytes);
    }
}

void listings_free(struct listings *listings)
{
    FOR_EACH (struct build, build, &listings->builds)
        host_unmap(&build->file.file);
    table_free(&listings->source_index);
    table_free(&listings->build_index);
    table_free(&listings->code_index);
    vector_free(&listings->sources);
    vector_free(&listings->builds);
    vector_free(&listings->code);
}

/* A relative path is tried from the current folder, then from the recording's. */
static const char *find_source(const struct listings *listings, const char *file)
{
    if (host_is_file(file))
        return file;
    const char *path = host_local_path(file);
    const char *recording = listings->recording_path;
    if (path || !recording || file[0] == '/')
        return path;
    return arena_format("%.*s%s", (int)(text_file_name(recording) - recording), recording, file);
}

struct source_text listings_source(struct listings *listings, const char *file)
{
    struct source *source = source_of(listings, file);
    const char *path = source->was_sought ? NULL : find_source(listings, file);
    struct host_file contents;
    struct host_file_facts facts;
    source->was_sought = true;
    if (path && host_read_facts(path, &facts) &&
        !host_map_within(&contents, path, PACKED_MAX_SOURCE_BYTES)) {
        source->text = (struct source_text){
            keep(contents.bytes, contents.size), contents.size, false,
            listings->start_filetime && facts.saved_filetime > listings->start_filetime};
        host_unmap(&contents);
    }
    return source->text;
}

const uint8_t *listings_code(struct listings *listings, const struct record_module *module,
                             struct pe_range extent)
{
    uint32_t number = build_number(listings, module);
    const uint8_t **code = code_of(listings, number, extent);
    struct build *build = (struct build *)listings->builds.items + number - 1;
    if (*code)
        return *code;
    if (!build->was_sought)
        build->file = module_file_open(build->module, build->build_id, build->recording_path);
    build->was_sought = true;
    const uint8_t *bytes =
        build->file.path ? pe_at(&build->file.image, extent.rva, extent.bytes) : NULL;
    return *code = bytes ? keep(bytes, extent.bytes) : NULL;
}
