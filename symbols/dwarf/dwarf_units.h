/* symbols/dwarf/dwarf_units.h: reads the functions and lines of one unit of DWARF. Nothing here
   takes from the arena, so each thread may read units through a file of its own. */
#ifndef SYMBOLS_DWARF_DWARF_UNITS_H
#define SYMBOLS_DWARF_DWARF_UNITS_H

#include "symbols/dwarf/dwarf_lines.h"
#include "symbols/dwarf/dwarf_names.h"

/* A function's code, or one inlined copy of it. */
struct scope {
    uint64_t offset;
    uint32_t caller;       /* the scope that it is inlined into: its position + 1, or 0 */
    struct pe_range first; /* of its ranges: the one that a function is entered at */
    uint32_t function;     /* a position + 1; it and the call's place are 0 until they are read */
    uint32_t call_file, call_line;
};

/* What the copies of a function share. */
struct unit_function {
    struct name_parts parts;
    uint32_t file, line;  /* of its declaration */
    const char *spelling; /* its name as the source has it */
    /* Left to the main thread, since their strings are interned. */
    bool has_name, has_declaration;
    const char *name;
    struct source_frame declaration;
};

struct unit {
    uint64_t offset, end_offset, base;
    bool is_read, is_from_gcc;
    enum unit_language language;
    struct dwarf_lines lines;
    struct vector scopes, spans, functions, name_parts;
    struct vector shapes;        /* by abbreviation code: which attributes those entries have */
    struct table function_index; /* by the entry that inlined copies refer to */
};

void unit_read(struct unit *unit, struct dwarf_file *file);

/* Reads the rest of a scope, unless that is done. The result is valid until the next call. */
struct unit_function *unit_function_of(struct unit *unit, struct entry_names *names,
                                       struct scope *scope);

/* Frees what has been read, so that it can be read again. */
void unit_forget(struct unit *unit);

/* NULL for position 0. */
static inline struct scope *unit_scope(const struct unit *unit, uint32_t position)
{
    return position ? (struct scope *)unit->scopes.items + position - 1 : NULL;
}

#endif
