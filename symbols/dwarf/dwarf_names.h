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

enum unit_language { LANGUAGE_OTHER, LANGUAGE_CXX, LANGUAGE_FORTRAN };

/* The mangled name if there is one; or else, for C++, the name with its namespaces and classes
   but no parameters; for Fortran, the symbol that gfortran would give; or else the plain name. It
   is interned, or NULL if the entry has none. */
const char *entry_names_get(struct entry_names *names, uint64_t offset,
                            enum unit_language language);
void entry_names_free(struct entry_names *names);

#endif
