/* symbols/name_cache.h: keeps the names of recordings that are not packed, for after a rebuild. */
#ifndef SYMBOLS_NAME_CACHE_H
#define SYMBOLS_NAME_CACHE_H

#include "record/packed.h"

/* An entry is for one build and one list of addresses (uint32_t). Neither function fails: a cache
   that is missing, read-only or damaged holds nothing. The result is NULL or in the arena. */
const struct packed_names *name_cache_load(const struct record_module *module,
                                           const struct vector *rvas);
void name_cache_store(const struct record_module *module, const struct vector *rvas,
                      const struct packed_names *names);

#endif
