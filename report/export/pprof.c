/* report/export/pprof.c: pprof's profile.proto, compressed with gzip. */
#include "base/bytes.h"
#include "report/export/export.h"
#include "report/export/frames.h"
#include "report/load/selection.h"
#include "support/arena.h"
#include "support/escape.h"
#include "symbols/files/build_id.h"

#include <string.h>

#define ZLIB_CONST
#include <zlib.h>

/* The numbers of the fields, message by message. */
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE,
    PROFILE_MAPPING,
    PROFILE_LOCATION,
    PROFILE_FUNCTION,
    PROFILE_STRING,
    PROFILE_TIME_NS = 9,
    PROFILE_DURATION_NS,
    PROFILE_PERIOD_TYPE,
    PROFILE_PERIOD,
    PROFILE_COMMENT,
    PROFILE_DEFAULT_TYPE
};
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT };
enum { MAPPING_ID = 1, MAPPING_START, MAPPING_LIMIT, MAPPING_FILE = 5, MAPPING_BUILD_ID };
enum { MAPPING_HAS_FUNCTIONS = 7, MAPPING_HAS_FILES, MAPPING_HAS_LINES, MAPPING_HAS_INLINES };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { ROUTINE_ID = 1, ROUTINE_NAME, ROUTINE_SYMBOL, ROUTINE_FILE, ROUTINE_START_LINE };

struct writer {
    const struct profile *profile;
    struct frames frames;
    struct text body;                /* the Profile message, whose fields may come in any order */
    struct text sample, part, inner; /* scratch for the messages nested in it */
    struct table strings, functions, locations;
    enum measure types[MEASURE_COUNT]; /* those that it holds, in order; calls come after them */
    size_t type_count;
    uint32_t *site_locations; /* by the innermost site; 0 until needed */
};

static void put_varint(struct text *out, uint64_t value)
{
    char bytes[10];
    size_t count = 0;
    for (; value >= 0x80; value >>= 7)
        bytes[count++] = (char)(value | 0x80);
    bytes[count++] = (char)value;
    text_add_bytes(out, bytes, count);
}

static void put_number(struct text *out, uint64_t field, uint64_t value)
{
    if (!value)
        return;
    put_varint(out, field << 3);
    put_varint(out, value);
}

/* Leaves `contents` empty. */
static void put_bytes(struct text *out, uint64_t field, struct text *contents)
{
    need_memory(!contents->failed);
    put_varint(out, field << 3 | 2);
    put_varint(out, contents->bytes.count);
    text_add_bytes(out, contents->bytes.items, contents->bytes.count);
    contents->bytes.count = 0;
}

/* Strings are escaped because pprof prints them to the terminal as they are. */
static uint32_t string_of(struct writer *writer, const char *string)
{
    string = string ? string : "";
    uint32_t *position = pair_value(&writer->strings, 0, hash_string(string));
    if (!*position) {
        struct text escaped = {0};
        *position = (uint32_t)writer->strings.count;
        escape_add_text(&escaped, string, "");
        put_bytes(&writer->body, PROFILE_STRING, &escaped);
        text_free(&escaped);
    }
    return *position - 1;
}

static void add_type(struct writer *writer, uint32_t field, const char *name, const char *unit)
{
    put_number(&writer->part, TYPE_NAME, string_of(writer, name));
    put_number(&writer->part, TYPE_UNIT, string_of(writer, unit));
    put_bytes(&writer->body, field, &writer->part);
}

static uint64_t base_of(const struct profile *profile, uint32_t module)
{
    const struct record_module *record = PROFILE_AT(profile, module, module)->record;
    return record->link_base ? record->link_base : record->load_base;
}

