/* symbols/sources/source_exports.c: names from the export table, only for code that is provably
 * theirs. */
#include "base/bytes.h"
#include "pe/x86.h"
#include "support/arena.h"
#include "symbols/sources/demangle.h"
#include "symbols/sources/source_flow.h"

#include <string.h>

struct export_names {
    const struct module_info *module;
    struct pe_image image;
    struct vector map; /* a code map of the first byte of each named function */
    bool is_read;
    struct table bodies; /* that may get a name, until all have been tried */
};

/* An export that does nothing but jump to a function of no name. */
struct thunk {
    struct symbol symbol;
    uint32_t body_rva;
    uint32_t references; /* the calls and jumps to the body, its own among them */
};

struct thunks {
    const struct module_info *module;
    struct vector list;
    struct table by_body; /* to a position in the list + 1 */
};

static bool starts_function(const struct module_info *module, uint32_t rva)
{
    const struct code_range *function = module_range_at(module, rva);
    return function && function->symbol.rva == rva;
}

/* Of several names for one address, such as memset and _o_memset, shows the one with the fewest
   leading underscores, and then the first in the alphabet. The last in a code map is found. */
static bool comes_before(const void *first, const void *second)
{
    const struct code_range *a = first;
    const struct code_range *b = second;
    if (a->begin_rva != b->begin_rva)
        return a->begin_rva < b->begin_rva;
    return strspn(a->symbol.name, "_") > strspn(b->symbol.name, "_");
}

static void add_name(struct vector *map, uint32_t rva, struct symbol symbol)
{
    *APPEND(map, struct code_range) = (struct code_range){rva, rva + 1, symbol};
}

static void read_names(struct export_names *names, const struct pe_image *image)
{
    struct pe_exports exports;
    struct pe_export entry;
    pe_exports_open(image, &exports);
    for (uint32_t position = exports.name_count; position--;)
        if (pe_export_by_position(&exports, position, &entry) && !entry.forwarder &&
            starts_function(names->module, entry.rva))
            add_name(&names->map, entry.rva,
                     (struct symbol){.rva = entry.rva, .name = name_parse_export(entry.name)});
    need_memory(vector_sort(&names->map, sizeof(struct code_range), comes_before));
}

/* Where a function jumps to before it does anything, or 0. */
static uint32_t leading_jump(const struct pe_image *image, uint32_t rva)
{
    /* mov edi, edi; push ebp; mov ebp, esp; pop ebp */
    static const uint8_t empty_frame[] = {0x8b, 0xff, 0x55, 0x8b, 0xec, 0x5d};
    enum { HOT_PATCH_BYTES = 2, FRAME_BYTES = sizeof empty_frame, JUMP_BYTES = 5 };
    const uint8_t *code = pe_at(image, rva, FRAME_BYTES);
    if (code && image->machine == PE_MACHINE_I386 &&
        memcmp(code, empty_frame, HOT_PATCH_BYTES) == 0)
        rva += memcmp(code, empty_frame, FRAME_BYTES) == 0 ? FRAME_BYTES : HOT_PATCH_BYTES;
    code = pe_at(image, rva, JUMP_BYTES);
    struct x86_instruction first = x86_decode(image, rva, code, code ? JUMP_BYTES : 0);
    return first.flow == X86_JUMP ? first.target_rva : 0;
}

/* The function that an export wraps, or 0. Most of Cygwin's exports are a stub that pushes the real
   function's address, and jumps to shared code which holds signals back and then returns to it. */
static uint32_t wrapped_function(const struct pe_image *image, uint32_t rva)
{
    static const uint8_t lea_r10[] = {0x4c, 0x8d, 0x15};
    static const uint8_t push_r10[] = {0x41, 0x52};
    enum { PUSH_AT = sizeof lea_r10 + 4, JUMP_AT = PUSH_AT + sizeof push_r10 };
    const uint8_t *code = pe_at(image, rva, JUMP_AT);
    bool is_stub = code && image->machine == PE_MACHINE_AMD64 &&
                   memcmp(code, lea_r10, sizeof lea_r10) == 0 &&
                   memcmp(code + PUSH_AT, push_r10, sizeof push_r10) == 0 &&
                   leading_jump(image, rva + JUMP_AT);
    return is_stub ? rva + PUSH_AT + load_u32(code + sizeof lea_r10) : 0;
}

