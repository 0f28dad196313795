/* symbols/symbols.h: tells which function of a module, and which line, holds an address. */
#ifndef SYMBOLS_SYMBOLS_H
#define SYMBOLS_SYMBOLS_H

#include "base/vector.h"
#include "symbols/module_file.h"
#include "symbols/symbol.h"

struct symbols;

/* The file may be unmapped afterwards. With no file, finds no names. */
struct symbols *symbols_open(const struct module_file *file);
void symbols_close(struct symbols *symbols);

/* Some sources read in batches. Where they do, prefetch addresses before asking about them. */
bool symbols_need_prefetch(const struct symbols *symbols);
void symbols_prefetch(struct symbols *symbols, const uint32_t *rvas, size_t count);
struct symbols_status symbols_status(const struct symbols *symbols);

/* The function whose code holds the address, whatever was inlined into it. */
struct symbol symbols_find(struct symbols *symbols, uint32_t rva);

/* The symbols of the functions inlined there, outermost first; valid until this is next called. */
const struct vector *symbols_inlined(struct symbols *symbols, uint32_t rva);

/* The address's line in the innermost function, or else the outermost. All zeros if unknown. */
struct source_frame symbols_source(struct symbols *symbols, uint32_t rva, bool innermost);

/* Where a function starts. One with no address has a file but no line. */
struct source_frame symbols_start(struct symbols *symbols, struct symbol symbol);

#endif
