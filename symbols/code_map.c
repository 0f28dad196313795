/* symbols/code_map.c: sorts and searches stretches of code. */
#include "symbols/code_map.h"

#include "support/arena.h"

static bool begins_before(const void *a, const void *b)
{
    return ((const struct stretch *)a)->begin_rva < ((const struct stretch *)b)->begin_rva;
}

void code_map_sort(struct vector *map)
{
    need_memory(vector_sort(map, sizeof(struct stretch), begins_before));
}

size_t code_map_after(const struct vector *map, uint32_t rva)
{
    const struct stretch *stretches = map->items;
    size_t low = 0;
    for (size_t high = map->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (stretches[middle].begin_rva <= rva)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct stretch *code_map_find(const struct vector *map, uint32_t rva)
{
    const struct stretch *stretches = map->items;
    size_t after = code_map_after(map, rva);
    return after && rva < stretches[after - 1].end_rva ? &stretches[after - 1] : NULL;
}
