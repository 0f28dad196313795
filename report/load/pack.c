/* report/load/pack.c: copies a recording's chunks, adds the packed ones, and swaps the result in.
 */
#include "report/load/pack.h"

#include "base/bytes.h"
#include "base/secrets.h"
#include "host/file_state.h"
#include "report/load/bundle.h"
#include "report/load/interpreter.h"
#include "report/load/named_code.h"
#include "report/load/read.h"
#include "support/arena.h"
#include "support/message.h"
#include "symbols/files/moved_files.h"
#include "symbols/listings.h"

#include <errno.h>
#include <string.h>

const char pack_is_in_use[] = "its process may still be writing to it";

struct packer {
    uint32_t flags;
    struct input input;
    struct vector result; /* bytes */
    struct listings listings;
    struct table added;   /* the source files and the code that `result` holds */
    size_t missing_count; /* of the program's own source files */
    const char *missing_file;
    size_t replaced_count;   /* of source files that were found by their names */
    const char *replacement; /* says how the first was */
    bool is_in_library;      /* of an interpreter, whose sources the user need not hear of */
};

static void add_bytes(struct vector *file, const void *bytes, size_t size)
{
    if (size)
        memcpy(must_extend(file, size, 1), bytes, size);
}

static void pad_to(struct vector *file, size_t multiple)
{
    if (file->count % multiple)
        must_extend(file, multiple - file->count % multiple, 1);
}

/* The caller then adds a record of `bytes`. */
static void start_chunk(struct vector *file, uint32_t type, size_t bytes)
{
    size_t padded = (bytes + RECORD_CHUNK_ALIGN - 1) / RECORD_CHUNK_ALIGN * RECORD_CHUNK_ALIGN;
    struct record_chunk chunk = {.type = type,
                                 .bytes = (uint32_t)(sizeof chunk + padded),
                                 .record_bytes = (uint32_t)padded,
                                 .count = 1};
    pad_to(file, RECORD_CHUNK_ALIGN);
    add_bytes(file, &chunk, sizeof chunk);
}

/* Copies only whole records, as a killed process may have left half of another. An older runtime
   did not mask their command lines. */
static void add_processes(struct packer *packer, const struct record_chunk *chunk)
{
    uint8_t *copy = must_extend(&packer->result, chunk->bytes, 1);
    memcpy(copy, chunk, sizeof *chunk);
    for (size_t i = 0; i < chunk->count; i++) {
        size_t at = sizeof *chunk + i * chunk->record_bytes;
        const struct record_process *record = (const void *)((const uint8_t *)chunk + at);
        memcpy(copy + at, record, sizeof *record);
        if (packer->flags & PACK_NO_COMMAND_LINE || chunk->record_bytes <= sizeof *record)
            continue;
        char *line = (char *)copy + at + sizeof *record;
        memcpy(line, record + 1,
               strnlen(record_command_line(record), chunk->record_bytes - sizeof *record - 1));
        secrets_mask(line);
    }
}

static void add_files_without_paths(struct packer *packer, const struct record_chunk *chunk)
{
    uint8_t *copy = must_extend(&packer->result, chunk->bytes, 1);
    memcpy(copy, chunk, sizeof *chunk);
    for (size_t i = 0; i < chunk->count; i++) {
        size_t at = sizeof *chunk + i * chunk->record_bytes;
        memcpy(copy + at, (const uint8_t *)chunk + at, sizeof(struct record_file));
    }
}

/* Copies the chunks of source text and code, or all the others but names, which are made anew. */
static void copy_chunks(struct packer *packer, bool of_listings)
{
    struct record_span span = {packer->input.file.bytes, packer->input.file.size};
    size_t offset = packer->input.recording.header->header_bytes;
    enum recording_status status = RECORDING_OK;
    pad_to(&packer->result, RECORD_CHUNK_ALIGN);
    for (const struct record_chunk *chunk; (chunk = record_next_chunk(span, &offset, &status));) {
        bool is_listing =
            chunk->type >= RECORD_PACKED_SOURCE && chunk->type <= RECORD_PACKED_CODE_NAMES;
        if (chunk->type == RECORD_PACKED_NAMES || is_listing != of_listings)
            continue;
        if (chunk->type == RECORD_PROCESS)
            add_processes(packer, chunk);
        else if (chunk->type == RECORD_FILE && packer->flags & PACK_NO_COMMAND_LINE)
            add_files_without_paths(packer, chunk);
        else
            add_bytes(&packer->result, chunk, chunk->bytes);
    }
}

static void add_names(struct packer *packer, uint32_t type, uint32_t id,
                      const struct packed_names *names)
{
    struct packed_names head = *names;
    head.module = id;
    start_chunk(&packer->result, type, names->bytes);
    add_bytes(&packer->result, &head, sizeof head);
    add_bytes(&packer->result, names + 1, names->bytes - sizeof head);
}

