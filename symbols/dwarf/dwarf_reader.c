/* symbols/dwarf/dwarf_reader.c: reads a unit's functions and lines when an address first falls in
 * it. */
#include "symbols/dwarf/dwarf_reader.h"

#include "support/arena.h"
#include "symbols/dwarf/dwarf_lines.h"
#include "symbols/dwarf/dwarf_names.h"
#include "symbols/dwarf/dwarf_spans.h"
#include "symbols/files/name_warnings.h"

#include <string.h>

/* A function's code, or one inlined copy of it. */
struct scope {
    uint64_t offset;
    uint32_t caller; /* the scope that it is inlined into: its position + 1, or 0 */
    uint32_t call_file, call_line;
    struct pe_range first; /* of its ranges: the one that a function is entered at */
    bool is_read;          /* the call's place and the name */
    const char *name;
    bool has_declaration;            /* it has been sought */
    struct source_frame declaration; /* with the name as the source spells it */
};

struct unit {
    uint64_t offset, base;
    bool is_read;
    enum unit_language language;
    struct dwarf_lines lines;
    struct vector scopes, spans;
};

struct dwarf {
    struct dwarf_file *file;
    const char *path;
    struct vector units, spans;
    struct entry_names names;
    bool has_warned_of_damage, has_warned_of_names;
};

static void list_units(struct dwarf *dwarf)
{
    struct dwarf_file *file = dwarf->file;
    Dwarf_Unsigned next = 0;
    while (
        dwarf_file_ok(file, dwarf_next_cu_header_d(file->debug, true, NULL, NULL, NULL, NULL, NULL,
                                                   NULL, NULL, NULL, &next, NULL, &file->error)) &&
        dwarf_file_spend(file, 1)) {
        Dwarf_Die entry = NULL;
        Dwarf_Addr base = 0;
        if (!dwarf_file_ok(file, dwarf_siblingof_b(file->debug, NULL, true, &entry, &file->error)))
            continue;
        dwarf_file_ok(file, dwarf_lowpc(entry, &base, &file->error));
        *APPEND(&dwarf->units, struct unit) =
            (struct unit){.offset = entry_offset(file, entry), .base = base};
        spans_add_entry(&dwarf->spans, file, entry, base, (uint32_t)dwarf->units.count);
        dwarf_dealloc_die(entry);
    }
    file->is_damaged |= !dwarf->units.count;
    spans_sort(&dwarf->spans);
}

static void warn_of_damage(struct dwarf *dwarf)
{
    if (dwarf->file->is_damaged && !dwarf->has_warned_of_damage)
        warn_of_names("the DWARF of %s is damaged or of an unknown kind, so lines and inlined "
                      "functions may be missing or wrong; copy or build it again",
                      dwarf->path);
    dwarf->has_warned_of_damage = dwarf->file->is_damaged;
}

struct dwarf *dwarf_open(const char *path, const struct pe_image *image)
{
    struct dwarf_file *file = dwarf_file_open(path, image);
    if (!file)
        return NULL;
    struct dwarf *dwarf = arena_alloc(sizeof *dwarf);
    *dwarf = (struct dwarf){.file = file, .path = path, .names = {.file = file}};
    if (file->debug)
        list_units(dwarf);
    warn_of_damage(dwarf);
    return dwarf;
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
        levels[depth].entry = entry_next(file, levels[depth].entry);
    }
    spans_sort(&unit->spans);
}

static void read_unit(struct dwarf_file *file, struct unit *unit)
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
    dwarf_lines_read(&unit->lines, file, root);
    read_scopes(file, unit, root);
    dwarf_dealloc_die(root);
}

static void read_scope(struct dwarf *dwarf, const struct unit *unit, struct scope *scope)
{
    struct dwarf_file *file = dwarf->file;
    scope->is_read = true;
    Dwarf_Die entry = entry_at(file, scope->offset);
    if (!entry)
        return;
    uint64_t origin = 0;
    if (scope->caller) {
        origin = entry_reference(file, entry, DW_AT_abstract_origin);
        scope->call_file = (uint32_t)entry_number(file, entry, DW_AT_call_file);
        scope->call_line = (uint32_t)entry_number(file, entry, DW_AT_call_line);
    }
    dwarf_dealloc_die(entry);
    scope->name = entry_names_get(&dwarf->names, origin ? origin : scope->offset, unit->language);
    if (scope->name || !scope->caller || file->is_damaged || dwarf->has_warned_of_names)
        return;
    dwarf->has_warned_of_names = true;
    warn_of_names("the DWARF of %s does not name some inlined functions, so their time goes to the "
                  "functions that hold them; to see them, build without -flto or use --by line",
                  dwarf->path);
}

