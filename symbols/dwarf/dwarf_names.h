/* symbols/dwarf/dwarf_names.h: the name of a function's entry in DWARF. */
#ifndef SYMBOLS_DWARF_DWARF_NAMES_H
#define SYMBOLS_DWARF_DWARF_NAMES_H

#include "base/table.h"
#include "symbols/dwarf/dwarf_file.h"

/* Remembers what has been read. It starts as all zeros but for `file`. */
struct entry_names {
    struct dwarf_file *file;
    struct table name_index, family_index;
    struct vector names, families, children;
};

/* The mangled name if there is one; or else, if `is_cxx`, the name with its namespaces and classes
   but no parameters; or else the plain name. It is interned, or NULL if the entry has none. */
const char *entry_names_get(struct entry_names *names, uint64_t offset, bool is_cxx);
void entry_names_free(struct entry_names *names);

#endif