static void count_reference(void *context, uint32_t rva, struct x86_instruction instruction)
{
    struct thunks *thunks = context;
    uint32_t body_rva = instruction.target_rva;
    uint32_t number = body_rva ? pair_find(&thunks->by_body, 0, body_rva) : 0;
    const struct code_range *from = number ? module_range_at(thunks->module, rva) : NULL;
    if (from && from->symbol.rva != body_rva)
        ((struct thunk *)thunks->list.items)[number - 1].references++;
}

/* Names each body that has one reference, and frees the list. */
static void add_sole_names(struct export_names *names, struct thunks *thunks)
{
    FOR_EACH (const struct thunk, thunk, &thunks->list)
        if (thunk->references == 1)
            add_name(&names->map, thunk->body_rva, thunk->symbol);
    code_map_sort(&names->map);
    vector_free(&thunks->list);
    table_free(&thunks->by_body);
}

/* A body that other code enters too may be a helper that they share, so it stays unnamed. */
static void name_bodies(struct export_names *names, const struct pe_image *image)
{
    struct thunks thunks = {.module = names->module};
    FOR_EACH (const struct code_range, name, &names->map) {
        uint32_t body_rva = leading_jump(image, name->begin_rva);
        if (starts_function(names->module, body_rva) && !code_map_find(&names->map, body_rva))
            *PAIR_ITEM(&thunks.by_body, 0, body_rva, &thunks.list, struct thunk, .body_rva = 0) =
                (struct thunk){.symbol = name->symbol, .body_rva = body_rva};
    }
    if (thunks.list.count)
        x86_each_instruction(image, count_reference, &thunks);
    add_sole_names(names, &thunks);
}

/* A wrapped function is the export itself, whoever else calls it, unless two stubs wrap it. */
static void name_wrapped(struct export_names *names, const struct pe_image *image)
{
    struct thunks stubs = {0};
    FOR_EACH (const struct code_range, name, &names->map) {
        uint32_t body_rva = wrapped_function(image, name->begin_rva);
        if (!starts_function(names->module, body_rva) || code_map_find(&names->map, body_rva))
            continue;
        struct thunk *stub =
            PAIR_ITEM(&stubs.by_body, 0, body_rva, &stubs.list, struct thunk, .body_rva = body_rva);
        stub->references += stub->symbol.rva != name->symbol.rva;
        stub->symbol = name->symbol;
    }
    add_sole_names(names, &stubs);
}

/* Naming bodies means decoding all the code, so this notes which functions could gain by it. */
static void note_bodies(struct export_names *names)
{
    FOR_EACH (const struct code_range, name, &names->map) {
        uint32_t body_rva = leading_jump(&names->image, name->begin_rva);
        const uint32_t rvas[] = {body_rva, wrapped_function(&names->image, name->begin_rva),
                                 wrapped_function(&names->image, body_rva)};
        for (size_t i = 0; i < COUNT_OF(rvas); i++)
            if (rvas[i] && !code_map_find(&names->map, rvas[i]))
                *pair_value(&names->bodies, 0, rvas[i]) = 1;
    }
}

static void *open_exports(struct module_info *module, const struct module_file *file)
{
    struct export_names *names = arena_alloc(sizeof *names);
    *names = (struct export_names){.module = module, .image = file->image};
    return names;
}

static bool find(void *self, uint32_t rva, struct symbol *symbol)
{
    struct export_names *names = self;
    const struct code_range *function = module_range_at(names->module, rva);
    if (!function)
        return false;
    if (!names->is_read) {
        names->is_read = true;
        read_names(names, &names->image);
        note_bodies(names);
    }
    if (pair_find(&names->bodies, 0, function->symbol.rva)) {
        table_free(&names->bodies);
        name_bodies(names, &names->image);
        name_wrapped(names, &names->image);
    }
    const struct code_range *found = code_map_find(&names->map, function->symbol.rva);
    if (found)
        *symbol = found->symbol;
    return found != NULL;
}

static void close_exports(void *self)
{
    struct export_names *names = self;
    vector_free(&names->map);
    table_free(&names->bodies);
}

const struct symbol_source exports_source = {
    .open = open_exports, .find = find, .close = close_exports};
