/* symbols/code_map.h: stretches of a module's code, and the sources that tell of them. */
#ifndef SYMBOLS_CODE_MAP_H
#define SYMBOLS_CODE_MAP_H

#include "base/vector.h"
#include "symbols/module_file.h"
#include "symbols/symbols.h"

struct stretch {
    uint32_t begin_rva;
    uint32_t end_rva;
    struct symbol symbol;
};

/* A code map is a vector of stretches. Sorting is stable. */
void code_map_sort(struct vector *map);

/* The position of the first stretch that begins after `rva`, in a sorted map. */
size_t code_map_after(const struct vector *map, uint32_t rva);

/* The stretch that holds `rva`, or NULL. */
const struct stretch *code_map_find(const struct vector *map, uint32_t rva);

/* Each source fills an empty map and sorts it. `bounds` has no names: it comes from unwind data. */
void bounds_read(struct vector *bounds, const struct pe_image *image, struct pe_range eh_frame);
void exports_read(struct vector *map, const struct pe_image *image, const struct vector *bounds);

/* Fills `bounds` too, since the place of .eh_frame is known only by the section's name.
   `path` is the file of `image`, or its debug file. */
void coff_read(struct vector *map, struct vector *bounds, const char *path,
               const struct pe_image *image);

#endif