static bool is_new(struct packer *packer, uint64_t first, uint64_t second)
{
    uint32_t *is_added = pair_value(&packer->added, first, second);
    return !(*is_added)++;
}

static bool is_own_module(const struct record_module *module)
{
    return !(module->flags & RECORD_MODULE_SYSTEM) &&
           !text_same_caseless(record_module_name(module), "tickprof.dll");
}

/* `is_missed`: the user should hear if it cannot be read. */
static void add_source(struct packer *packer, const struct record_module *module, const char *file,
                       bool is_missed)
{
    if (!file || !is_new(packer, 0, hash_string(file)) || packer->result.count > RECORD_MAX_BYTES)
        return;
    struct source_text text = listings_source(&packer->listings, module, file);
    if (text.is_changed && !packer->is_in_library)
        warn_user("%s has changed since the build, so it is left out",
                  text.found_path ? text.found_path : file);
    else if (!text.bytes && is_missed && !source_is_of_compiler(file) && !source_is_no_file(file) &&
             !packer->missing_count++)
        packer->missing_file = file;
    if (!text.bytes || text.is_packed)
        return;
    const char *found = arena_string(text.found_path ? text.found_path : "", PACKED_MAX_PATH_BYTES);
    if (*found && !packer->is_in_library && !packer->replaced_count++)
        packer->replacement = arena_format("%s is packed in place of %s", found, file);
    if (text.is_newer && !packer->is_in_library)
        warn_user("%s is newer than the build, so its lines may have moved", *found ? found : file);
    struct packed_source head = {.flags = text.is_newer ? PACKED_SOURCE_IS_NEWER : 0,
                                 .path_bytes = (uint32_t)strlen(file) + 1,
                                 .text_bytes = (uint32_t)text.size,
                                 .found_bytes = (uint32_t)strlen(found)};
    start_chunk(&packer->result, RECORD_PACKED_SOURCE,
                sizeof head + head.path_bytes + text.size + head.found_bytes);
    add_bytes(&packer->result, &head, sizeof head);
    add_bytes(&packer->result, file, head.path_bytes);
    add_bytes(&packer->result, text.bytes, text.size);
    add_bytes(&packer->result, found, head.found_bytes);
}

/* So that a later edit shows, whatever it does to the file's time. */
static void add_source_hash(struct packer *packer, const struct record_module *module,
                            const char *file)
{
    struct packed_source_hash head = {0};
    if (!file || !is_new(packer, UINT64_MAX, hash_string(file)) || source_is_of_compiler(file) ||
        !listings_hash(&packer->listings, module, file, head.md5))
        return;
    head.path_bytes = (uint32_t)strlen(file) + 1;
    start_chunk(&packer->result, RECORD_PACKED_SOURCE_HASH, sizeof head + head.path_bytes);
    add_bytes(&packer->result, &head, sizeof head);
    add_bytes(&packer->result, file, head.path_bytes);
}

/* Adds the text, or else the hash, of the file of each named function that is on a stack. */
static void add_named_code_files(struct packer *packer, bool with_text)
{
    const struct recording *recording = &packer->input.recording;
    uint32_t *is_done = id_map_for(&recording->named_functions);
    for (size_t id = 1; id < recording->frames.count; id++) {
        const struct record_named_function *function =
            recording_frame_function(recording, recording_frame(recording, id));
        if (!function || is_done[function->id]++)
            continue;
        bool is_own = !(function->flags & RECORD_FUNCTION_LIBRARY);
        if (with_text)
            add_source(packer, named_code_module(function), named_code_file(function), is_own);
        else if (is_own)
            add_source_hash(packer, named_code_module(function), named_code_file(function));
    }
}

static void add_source_hashes(struct packer *packer, uint32_t id, const struct packed_names *names)
{
    const struct record_module *module = recording_module(&packer->input.recording, id);
    for (uint32_t i = 1; is_own_module(module) && i <= packed_count(names, PACKED_LEVELS); i++) {
        const struct packed_level *level = packed_item(names, PACKED_LEVELS, i);
        add_source_hash(packer, module, packed_string(names, level->file));
    }
}

