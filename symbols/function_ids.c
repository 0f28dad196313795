/* symbols/function_ids.c: numbers functions by name and file. */
#include "symbols/function_ids.h"

#include "support/arena.h"

#include <string.h>

static uint32_t *identity_of(struct unplaced *set, const char *name, const char *file)
{
    bool is_mangled = strncmp(name, "_Z", 2) == 0;
    return pair_value(&set->identities, (uintptr_t)name, is_mangled ? 0 : (uintptr_t)file);
}

struct symbol unplaced_symbol(struct unplaced *set, const char *name, const char *file)
{
    uint32_t *identity = identity_of(set, name, file);
    if (!*identity) {
        *identity = SYMBOL_FIRST_UNPLACED + (uint32_t)set->files.count;
        *APPEND(&set->files, const char *) = file;
    }
    return (struct symbol){.rva = *identity, .name = name};
}

void unplaced_place(struct unplaced *set, const char *name, const char *file, uint32_t rva)
{
    uint32_t *identity = identity_of(set, name, file);
    if (!*identity)
        *identity = rva;
}

const char *unplaced_file(const struct unplaced *set, struct symbol symbol)
{
    size_t index = symbol.rva - SYMBOL_FIRST_UNPLACED;
    return index < set->files.count ? ((const char *const *)set->files.items)[index] : NULL;
}

void unplaced_free(struct unplaced *set)
{
    table_free(&set->identities);
    vector_free(&set->files);
}
