/* gmon/gprof_symbols.h: a PE file's symbols, and what plain gprof makes of each. */
#ifndef GMON_GPROF_SYMBOLS_H
#define GMON_GPROF_SYMBOLS_H

#include "base/vector.h"
#include "pe/pe.h"

/* What gprof does not credit to a symbol, it credits to an earlier one. Of several symbols at one
   address, it prefers the later kind. */
enum gprof_kind {
    GPROF_IGNORED,        /* a static function with a name such as f.isra.0 or f._omp_fn.0 */
    GPROF_TIME_ONLY,      /* has its time and the calls that it makes, but not the calls to it */
    GPROF_GLOBAL_FUNCTION /* has all three */
};

struct gprof_symbol {
    uint32_t rva;
    enum gprof_kind kind;
    uint32_t original_rva; /* of an ignored clone: its function, if gprof has that; otherwise 0 */
    bool is_clone;
    bool is_part;      /* a .part or .cold clone, which holds only some of its function */
    bool has_parts;    /* the original of one */
    uint64_t name_key; /* a hash of the source file and the name, less any clone suffix */
};

struct gprof_symbols {
    struct vector list; /* by address, one to an address; empty for a stripped file */
    /* The placeholder functions of runtime/first.S, or 0. */
    uint32_t static_calls_rva;
    uint32_t unnamed_rva;
};

/* `image` is on disk. Takes time in proportion to the size of its symbol table. Returns false if
   memory ran out. Either way, free `list`. */
bool gprof_symbols_read(struct gprof_symbols *symbols, const struct pe_image *image);

/* Puts a list that was filled otherwise in order, one to an address. Returns false if memory ran
   out. */
bool gprof_symbols_sort(struct gprof_symbols *symbols);

/* Whether `rva` is in a later function, whose own symbol was discarded, as by `strip -x`. Only the
   function table of x86_64 shows that. */
bool gprof_symbol_ends_before(const struct gprof_symbol *symbol, const struct pe_image *image,
                              uint32_t rva);

/* The last symbol at or before `rva`, or NULL. */
struct gprof_symbol *gprof_symbols_find(const struct gprof_symbols *symbols, uint32_t rva);

#endif
