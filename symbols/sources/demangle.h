/* symbols/sources/demangle.h: from a linker's symbol to the name that the programmer wrote. */
#ifndef SYMBOLS_SOURCES_DEMANGLE_H
#define SYMBOLS_SOURCES_DEMANGLE_H

#include <stdbool.h>

struct parsed_name {
    const char *name; /* still mangled, but with no decoration and no clone suffix */
    bool is_clone;
    bool is_part; /* a clone that holds only some of the function: .cold or .part */
};

/* `underscored`: C names start with an underscore, as in an i686 symbol table. */
struct parsed_name name_parse(const char *symbol, bool underscored);

/* Drops the number by which link-time optimisation keeps static functions apart. */
const char *name_without_unit(const char *name);

/* Returns `name` itself unless it is a mangled one. */
const char *name_demangle(const char *name);
const char *name_demangle_bare(const char *name); /* with no parameters and no return type */

/* Whether it is mangled in either of Rust's ways. */
bool name_is_rust(const char *name);

/* Whether it is a mangled name with external linkage, which no other function can have. */
bool name_is_unique(const char *name);

/* The function's own word in a name, as "push" in "stack<T>::push(int)". The name may be mangled in
   either way. Empty for an operator, a destructor or a name that cannot be read. In the arena. */
const char *name_word(const char *name);

/* The name of an export or an import, without its decoration. */
const char *name_parse_export(const char *name);

#endif