static void add_mapping(struct writer *writer, uint32_t number)
{
    const struct profile_module *module = PROFILE_AT(writer->profile, module, number);
    uint64_t base = base_of(writer->profile, number);
    bool has_lines = module->status.has_lines;
    put_number(&writer->part, MAPPING_ID, number);
    put_number(&writer->part, MAPPING_START, base);
    put_number(&writer->part, MAPPING_LIMIT, base + module->record->image_bytes);
    put_number(&writer->part, MAPPING_FILE, string_of(writer, module->name));
    put_number(&writer->part, MAPPING_BUILD_ID, string_of(writer, build_id_text(module->build_id)));
    put_number(&writer->part, MAPPING_HAS_FUNCTIONS, 1);
    put_number(&writer->part, MAPPING_HAS_FILES, has_lines);
    put_number(&writer->part, MAPPING_HAS_LINES, has_lines);
    put_number(&writer->part, MAPPING_HAS_INLINES,
               has_lines && (module->record->flags & (RECORD_MODULE_SYSTEM | RECORD_MODULE_MAIN)) !=
                                RECORD_MODULE_SYSTEM);
    put_bytes(&writer->body, PROFILE_MAPPING, &writer->part);
}

/* A line takes its file from its function, so there is one for each file of a frame. */
static uint32_t function_of(struct writer *writer, uint32_t frame, const char *file)
{
    uint32_t *id = pair_value(&writer->functions, frame, (uintptr_t)file);
    if (*id)
        return *id;
    const struct profile_function *function = frames_function(&writer->frames, frame);
    const char *name = writer->frames.names[frame];
    *id = (uint32_t)writer->functions.count;
    put_number(&writer->part, ROUTINE_ID, *id);
    put_number(&writer->part, ROUTINE_NAME, string_of(writer, name));
    /* pprof rewrites a name that equals its symbol. */
    if (function->symbol && strcmp(function->symbol, name) != 0)
        put_number(&writer->part, ROUTINE_SYMBOL, string_of(writer, function->symbol));
    put_number(&writer->part, ROUTINE_FILE, string_of(writer, file));
    put_number(&writer->part, ROUTINE_START_LINE, file == function->file ? function->line : 0);
    put_bytes(&writer->body, PROFILE_FUNCTION, &writer->part);
    return *id;
}

static uint32_t routine_of(struct writer *writer, const struct profile_site *site)
{
    const struct profile_function *function = frames_function(&writer->frames, site->function);
    return function_of(writer, site->function, site->file ? site->file : function->file);
}

/* Whether a level and its parent are at one instruction. */
static bool is_inlined(const struct profile *profile, uint32_t at)
{
    const struct profile_level *level = PROFILE_AT(profile, level, at);
    return level_site(profile, at)->outer && level->parent &&
           PROFILE_AT(profile, level, level->parent)->site < level->site &&
           level_site(profile, level->parent)->rva == level_site(profile, at)->rva;
}

static void add_line(struct writer *writer, struct text *lines, const struct profile_site *site)
{
    put_number(&writer->inner, LINE_FUNCTION, routine_of(writer, site));
    put_number(&writer->inner, LINE_NUMBER, site->line);
    put_bytes(lines, LOCATION_LINE, &writer->inner);
}

/* If `level` is the site's and not 0, the location also has the lines that it is inlined at. */
static uint32_t location_of(struct writer *writer, struct profile_site site, uint32_t level)
{
    const struct profile *profile = writer->profile;
    uint32_t module = frames_function(&writer->frames, site.function)->module;
    uint64_t kind = level && is_inlined(profile, level);
    uint32_t *id = pair_value(&writer->locations, kind << 32 | routine_of(writer, &site),
                              (uint64_t)site.rva << 32 | site.line);
    if (*id)
        return *id;
    *id = (uint32_t)writer->locations.count;
    struct text location = {0};
    put_number(&location, LOCATION_ID, *id);
    put_number(&location, LOCATION_MAPPING, module);
    put_number(&location, LOCATION_ADDRESS, module ? base_of(profile, module) + site.rva : 0);
    add_line(writer, &location, &site);
    while (level && is_inlined(profile, level)) {
        level = PROFILE_AT(profile, level, level)->parent;
        add_line(writer, &location, level_site(profile, level));
    }
    put_bytes(&writer->body, PROFILE_LOCATION, &location);
    text_free(&location);
    return *id;
}