static void read_frames(struct dwarf *dwarf, struct unit *unit, uint32_t rva, struct vector *frames)
{
    if (!unit->is_read)
        read_unit(dwarf->file, unit);
    struct source_frame frame = dwarf_lines_find(&unit->lines, rva);
    uint32_t position = spans_find(&unit->spans, rva).last;
    if (!position && frame.file)
        *APPEND(frames, struct source_frame) = frame;
    while (position) {
        struct scope *scope = (struct scope *)unit->scopes.items + position - 1;
        if (!scope->is_read)
            read_scope(dwarf, unit, scope);
        frame.name = scope->name;
        *APPEND(frames, struct source_frame) = frame;
        position = scope->caller;
        if (position)
            frame = dwarf_lines_place(&unit->lines, scope->call_file, scope->call_line);
    }
}

void dwarf_frames(struct dwarf *dwarf, uint32_t rva, struct vector *frames)
{
    /* Where several units describe a function, the linker has kept the first one's code. */
    uint32_t position = spans_find(&dwarf->spans, rva).first;
    frames->count = 0;
    if (position)
        read_frames(dwarf, (struct unit *)dwarf->units.items + position - 1, rva, frames);
    warn_of_damage(dwarf);
}

struct symbol dwarf_function(struct dwarf *dwarf, uint32_t rva)
{
    struct symbol symbol = {.rva = rva};
    uint32_t number = spans_find(&dwarf->spans, rva).first;
    if (!number)
        return symbol;
    struct unit *unit = (struct unit *)dwarf->units.items + number - 1;
    if (!unit->is_read)
        read_unit(dwarf->file, unit);
    struct scope *scope = NULL;
    for (uint32_t at = spans_find(&unit->spans, rva).last; at; at = scope->caller)
        scope = (struct scope *)unit->scopes.items + at - 1;
    if (scope && !scope->is_read)
        read_scope(dwarf, unit, scope);
    if (scope)
        symbol = (struct symbol){scope->first.rva, rva - scope->first.rva >= scope->first.bytes,
                                 scope->name};
    warn_of_damage(dwarf);
    return symbol;
}

/* Each attribute may be left to the entry that this one is a copy or the definition of. A file's
   number holds only in its own unit, which with -flto is another. */
static struct source_frame read_declaration(struct dwarf_file *file, struct unit *unit,
                                            uint64_t offset, uint64_t unit_end)
{
    uint64_t number = UINT32_MAX;
    uint64_t line = 0;
    const char *name = NULL;
    for (uint32_t steps = 0;
         offset > unit->offset && offset < unit_end && steps < DWARF_MAX_REFERENCES; steps++) {
        Dwarf_Die entry = entry_at(file, offset);
        if (!entry)
            break;
        if (number == UINT32_MAX && entry_has(file, entry, DW_AT_decl_file))
            number = entry_number(file, entry, DW_AT_decl_file);
        line = line ? line : entry_number(file, entry, DW_AT_decl_line);
        name = name ? name : entry_text(file, entry, DW_AT_name);
        offset = entry_reference(file, entry, DW_AT_abstract_origin);
        offset = offset ? offset : entry_reference(file, entry, DW_AT_specification);
        dwarf_dealloc_die(entry);
    }
    struct source_frame place = dwarf_lines_place(&unit->lines, (uint32_t)number, (uint32_t)line);
    place.name = name ? intern_name(arena_string(name, strcspn(name, "<"))) : NULL;
    return place;
}

void dwarf_checks(struct dwarf *dwarf, uint32_t rva, const struct vector *frames,
                  struct vector *checks)
{
    uint32_t number = spans_find(&dwarf->spans, rva).first;
    struct unit *unit = (struct unit *)dwarf->units.items + number - 1;
    uint64_t unit_end = number < dwarf->units.count ? unit[1].offset : UINT64_MAX;
    FOR_EACH (const struct source_frame, frame, frames)
        if (frame->file)
            dwarf_lines_add_checksum(&unit->lines, frame->file, checks);
    for (uint32_t position = spans_find(&unit->spans, rva).last; position;) {
        struct scope *scope = (struct scope *)unit->scopes.items + position - 1;
        if (!scope->has_declaration)
            scope->declaration = read_declaration(dwarf->file, unit, scope->offset, unit_end);
        scope->has_declaration = true;
        struct source_frame place = scope->declaration;
        if (place.name && place.line)
            *APPEND(checks, struct source_check) = (struct source_check){.kind = PACKED_DECLARATION,
                                                                         .line = place.line,
                                                                         .file = place.file,
                                                                         .name = place.name};
        position = scope->caller;
    }
}

void dwarf_close(struct dwarf *dwarf)
{
    FOR_EACH (struct unit, unit, &dwarf->units) {
        dwarf_lines_free(&unit->lines);
        vector_free(&unit->scopes);
        vector_free(&unit->spans);
    }
    vector_free(&dwarf->units);
    vector_free(&dwarf->spans);
    entry_names_free(&dwarf->names);
    dwarf_file_close(dwarf->file);
}
