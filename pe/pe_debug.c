/* pe/pe_debug.c: a PE image's debug directory. */
#include "pe/pe.h"

#include "base/bytes.h"

#include <string.h>

enum { ENTRY_BYTES = 28, ENTRY_TYPE = 12, ENTRY_DATA_RVA = 20, TYPE_CODEVIEW = 2 };
enum { RSDS_GUID = 4, RSDS_AGE = 20, RSDS_PATH = 24 };
enum { MAX_ENTRIES = 64 }; /* linkers write a handful */

bool pe_codeview(const struct pe_image *image, struct pe_codeview *codeview)
{
    struct pe_range range = pe_directory(image, PE_DEBUG);
    const uint8_t *entries = pe_at(image, range.rva, range.bytes);
    for (size_t i = 0; entries && i < min_u64(range.bytes / ENTRY_BYTES, MAX_ENTRIES); i++) {
        const uint8_t *entry = entries + i * ENTRY_BYTES;
        uint32_t rva = load_u32(entry + ENTRY_DATA_RVA);
        const uint8_t *data = pe_at(image, rva, RSDS_PATH);
        if (load_u32(entry + ENTRY_TYPE) != TYPE_CODEVIEW || !data || memcmp(data, "RSDS", 4) != 0)
            continue;
        const char *path = pe_string(image, rva + RSDS_PATH);
        *codeview =
            (struct pe_codeview){data + RSDS_GUID, load_u32(data + RSDS_AGE), path ? path : ""};
        return true;
    }
    return false;
}
