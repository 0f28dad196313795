/* symbols/dwarf/dwarf_units.c: lists a unit's scopes at once, and reads each when it is needed. */
#include "symbols/dwarf/dwarf_units.h"

#include "support/arena.h"
#include "symbols/dwarf/dwarf_spans.h"

#include <string.h>

enum shape { SHAPE_IS_KNOWN = 1, SHAPE_HAS_CODE = 2, SHAPE_DECLARES = 4, SHAPE_IS_LAST = 8 };

/* libdwarf goes through all of an entry's attributes to find that one is absent. */
static uint8_t shape_of(struct dwarf_file *file, struct unit *unit, Dwarf_Die entry)
{
    enum { MAX_CODES = 4096 };
    uint8_t alone = 0;
    size_t code = (size_t)dwarf_die_abbrev_code(entry);
    if (code < MAX_CODES && code >= unit->shapes.count)
        must_extend(&unit->shapes, code + 1 - unit->shapes.count, 1);
    uint8_t *shape = code < MAX_CODES ? (uint8_t *)unit->shapes.items + code : &alone;
    if (*shape)
        return *shape;
    *shape = SHAPE_IS_KNOWN;
    if (entry_has(file, entry, DW_AT_low_pc) || entry_has(file, entry, DW_AT_ranges))
        *shape |= SHAPE_HAS_CODE;
    if (entry_has(file, entry, DW_AT_decl_file) || entry_has(file, entry, DW_AT_decl_line) ||
        entry_has(file, entry, DW_AT_name))
        *shape |= SHAPE_DECLARES;
    /* GCC points from each entry with children to the next, unless there is none. To find that out,
       libdwarf would go through all the descendants again. */
    Dwarf_Half has_children = false;
    if (unit->is_from_gcc && dwarf_die_abbrev_children_flag(entry, &has_children) == DW_DLV_OK &&
        has_children && !entry_has(file, entry, DW_AT_sibling))
        *shape |= SHAPE_IS_LAST;
    return *shape;
}

struct level {
    Dwarf_Die entry;
    uint32_t scope; /* that holds it: the position + 1, or 0 */
    bool is_local;  /* it is in a function */
};

/* Notes the entry if it has code. Returns what holds for its children, with the first of them
   unless none can have code. */
static struct level visit(struct dwarf_file *file, struct unit *unit, struct level level)
{
    uint16_t tag = entry_tag(file, level.entry);
    switch (tag) {
    case DW_TAG_subprogram:
    case DW_TAG_inlined_subroutine: {
        size_t spans = unit->spans.count;
        uint32_t caller = tag == DW_TAG_subprogram ? 0 : level.scope;
        if (shape_of(file, unit, level.entry) & SHAPE_HAS_CODE)
            spans_add_entry(&unit->spans, file, level.entry, unit->base,
                            (uint32_t)unit->scopes.count + 1);
        level.scope = 0;
        level.is_local = true;
        if (caller || unit->spans.count != spans) {
            *APPEND(&unit->scopes, struct scope) =
                (struct scope){.offset = entry_offset(file, level.entry),
                               .caller = caller,
                               .first = spans_range(&unit->spans, spans)};
            level.scope = (uint32_t)unit->scopes.count;
        }
        break;
    }
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
        /* Classes are most of a C++ unit, and only local ones hold their methods' code. */
        if (unit->language == LANGUAGE_CXX && !level.is_local)
            return (struct level){0};
        break;
    case DW_TAG_namespace:
    case DW_TAG_module:
    case DW_TAG_lexical_block:
    case DW_TAG_try_block:
    case DW_TAG_catch_block:
        break;
    default:
        return (struct level){0};
    }
    level.entry = entry_child(file, level.entry);
    return level;
}

static Dwarf_Die next_of(struct dwarf_file *file, struct unit *unit, Dwarf_Die entry)
{
    if (!(shape_of(file, unit, entry) & SHAPE_IS_LAST))
        return entry_next(file, entry);
    dwarf_file_spend(file, 1);
    dwarf_dealloc_die(entry);
    return NULL;
}

static void read_scopes(struct dwarf_file *file, struct unit *unit, Dwarf_Die root)
{
    struct level levels[DWARF_MAX_DEPTH] = {{.entry = entry_child(file, root)}};
    for (size_t depth = 0; depth || levels[0].entry;) {
        if (!levels[depth].entry) {
            depth--;
        } else if (depth + 1 < DWARF_MAX_DEPTH) {
            levels[depth + 1] = visit(file, unit, levels[depth]);
            depth++;
            continue;
        }
        levels[depth].entry = next_of(file, unit, levels[depth].entry);
    }
    spans_sort(&unit->spans);
}

