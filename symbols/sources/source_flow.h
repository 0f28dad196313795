/* symbols/sources/source_flow.h: lets other sources ask where the flow of control puts a function.
 */
#ifndef SYMBOLS_SOURCES_SOURCE_FLOW_H
#define SYMBOLS_SOURCES_SOURCE_FLOW_H

#include "symbols/sources/source.h"

/* The stretch of one function that holds the address. NULL where there is none, or unwind data. */
const struct code_range *flow_range_at(const struct module_info *module, uint32_t rva);

/* The same, from the unwind data where there is any. */
static inline const struct code_range *module_range_at(const struct module_info *module,
                                                       uint32_t rva)
{
    const struct code_range *bound = code_map_find(&module->bounds, rva);
    return bound ? bound : flow_range_at(module, rva);
}

#endif
