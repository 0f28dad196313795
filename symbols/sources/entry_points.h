/* symbols/sources/entry_points.h: where control enters the code of a module that has no unwind
 * data. */
#ifndef SYMBOLS_SOURCES_ENTRY_POINTS_H
#define SYMBOLS_SOURCES_ENTRY_POINTS_H

#include "pe/pe.h"
#include "symbols/sources/code_map.h"

/* Sorted code maps, of which only `begin_rva` is filled in. */
struct entry_points {
    struct vector certain; /* exported, called, or after int3 padding: a function starts there */
    struct vector likely;  /* pointed at, or jumped or branched to from another function */
};

/* `bounds` is the map of the unwind data. Leaves out the addresses that it covers. */
struct entry_points entry_points_find(const struct pe_image *image, const struct vector *bounds);
void entry_points_free(struct entry_points *points);

bool entry_points_has(const struct vector *points, uint32_t rva);

#endif
