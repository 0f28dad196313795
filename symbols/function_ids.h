/* symbols/function_ids.h: identities for functions that are known by name and file, not by address.
 */
#ifndef SYMBOLS_FUNCTION_IDS_H
#define SYMBOLS_FUNCTION_IDS_H

#include "base/table.h"
#include "symbols/symbols.h"

/* All zeros is an empty set. Names and files come from symbols/symbol.h. */
struct unplaced {
    struct table identities;
    struct vector files;
};

struct symbol unplaced_symbol(struct unplaced *set, const char *name, const char *file);

/* Makes `rva` the function's identity, unless it already has one. */
void unplaced_place(struct unplaced *set, const char *name, const char *file, uint32_t rva);

/* `symbol.rva` is at least SYMBOL_FIRST_UNPLACED. */
const char *unplaced_file(const struct unplaced *set, struct symbol symbol);
void unplaced_free(struct unplaced *set);

#endif
