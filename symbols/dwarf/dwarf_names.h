/* symbols/dwarf/dwarf_names.h: the name of a function's entry in DWARF. */
#ifndef SYMBOLS_DWARF_DWARF_NAMES_H
#define SYMBOLS_DWARF_DWARF_NAMES_H

#include "symbols/dwarf/dwarf_file.h"

/* Remembers which entries hold which. It starts as all zeros but for `file`. */
struct entry_names {
    struct dwarf_file *file;
    struct table family_index;
    struct vector families, children;
};

enum unit_language { LANGUAGE_OTHER, LANGUAGE_CXX, LANGUAGE_FORTRAN };

/* What a name is made from, as a range in a vector of parts. */
struct name_parts {
    uint32_t first, count;
};

/* Adds an entry's parts to the vector. It takes nothing from the arena. */
struct name_parts entry_names_read(struct entry_names *names, uint64_t offset,
                                   enum unit_language language, struct vector *parts);
void entry_names_free(struct entry_names *names);

/* The mangled name if there is one; or else, for C++, the name with its namespaces and classes
   but no parameters; for Fortran, the symbol that gfortran would give; or else the plain name. It
   is interned, or NULL if the entry has none. */
const char *name_parts_join(const struct vector *parts, struct name_parts name,
                            enum unit_language language);

#endif