static uint32_t start_location(struct writer *writer, uint32_t frame)
{
    const struct profile_function *function = frames_function(&writer->frames, frame);
    return location_of(
        writer,
        (struct profile_site){.function = frame, .rva = function->rva, .line = function->line}, 0);
}

static void add_stack(struct writer *writer, struct text *ids, const struct profile_tally *tally)
{
    const struct profile *profile = writer->profile;
    const struct profile_level *levels = profile->levels.items;
    for (uint32_t at = tally->level; at; at = levels[at].parent) {
        uint32_t *id = &writer->site_locations[levels[at].site];
        if (!*id)
            *id = location_of(writer, *level_site(profile, at), at);
        put_varint(ids, *id);
        while (is_inlined(profile, at))
            at = levels[at].parent;
    }
    if (frames_is_cut(profile, tally))
        put_varint(ids, start_location(writer, FRAME_CUT));
}

static void add_label(struct writer *writer, const char *key, const char *value)
{
    put_number(&writer->part, LABEL_KEY, string_of(writer, key));
    put_number(&writer->part, LABEL_TEXT, string_of(writer, value));
    put_bytes(&writer->sample, SAMPLE_LABEL, &writer->part);
}

/* A sample is of a tally, or else of counted calls. */
static void end_sample(struct writer *writer, const struct profile_tally *tally, uint64_t calls)
{
    for (size_t i = 0; i < writer->type_count; i++)
        put_varint(&writer->part,
                   tally ? tally_amount(writer->profile, tally, writer->types[i]) : 0);
    if (writer->profile->arcs.count)
        put_varint(&writer->part, calls);
    put_bytes(&writer->sample, SAMPLE_VALUES, &writer->part);
    put_bytes(&writer->body, PROFILE_SAMPLE, &writer->sample);
}

static void add_tallies(struct writer *writer, const struct vector *stacks)
{
    const struct profile *profile = writer->profile;
    const char **threads = (const char **)arena_alloc(profile->threads.count * sizeof(char *));
    const char **phases = (const char **)arena_alloc(profile->phases.count * sizeof(char *));
    struct text ids = {0};
    for (uint32_t i = 0; i < profile->threads.count; i++)
        threads[i] = frames_thread_name(profile, i);
    for (uint32_t i = 0; i < profile->phases.count; i++)
        phases[i] = phase_path(profile, i);
    for (size_t i = 0; i < stacks->count && !writer->body.failed; i++) {
        const struct profile_tally *tally = ((const struct weighed_stack *)stacks->items)[i].tally;
        add_stack(writer, &ids, tally);
        put_bytes(&writer->sample, SAMPLE_LOCATIONS, &ids);
        add_label(writer, "thread", threads[tally->thread]);
        if (tally->phase)
            add_label(writer, "phase", phases[tally->phase]);
        end_sample(writer, tally, 0);
    }
    text_free(&ids);
}

/* Only the direct caller of a counted call is known, so its stack is cut above that. */
static void add_calls(struct writer *writer)
{
    FOR_EACH (const struct profile_arc, arc, &writer->profile->arcs) {
        put_number(&writer->sample, SAMPLE_LOCATIONS, start_location(writer, arc->callee));
        put_number(&writer->sample, SAMPLE_LOCATIONS,
                   location_of(writer, *PROFILE_AT(writer->profile, site, arc->site), 0));
        put_number(&writer->sample, SAMPLE_LOCATIONS, start_location(writer, FRAME_CUT));
        if (arc->thread)
            add_label(writer, "thread", frames_thread_name(writer->profile, arc->thread));
        end_sample(writer, NULL, arc->count);
    }
}

/* The first moment of the selected processes and range, since 1970. */
static uint64_t start_ns(const struct profile *profile)
{
    uint64_t first_ns = profile->range.to_ns;
    FOR_EACH (const struct profile_process, process, &profile->processes)
        if (!process->is_left_out)
            first_ns = min_u64(first_ns, process_from_ns(process));
    return frames_origin_ns(profile) + max_u64(first_ns, profile->range.from_ns);
}

