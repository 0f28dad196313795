/* symbols/symbols.h: tells which function of a module, and which line, holds an address. */
#ifndef SYMBOLS_SYMBOLS_H
#define SYMBOLS_SYMBOLS_H

#include "base/vector.h"
#include "symbols/module_file.h"
#include "symbols/symbol.h"

/* From here up, a symbol's `rva` is only a number: the function has no known address. */
#define SYMBOL_FIRST_UNPLACED UINT32_C(0x80000000)

struct symbol {
    uint32_t rva;     /* identifies the function: its start, or if that is unknown the address */
    bool is_part;     /* the address is in a .cold or .part clone of it */
    const char *name; /* undecorated but mangled, from support/arena.h; NULL if unknown */
};

/* As in struct profile_module. */
struct symbols_state {
    bool has_symbols, has_lines;
    const char *advice;
};

struct symbols;

/* The file may be unmapped afterwards. With no file, finds no names. */
struct symbols *symbols_open(const struct module_file *file);
void symbols_close(struct symbols *symbols);

/* A PDB is read in batches. Where symbols_need_notice, announce addresses before asking of them. */
bool symbols_need_notice(const struct symbols *symbols);
void symbols_announce(struct symbols *symbols, const uint32_t *rvas, size_t count);
struct symbols_state symbols_state(const struct symbols *symbols);

/* The function whose code holds the address, whatever was inlined into it. */
struct symbol symbols_find(struct symbols *symbols, uint32_t rva);

/* The symbols of the functions inlined there, outermost first; valid until this is next called. */
const struct vector *symbols_inlined(struct symbols *symbols, uint32_t rva);

/* The address's line in the innermost function, or else in the host. All zeros if unknown. */
struct source_frame symbols_source(struct symbols *symbols, uint32_t rva, bool innermost);

/* Where a function starts. One with no address has a file but no line. */
struct source_frame symbols_start(struct symbols *symbols, struct symbol symbol);

#endif
