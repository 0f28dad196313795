/* symbols/symbol.h: places in source code, as debug information tells of them. */
#ifndef SYMBOLS_SYMBOL_H
#define SYMBOLS_SYMBOL_H

#include <stdint.h>

/* An address has one of these for each function inlined there, innermost first, and a last one
   for their host. The strings come from the two functions below, so pointers can be compared. */
struct source_frame {
    const char *name; /* mangled or not; NULL if unknown */
    const char *file; /* NULL if unknown */
    uint32_t line;
};

/* Both return one lasting copy for equal strings, and NULL for NULL or an empty one. */
const char *source_name(const char *name);
const char *source_path(const char *path); /* without "." and ".." steps */

#endif
