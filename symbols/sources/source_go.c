/* symbols/sources/source_go.c: Go's functions, inlined calls and lines, from the program's own
   table. It goes before any DWARF, so that stripping a build changes no answer. */
#include "base/bytes.h"
#include "pe/go_table.h"
#include "support/arena.h"
#include "symbols/sources/source.h"

#include <string.h>

enum { MAX_INLINED_DEPTH = 256, CALLS_TO_CHECK = 32 };
/* Which word of `moduledata` points to the functions' data, from Go 1.18 to 1.26. New releases add
   words before it without changing the table's version, so each place is tried. */
enum { FIRST_DATA_WORD = 38, LAST_DATA_WORD = 48 };

struct go_names {
    struct go_table table;
    const uint8_t *data; /* of the functions, with their inlined calls; or NULL */
    uint32_t data_size;
    struct vector table_copy, data_copy;
    struct function_ids *ids;
    struct vector *functions;
};

struct inlined_call {
    const char *name; /* NULL if there is none, or it is damaged */
    uint32_t caller_rva;
};

/* Drops the arguments of a generic function or type, as Go's own tracebacks do. */
static const char *intern_function(const char *name)
{
    const char *first = name ? strchr(name, '[') : NULL;
    const char *last = first ? strrchr(first, ']') : NULL;
    if (last && strncmp(name, "type:", strlen("type:")) != 0 &&
        strncmp(name, "type..", strlen("type..")) != 0)
        name = arena_format("%.*s[...%s", (int)(first - name), name, last);
    return intern_name(name);
}

static struct inlined_call inlined_call(const struct go_names *names, struct go_function function,
                                        int32_t index)
{
    const struct go_table *table = &names->table;
    uint64_t entry_bytes = table->has_start_lines ? 16 : 20;
    uint64_t entry = go_inlined_calls(table, function) + (uint32_t)index * entry_bytes;
    if (index < 0 || !names->data || entry + entry_bytes > names->data_size)
        return (struct inlined_call){0};
    const uint8_t *fields = names->data + entry + (table->has_start_lines ? 4 : 12);
    uint32_t caller_rva = function.rva + load_u32(fields + 4);
    /* A caller comes before what is inlined into it. */
    if (go_value_at(table, function, GO_LINE, caller_rva) < 0 ||
        go_value_at(table, function, GO_INLINED_CALL, caller_rva) >= index)
        return (struct inlined_call){0};
    return (struct inlined_call){go_name_at(table, load_u32(fields)), caller_rva};
}

static bool has_sound_calls(const struct go_names *names)
{
    uint32_t checked = 0;
    struct go_function function;
    for (uint32_t i = 0; i < names->table.function_count && checked < CALLS_TO_CHECK; i++) {
        if (!go_function_by_index(&names->table, i, &function) ||
            go_inlined_calls(&names->table, function) == UINT32_MAX)
            continue;
        if (!inlined_call(names, function, 0).name)
            return false;
        checked++;
    }
    return true;
}

static const uint8_t *keep(struct vector *copy, const uint8_t *bytes, uint32_t size)
{
    return memcpy(must_extend(copy, size, 1), bytes, size);
}

static void find_data(struct go_names *names, const struct pe_image *image)
{
    for (uint32_t i = FIRST_DATA_WORD; i <= LAST_DATA_WORD; i++) {
        const uint8_t *word = pe_at(image, names->table.descriptor_rva + i * image->pointer_bytes,
                                    image->pointer_bytes);
        uint64_t address = !word ? 0 : image->pointer_bytes == 8 ? load_u64(word) : load_u32(word);
        names->data = go_section_rest(image, address - image->image_base, &names->data_size);
        if (names->data && has_sound_calls(names)) {
            names->data = keep(&names->data_copy, names->data, names->data_size);
            return;
        }
    }
    names->data = NULL;
}

static void read_frames(void *self, uint32_t rva, struct vector *frames)
{
    const struct go_names *names = self;
    const struct go_table *table = &names->table;
    struct go_function function;
    if (!go_function_at(table, rva, &function))
        return;
    for (size_t depth = 0; depth < MAX_INLINED_DEPTH; depth++) {
        struct inlined_call call =
            inlined_call(names, function, go_value_at(table, function, GO_INLINED_CALL, rva));
        int32_t line = go_value_at(table, function, GO_LINE, rva);
        *APPEND(frames, struct source_frame) = (struct source_frame){
            intern_function(call.name ? call.name : go_function_name(table, function)),
            intern_path(go_file_at(table, function, rva)), line < 0 ? 0 : (uint32_t)line};
        if (!call.name)
            break;
        rva = call.caller_rva;
    }
}

static struct symbol identify(void *self, struct source_frame frame)
{
    return function_ids_get(((struct go_names *)self)->ids, frame.name, frame.file);
}

/* The instances of a generic function are one function, at the address of the first. */
static void list_functions(struct go_names *names, const struct pe_image *image)
{
    struct vector frames = {0};
    struct go_function function;
    for (uint32_t i = 0; i < names->table.function_count; i++) {
        frames.count = 0;
        if (!go_function_by_index(&names->table, i, &function) ||
            function.rva >= SYMBOL_FIRST_SYNTHETIC || !pe_is_code(image, function.rva))
            continue;
        read_frames(names, function.rva, &frames);
        const struct source_frame *outer =
            frames.count ? (const struct source_frame *)frames.items + frames.count - 1 : NULL;
        if (!outer || !outer->name)
            continue;
        function_ids_bind(names->ids, outer->name, outer->file, function.rva);
        *APPEND(names->functions, struct code_range) =
            (struct code_range){function.rva, function.end_rva, identify(names, *outer)};
    }
    code_map_sort(names->functions);
    vector_free(&frames);
}

static void *open_go(struct module_info *module, const struct module_file *file)
{
    struct go_table table;
    if (!go_table_open(&table, &file->image, file->image.image_base))
        return NULL;
    struct go_names *names = arena_alloc(sizeof *names);
    *names = (struct go_names){.table = table, .ids = &module->ids, .functions = &module->go};
    names->table.bytes = keep(&names->table_copy, table.bytes, table.size);
    find_data(names, &file->image);
    list_functions(names, &file->image);
    module->status.has_symbols = module->status.has_lines = true;
    return names;
}

static bool find(void *self, uint32_t rva, struct symbol *symbol)
{
    const struct code_range *range = code_map_find(((struct go_names *)self)->functions, rva);
    if (range)
        *symbol = range->symbol;
    return range != NULL;
}

static void close_go(void *self)
{
    struct go_names *names = self;
    vector_free(&names->table_copy);
    vector_free(&names->data_copy);
}

const struct symbol_source go_source = {
    .open = open_go, .find = find, .frames = read_frames, .identify = identify, .close = close_go};
