/* pe/exports.h: looks up one export of an image. */
#ifndef PE_EXPORTS_H
#define PE_EXPORTS_H

#include "pe/pe.h"

/* Returns 0 if the image has no export of that name, or forwards it. */
static inline uint32_t pe_export_rva(const struct pe_image *image, const char *name)
{
    struct pe_exports exports;
    struct pe_export entry;
    return pe_exports_open(image, &exports) && pe_export_by_name(&exports, name, &entry) &&
                   !entry.forwarder
               ? entry.rva
               : 0;
}

#endif