/* Returns false if the code is not to be had. Adds the extent to `added` if it is new. */
static bool add_code(struct packer *packer, uint32_t id, struct pe_range extent,
                     struct vector *added)
{
    const struct record_module *module = recording_module(&packer->input.recording, id);
    if (!is_new(packer, id, (uint64_t)extent.rva << 32 | extent.bytes) ||
        packer->result.count > RECORD_MAX_BYTES)
        return true;
    const uint8_t *code = listings_code(&packer->listings, module, extent);
    if (!code || extent.rva + extent.bytes > module->image_bytes)
        return false;
    struct packed_code head = {.module = id, .rva = extent.rva, .bytes = extent.bytes};
    start_chunk(&packer->result, RECORD_PACKED_CODE, sizeof head + extent.bytes);
    add_bytes(&packer->result, &head, sizeof head);
    add_bytes(&packer->result, code, extent.bytes);
    *APPEND(added, struct pe_range) = extent;
    return true;
}

/* The code of each function that is on a stack, and the sources of those that only have calls too.
 */
static void add_listings(struct packer *packer, uint32_t id, const struct packed_names *names)
{
    const struct record_module *module = recording_module(&packer->input.recording, id);
    packer->is_in_library = interpreter_has_module(&packer->input.recording, module);
    bool is_own = is_own_module(module) && !packer->is_in_library;
    struct vector marks = {0};
    bool *is_sampled = must_extend(&marks, packed_count(names, PACKED_FUNCTIONS) + 1, 1);
    FOR_EACH (const uint32_t, rva, &namer_addresses(&packer->input.names, id)->sampled) {
        const struct packed_address *address = packed_address_at(names, *rva);
        for (uint32_t number = address ? address->level : 0; number;) {
            const struct packed_level *level = packed_item(names, PACKED_LEVELS, number);
            add_source(packer, module, packed_string(names, level->file), is_own);
            number = level->outer;
            is_sampled[level->function] |= !number;
        }
    }
    for (uint32_t i = 1; i <= packed_count(names, PACKED_LEVELS); i++) {
        const struct packed_level *level = packed_item(names, PACKED_LEVELS, i);
        const struct packed_function *function =
            packed_item(names, PACKED_FUNCTIONS, level->function);
        bool is_anchor = module->anchor_rva && function->rva - module->anchor_rva <=
                                                   RECORD_ANCHOR_NOT_SAMPLED * RECORD_ANCHOR_BYTES;
        if (!is_anchor)
            add_source(packer, module, packed_string(names, level->file), false);
    }
    bool has_code = true;
    struct vector added = {0};
    for (uint32_t i = 1; i <= packed_count(names, PACKED_EXTENTS); i++) {
        const struct packed_extent *extent = packed_item(names, PACKED_EXTENTS, i);
        if (is_sampled[extent->function])
            has_code &= add_code(packer, id, (struct pe_range){extent->rva, extent->bytes}, &added);
    }
    const struct packed_names *code_names =
        added.count ? listings_read_code_names(&packer->listings, module, &added) : NULL;
    if (code_names)
        add_names(packer, RECORD_PACKED_CODE_NAMES, id, code_names);
    vector_free(&added);
    if (!has_code && is_own)
        warn_user("the %s that was profiled is gone, so its machine code is left out; pass "
                  "--symbols DIR with that build",
                  record_module_name(module));
    vector_free(&marks);
}

static void add_all_listings(struct packer *packer, const struct packed_names *const *names)
{
    const struct input *input = &packer->input;
    for (size_t i = 0; i < input->packed.code.count; i++) {
        const struct packed_code *code = recording_item(&input->packed.code, i);
        is_new(packer, code->module, (uint64_t)code->rva << 32 | code->bytes);
    }
    for (uint32_t id = 1; id < input->recording.modules.count; id++)
        if (names[id])
            add_listings(packer, id, names[id]);
    packer->is_in_library = false;
    add_named_code_files(packer, true);
    if (packer->replaced_count)
        warn_user("%s%s", packer->replacement,
                  packer->replaced_count > 1
                      ? arena_format(", and %zu more likewise", packer->replaced_count - 1)
                      : "");
    if (packer->missing_count)
        warn_user("%zu of the source files cannot be read here and are left out, such as %s",
                  packer->missing_count, packer->missing_file);
}

