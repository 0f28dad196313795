/* symbols/dwarf/dwarf_reader.c: reads a unit's functions and lines when an address first falls in
 * it. */
#include "symbols/dwarf/dwarf_reader.h"

#include "support/arena.h"
#include "symbols/dwarf/dwarf_ahead.h"
#include "symbols/dwarf/dwarf_spans.h"
#include "symbols/files/name_warnings.h"

#include <string.h>

struct location {
    uint32_t rva;
    struct unit *unit;   /* or NULL */
    struct scope *scope; /* the innermost, or NULL */
};

struct dwarf {
    struct dwarf_file *file;
    const char *path;
    struct vector units, spans;
    struct entry_names names;
    struct dwarf_ahead ahead;
    struct location last;
    bool has_warned_of_damage, has_warned_of_names;
};

static void list_units(struct dwarf *dwarf)
{
    struct dwarf_file *file = dwarf->file;
    while (dwarf_file_next_unit(file)) {
        Dwarf_Die entry = NULL;
        Dwarf_Addr base = 0;
        if (!dwarf_file_ok(file, dwarf_siblingof_b(file->debug, NULL, true, &entry, &file->error)))
            continue;
        dwarf_file_ok(file, dwarf_lowpc(entry, &base, &file->error));
        *APPEND(&dwarf->units, struct unit) = (struct unit){.offset = entry_offset(file, entry),
                                                            .end_offset = file->next_unit_offset,
                                                            .base = base};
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

/* Where several units describe a function, the linker has kept the first one's code. */
static struct unit *find_unit(const struct dwarf *dwarf, uint32_t rva)
{
    uint32_t position = spans_find(&dwarf->spans, rva).first;
    return position ? (struct unit *)dwarf->units.items + position - 1 : NULL;
}

void dwarf_read_ahead(struct dwarf *dwarf, const uint32_t *rvas, size_t count)
{
    struct vector wanted = {0};
    for (size_t i = 0; i < count; i++) {
        struct unit *unit = find_unit(dwarf, rvas[i]);
        if (unit && !unit->is_read)
            *APPEND(&wanted, struct wanted_address) = (struct wanted_address){unit, rvas[i]};
    }
    dwarf_ahead_read(&dwarf->ahead, dwarf->file, &wanted);
    vector_free(&wanted);
}

/* An address is asked about several times in a row. */
static struct location locate(struct dwarf *dwarf, uint32_t rva)
{
    if (dwarf->last.unit && dwarf->last.rva == rva)
        return dwarf->last;
    struct unit *unit = find_unit(dwarf, rva);
    if (unit && !unit->is_read)
        unit_read(unit, dwarf->file);
    return dwarf->last = (struct location){
               rva, unit, unit ? unit_scope(unit, spans_find(&unit->spans, rva).last) : NULL};
}

static const char *name_of(struct dwarf *dwarf, struct unit *unit, struct scope *scope)
{
    struct unit_function *function = unit_function_of(unit, &dwarf->names, scope);
    if (!function->has_name)
        function->name = name_parts_join(&unit->name_parts, function->parts, unit->language);
    function->has_name = true;
    if (function->name || !scope->caller || dwarf->file->is_damaged || dwarf->has_warned_of_names)
        return function->name;
    dwarf->has_warned_of_names = true;
    warn_of_names("the DWARF of %s does not name some inlined functions, so their time goes to the "
                  "functions that hold them; to see them, build without -flto or use --by line",
                  dwarf->path);
    return NULL;
}

void dwarf_frames(struct dwarf *dwarf, uint32_t rva, struct vector *frames)
{
    struct location at = locate(dwarf, rva);
    struct source_frame frame =
        at.unit ? dwarf_lines_find(&at.unit->lines, rva) : (struct source_frame){0};
    frames->count = 0;
    if (!at.scope && frame.file)
        *APPEND(frames, struct source_frame) = frame;
    for (struct scope *scope = at.scope; scope; scope = unit_scope(at.unit, scope->caller)) {
        frame.name = name_of(dwarf, at.unit, scope);
        *APPEND(frames, struct source_frame) = frame;
        if (scope->caller)
            frame = dwarf_lines_place(&at.unit->lines, scope->call_file, scope->call_line);
    }
    warn_of_damage(dwarf);
}

struct symbol dwarf_function(struct dwarf *dwarf, uint32_t rva)
{
    struct symbol symbol = {.rva = rva};
    struct location at = locate(dwarf, rva);
    struct scope *scope = at.scope;
    while (scope && scope->caller)
        scope = unit_scope(at.unit, scope->caller);
    if (scope)
        symbol = (struct symbol){scope->first.rva, rva - scope->first.rva >= scope->first.bytes,
                                 name_of(dwarf, at.unit, scope)};
    warn_of_damage(dwarf);
    return symbol;
}

static struct source_frame declaration_of(struct dwarf *dwarf, struct unit *unit,
                                          struct scope *scope)
{
    struct unit_function *function = unit_function_of(unit, &dwarf->names, scope);
    if (!function->has_declaration) {
        const char *name = function->spelling;
        function->declaration = dwarf_lines_place(&unit->lines, function->file, function->line);
        function->declaration.name =
            name ? intern_name(arena_string(name, strcspn(name, "<"))) : NULL;
    }
    function->has_declaration = true;
    return function->declaration;
}

void dwarf_checks(struct dwarf *dwarf, uint32_t rva, const struct vector *frames,
                  struct vector *checks)
{
    struct location at = locate(dwarf, rva);
    FOR_EACH (const struct source_frame, frame, frames)
        if (frame->file)
            dwarf_lines_add_checksum(&at.unit->lines, frame->file, checks);
    for (struct scope *scope = at.scope; scope; scope = unit_scope(at.unit, scope->caller)) {
        struct source_frame place = declaration_of(dwarf, at.unit, scope);
        if (place.name && place.line)
            *APPEND(checks, struct source_check) = (struct source_check){.kind = PACKED_DECLARATION,
                                                                         .line = place.line,
                                                                         .file = place.file,
                                                                         .name = place.name};
    }
}

void dwarf_close(struct dwarf *dwarf)
{
    FOR_EACH (struct unit, unit, &dwarf->units)
        unit_forget(unit);
    vector_free(&dwarf->units);
    vector_free(&dwarf->spans);
    entry_names_free(&dwarf->names);
    dwarf_ahead_free(&dwarf->ahead);
    dwarf_file_close(dwarf->file);
}