void unit_read(struct unit *unit, struct dwarf_file *file)
{
    enum { CXX_17 = 0x2a, CXX_20 = 0x2b }; /* newer than some versions of dwarf.h */
    unit->is_read = true;
    Dwarf_Die root = dwarf_file_spend(file, 1) ? entry_at(file, unit->offset) : NULL;
    if (!root)
        return;
    uint64_t language = entry_number(file, root, DW_AT_language);
    bool is_cxx = language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
                  language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14 ||
                  language == CXX_17 || language == CXX_20;
    bool is_fortran = language == DW_LANG_Fortran90 || language == DW_LANG_Fortran95 ||
                      language == DW_LANG_Fortran03 || language == DW_LANG_Fortran08 ||
                      language == DW_LANG_Fortran77;
    unit->language = is_cxx ? LANGUAGE_CXX : is_fortran ? LANGUAGE_FORTRAN : LANGUAGE_OTHER;
    const char *producer = entry_text(file, root, DW_AT_producer);
    unit->is_from_gcc = producer && strncmp(producer, "GNU ", strlen("GNU ")) == 0;
    dwarf_lines_read(&unit->lines, file, root);
    read_scopes(file, unit, root);
    dwarf_dealloc_die(root);
}

/* Each attribute may be left to the entry that this one is a copy or the definition of. A file's
   number holds only in its own unit, which with -flto is another. */
static void read_declaration(struct unit_function *function, struct dwarf_file *file,
                             const struct unit *unit, uint64_t offset)
{
    function->file = UINT32_MAX;
    for (uint32_t steps = 0;
         offset > unit->offset && offset < unit->end_offset && steps < DWARF_MAX_REFERENCES;
         steps++) {
        Dwarf_Die entry = entry_at(file, offset);
        if (!entry)
            break;
        if (function->file == UINT32_MAX && entry_has(file, entry, DW_AT_decl_file))
            function->file = (uint32_t)entry_number(file, entry, DW_AT_decl_file);
        if (!function->line)
            function->line = (uint32_t)entry_number(file, entry, DW_AT_decl_line);
        if (!function->spelling)
            function->spelling = entry_text(file, entry, DW_AT_name);
        offset = entry_reference(file, entry, DW_AT_abstract_origin);
        offset = offset ? offset : entry_reference(file, entry, DW_AT_specification);
        dwarf_dealloc_die(entry);
    }
}

static void read_scope(struct unit *unit, struct entry_names *names, struct scope *scope)
{
    struct dwarf_file *file = names->file;
    uint64_t origin = 0;
    bool is_shared = false;
    Dwarf_Die entry = scope->caller ? entry_at(file, scope->offset) : NULL;
    if (entry) {
        origin = entry_reference(file, entry, DW_AT_abstract_origin);
        scope->call_file = (uint32_t)entry_number(file, entry, DW_AT_call_file);
        scope->call_line = (uint32_t)entry_number(file, entry, DW_AT_call_line);
        is_shared = origin && !(shape_of(file, unit, entry) & SHAPE_DECLARES);
        dwarf_dealloc_die(entry);
    }
    uint32_t *position = is_shared ? entry_value(&unit->function_index, origin) : &scope->function;
    if (!*position) {
        struct unit_function *function = APPEND(&unit->functions, struct unit_function);
        function->parts = entry_names_read(names, origin ? origin : scope->offset, unit->language,
                                           &unit->name_parts);
        read_declaration(function, file, unit, is_shared ? origin : scope->offset);
        *position = (uint32_t)unit->functions.count;
    }
    scope->function = *position;
}

struct unit_function *unit_function_of(struct unit *unit, struct entry_names *names,
                                       struct scope *scope)
{
    if (!scope->function)
        read_scope(unit, names, scope);
    return (struct unit_function *)unit->functions.items + scope->function - 1;
}

void unit_forget(struct unit *unit)
{
    dwarf_lines_free(&unit->lines);
    vector_free(&unit->scopes);
    vector_free(&unit->spans);
    vector_free(&unit->functions);
    vector_free(&unit->shapes);
    vector_free(&unit->name_parts);
    table_free(&unit->function_index);
    *unit =
        (struct unit){.offset = unit->offset, .end_offset = unit->end_offset, .base = unit->base};
}