/* Returns NULL or a problem. */
static const char *make_result(struct packer *packer, struct namer *namer)
{
    struct input *input = &packer->input;
    size_t module_count = input->recording.modules.count;
    const struct module_addresses *addresses = input_names(input)->addresses.items;
    const struct packed_names **names = arena_alloc((module_count + 1) * sizeof(void *));
    add_bytes(&packer->result, input->recording.header, input->recording.header->header_bytes);
    copy_chunks(packer, false);
    listings_add(&packer->listings, input->path, &input->recording, &input->packed);
    for (uint32_t id = 1; id < module_count; id++) {
        if (addresses[id].is_used || recording_item(&input->packed.names, id))
            names[id] = namer_names(namer, &input->names, id);
        if (names[id])
            listings_add_checks(&packer->listings, names[id]);
    }
    for (uint32_t id = 1; id < module_count; id++)
        if (names[id])
            add_source_hashes(packer, id, names[id]);
    add_named_code_files(packer, false);
    for (uint32_t id = 1; id < module_count; id++)
        if (names[id])
            add_names(packer, RECORD_PACKED_NAMES, id, names[id]);
    copy_chunks(packer, true);
    if (packer->flags & PACK_SOURCES)
        add_all_listings(packer, names);
    pad_to(&packer->result, RECORD_BLOCK_BYTES);
    ((struct record_header *)packer->result.items)->block_count =
        (uint32_t)(packer->result.count / RECORD_BLOCK_BYTES);
    struct input check;
    enum recording_status status =
        input_open_bytes(&check, input->path, packer->result.items, packer->result.count);
    need_memory(status != RECORDING_NO_MEMORY);
    if (status != RECORDING_OK)
        return status == RECORDING_TOO_LARGE ? "it would pass 1 GiB"
                                             : "its names pass the limits of the format";
    input_close(&check);
    return NULL;
}

static bool may_be_written(const char *path, const struct record_header *header)
{
    enum host_writers writers = host_file_writers(path);
    return writers == HOST_SOME_WRITER ||
           (writers == HOST_WRITERS_UNKNOWN && !(header->flags & RECORD_FINISHED));
}

/* A new run in the same folder takes the old recording's name. */
static bool is_still_the_original(const struct packer *packer)
{
    struct host_file file;
    if (input_read(&file, packer->input.path, RECORD_MAX_BYTES))
        return false;
    bool is_same = file.size == packer->input.file.size &&
                   memcmp(file.bytes, packer->input.file.bytes, sizeof(struct record_header)) == 0;
    host_unmap(&file);
    return is_same && !may_be_written(packer->input.path, packer->input.recording.header);
}

/* `in_place` is the packer that has read `out`, or NULL. */
static const char *write_result(const struct vector *result, const char *out,
                                const struct packer *in_place)
{
    if (in_place && result->count == in_place->input.file.size &&
        memcmp(result->items, in_place->input.file.bytes, result->count) == 0)
        return NULL;
    const char *staged = NULL;
    int error = host_check_replaceable(out);
    error = error ? error : host_write_new(out, result->items, result->count, &staged);
    if (error)
        return error == ENODEV ? "it is a pipe or a device" : strerror(error);
    bool is_in_use =
        in_place ? !is_still_the_original(in_place) : host_file_writers(out) == HOST_SOME_WRITER;
    error = is_in_use ? 0 : host_replace(staged, out);
    if (is_in_use || error)
        host_remove(staged);
    return is_in_use ? pack_is_in_use : error ? strerror(error) : NULL;
}

static void packer_free(struct packer *packer)
{
    input_close(&packer->input);
    listings_free(&packer->listings);
    table_free(&packer->added);
    vector_free(&packer->result);
}

const char *pack_recording(struct namer *namer, const char *path, const char *out, uint32_t flags)
{
    struct packer packer = {.flags = flags};
    bool is_in_place = host_same_file(out, path);
    /* Asked first: a process that ends during the copy would leave that short of its last data. */
    bool had_writer = is_in_place && host_file_writers(path) == HOST_SOME_WRITER;
    input_open(&packer.input, path);
    const char *problem =
        had_writer || (is_in_place && may_be_written(path, packer.input.recording.header))
            ? pack_is_in_use
            : make_result(&packer, namer);
    problem = problem ? problem : write_result(&packer.result, out, is_in_place ? &packer : NULL);
    packer_free(&packer);
    return problem;
}

const char *pack_bundle(struct namer *namer, const struct run_files *files, const char *out,
                        uint32_t flags)
{
    struct bundle_writer writer = {0};
    const char *problem = NULL;
    for (uint32_t number = 0; number < run_files_run_count(files); number++) {
        const struct run_files *run = run_files_run(files, number);
        for (size_t i = 0; !problem && i < run->count; i++) {
            struct packer packer = {.flags = flags};
            input_open(&packer.input, run->paths[i]);
            problem = make_result(&packer, namer);
            if (!problem)
                bundle_add(&writer, number, run->paths[i],
                           (struct host_file){packer.result.items, packer.result.count});
            packer_free(&packer);
        }
    }
    struct vector file = bundle_finish(&writer);
    problem = problem ? problem : write_result(&file, out, NULL);
    vector_free(&file);
    return problem;
}

void pack_expect(struct namer *namer, const char *const *paths, size_t count)
{
    for (size_t i = 0; count > 1 && i < count; i++) {
        struct input input;
        input_open(&input, paths[i]);
        namer_expect(namer, input_names(&input));
        input_close(&input);
    }
}
