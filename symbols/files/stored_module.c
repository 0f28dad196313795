/* symbols/files/stored_module.c: finds an exe or DLL by its time stamp and size. Two builds can
   share those, so all else that was recorded must agree too. */
#include "symbols/files/stored_module.h"

#include "base/bytes.h"
#include "support/arena.h"
#include "symbols/files/build_id.h"
#include "symbols/files/store.h"

#include <inttypes.h>
#include <string.h>

enum {
    COFF_SYMBOL_BYTES = 18,
    MAX_UNMAPPED_BYTES = 256 << 20 /* symbols, a signature or an installer's data */
};

struct identity {
    const struct record_module *module;
    const struct record_build_id *build_id;
};

static uint64_t max_bytes(const void *context, const uint8_t *head)
{
    const struct record_module *module = ((const struct identity *)context)->module;
    if (memcmp(head, "MZ", 2) != 0)
        return 0;
    return module->file_bytes ? module->file_bytes + STORED_SLACK_BYTES
                              : (uint64_t)module->image_bytes + MAX_UNMAPPED_BYTES;
}

/* The symbols follow the sections, and their strings follow them, with the length first. */
static bool has_all_symbols(const struct pe_image *image)
{
    uint64_t strings = image->symbols_offset + (uint64_t)image->symbol_count * COFF_SYMBOL_BYTES;
    return !image->symbols_offset || !image->symbol_count ||
           (strings + 4 <= image->size &&
            strings + load_u32(image->bytes + strings) <= image->size);
}

static bool is_right(const void *context, struct host_file file)
{
    const struct identity *identity = context;
    const struct record_module *module = identity->module;
    struct pe_image image;
    if (pe_open(&image, file.bytes, file.size, PE_ON_DISK) != PE_OK ||
        image.time_stamp != module->time_stamp || image.image_bytes != module->image_bytes ||
        !has_all_symbols(&image))
        return false;
    /* Signing a file changes its checksum. */
    if (module->code_hash ? module->code_hash != pe_code_hash(&image)
                          : module->checksum != image.checksum)
        return false;
    const char *found = build_id_text(build_id_of(&image));
    return !identity->build_id || (found && strcmp(found, build_id_text(identity->build_id)) == 0);
}

const char *stored_module_find(const struct record_module *module,
                               const struct record_build_id *build_id)
{
    return store_find(&(struct stored_file){
        .name = record_module_name(module),
        .key = arena_format("%08" PRIX32 "%" PRIx32, module->time_stamp, module->image_bytes),
        .max_bytes = max_bytes,
        .is_right = is_right,
        .identity = &(struct identity){module, build_id}});
}