/* As in Go's own profiles, each count comes before its amount. */
static void add_types(struct writer *writer)
{
    static const char *const units[] = {
        [UNIT_NS] = "nanoseconds", [UNIT_BYTES] = "bytes", [UNIT_COUNT] = "count"};
    FOR_EACH_MEASURE (measure) {
        if (!measures[measure].pprof_type || !profile_offers(writer->profile, measure))
            continue;
        size_t at = writer->type_count++;
        if (at && measures[measure].unit == UNIT_COUNT) {
            writer->types[at] = writer->types[at - 1];
            at--;
        }
        writer->types[at] = measure;
    }
    for (size_t i = 0; i < writer->type_count; i++)
        add_type(writer, PROFILE_SAMPLE_TYPE, measures[writer->types[i]].pprof_type,
                 units[measures[writer->types[i]].unit]);
    if (writer->profile->arcs.count)
        add_type(writer, PROFILE_SAMPLE_TYPE, "calls", "count");
}

static void add_heading(struct writer *writer, enum measure measure)
{
    const struct profile *profile = writer->profile;
    const struct record_header *header = &profile->header;
    const char *selection = selection_describe(&profile->selection);
    struct text *body = &writer->body;
    string_of(writer, ""); /* must be string 0 */
    add_types(writer);
    put_number(body, PROFILE_DEFAULT_TYPE, string_of(writer, measures[measure].pprof_type));
    add_type(writer, PROFILE_PERIOD_TYPE, "cpu", "nanoseconds");
    put_number(body, PROFILE_PERIOD, header->rate_hz ? 1000000000 / header->rate_hz : 0);
    put_number(body, PROFILE_TIME_NS, start_ns(profile));
    put_number(body, PROFILE_DURATION_NS, profile->elapsed_ns);
    if (*selection)
        put_number(body, PROFILE_COMMENT, string_of(writer, arena_format("Only %s", selection)));
    /* pprof takes the first mapping for the program. */
    if (profile->main_module)
        add_mapping(writer, profile->main_module);
    for (uint32_t i = 1; i < profile->modules.count; i++)
        if (i != profile->main_module)
            add_mapping(writer, i);
}

static void add_gzip(struct text *out, const struct text *plain)
{
    enum { GZIP_WINDOW = MAX_WBITS + 16, MEMORY_LEVEL = 8, PIECE_BYTES = 16384 };
    z_stream stream = {.next_in = plain->bytes.items};
    size_t left = plain->bytes.count;
    need_memory(!plain->failed && deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW,
                                               MEMORY_LEVEL, Z_DEFAULT_STRATEGY) == Z_OK);
    for (int status = Z_OK; status != Z_STREAM_END;) {
        Bytef piece[PIECE_BYTES];
        if (!stream.avail_in) {
            stream.avail_in = left < PIECE_BYTES ? (uInt)left : PIECE_BYTES;
            left -= stream.avail_in;
        }
        stream.next_out = piece;
        stream.avail_out = sizeof piece;
        status = deflate(&stream, left ? Z_NO_FLUSH : Z_FINISH);
        need_memory(status == Z_OK || status == Z_STREAM_END);
        text_add_bytes(out, (const char *)piece, sizeof piece - stream.avail_out);
    }
    deflateEnd(&stream);
}

void pprof_export(struct text *out, const struct profile *profile, enum measure measure)
{
    struct vector stacks = frames_of_tallies(profile);
    struct writer writer = {.profile = profile, .frames = frames_open(profile)};
    writer.site_locations = arena_alloc(profile->sites.count * sizeof(uint32_t));
    frames_check_size(&writer.frames, &stacks, NULL);
    add_heading(&writer, measure);
    add_tallies(&writer, &stacks);
    vector_free(&stacks);
    add_calls(&writer);
    add_gzip(out, &writer.body);
    text_free(&writer.body);
    text_free(&writer.sample);
    text_free(&writer.part);
    text_free(&writer.inner);
    table_free(&writer.strings);
    table_free(&writer.functions);
    table_free(&writer.locations);
    frames_close(&writer.frames);
}
