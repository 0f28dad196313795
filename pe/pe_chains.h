/* pe/pe_chains.h: leads from a part of an x86_64 function to the entry of .pdata that starts it. */
#ifndef PE_PE_CHAINS_H
#define PE_PE_CHAINS_H

#include "base/bytes.h"
#include "pe/pe.h"

static inline struct pe_function pe_function_first_part(const struct pe_image *image,
                                                        struct pe_function part)
{
    enum { ENTRY_BYTES = 12, CHAINED = 4 << 3, MAX_LINKS = 32 };
    for (uint32_t links = 0; links < MAX_LINKS; links++) {
        const uint8_t *unwind = pe_at(image, part.unwind_rva, 4);
        const uint8_t *entry = NULL;
        if (part.unwind_rva & 1)
            entry = pe_at(image, part.unwind_rva - 1, ENTRY_BYTES);
        else if (unwind && unwind[0] & CHAINED)
            entry = pe_at(image, part.unwind_rva + 4 + 2 * ((unwind[2] + 1U) & ~1U), ENTRY_BYTES);
        if (!entry)
            break;
        part = (struct pe_function){load_u32(entry), load_u32(entry + 4), load_u32(entry + 8)};
    }
    return part;
}

#endif
