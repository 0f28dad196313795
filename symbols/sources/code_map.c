/* symbols/sources/code_map.c: sorts and searches ranges of code. */
#include "symbols/sources/code_map.h"

#include "base/search.h"
#include "support/arena.h"

static bool begins_before(const void *a, const void *b)
{
    return ((const struct code_range *)a)->begin_rva < ((const struct code_range *)b)->begin_rva;
}

void code_map_sort(struct vector *map)
{
    need_memory(vector_sort(map, sizeof(struct code_range), begins_before));
}

size_t code_map_after(const struct vector *map, uint32_t rva)
{
    const struct code_range *ranges = map->items;
    return COUNT_WHILE(i, map->count, ranges[i].begin_rva <= rva);
}

const struct code_range *code_map_find(const struct vector *map, uint32_t rva)
{
    const struct code_range *ranges = map->items;
    size_t after = code_map_after(map, rva);
    return after && rva < ranges[after - 1].end_rva ? &ranges[after - 1] : NULL;
}

const struct code_range *code_map_find_first(const struct vector *map, uint32_t rva)
{
    const struct code_range *last = code_map_find(map, rva);
    if (!last)
        return NULL;
    const struct code_range *first = map->items;
    first += last->begin_rva ? code_map_after(map, last->begin_rva - 1) : 0;
    return rva < first->end_rva ? first : last;
}

uint32_t code_map_function_start(const struct vector *bounds, uint32_t rva)
{
    const struct code_range *bound = code_map_find(bounds, rva);
    return bound ? bound->symbol.rva : rva;
}
