/* symbols/sources/function_ids.h: identifies functions that debug data gives by name and file only.
 */
#ifndef SYMBOLS_SOURCES_FUNCTION_IDS_H
#define SYMBOLS_SOURCES_FUNCTION_IDS_H

#include "base/table.h"
#include "base/vector.h"
#include "symbols/sources/symbol.h"

/* All zeros is an empty set. Names and files must be interned. */
struct function_ids {
    struct table identities;
    struct vector files;
};

/* The function with its bound address, or else with a synthetic one. */
struct symbol function_ids_get(struct function_ids *set, const char *name, const char *file);

/* Makes `rva` the function's identity, unless it already has one. */
void function_ids_bind(struct function_ids *set, const char *name, const char *file, uint32_t rva);

/* `symbol.rva` is at least SYMBOL_FIRST_SYNTHETIC. */
const char *function_ids_file(const struct function_ids *set, struct symbol symbol);
void function_ids_free(struct function_ids *set);

#endif
