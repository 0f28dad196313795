/* symbols/files/build_id.c: keeps and prints build ids. */
#include "symbols/files/build_id.h"

#include "base/bytes.h"
#include "support/arena.h"

#include <inttypes.h>
#include <string.h>

const struct record_build_id *build_id_of(const struct pe_image *image)
{
    union build_id_buffer *buffer = arena_alloc(sizeof *buffer);
    return record_build_id_read(buffer, image) ? &buffer->record : NULL;
}

const struct record_build_id *build_id_copy(const struct record_build_id *id)
{
    if (!id)
        return NULL;
    size_t bytes = sizeof *id + strlen(id->pdb_name) + 1;
    return memcpy(arena_alloc(bytes), id, bytes);
}

const char *build_id_text(const struct record_build_id *id)
{
    if (!id)
        return NULL;
    struct text text = {0};
    text_printf(&text, "%08" PRIX32 "%04" PRIX16 "%04" PRIX16, load_u32(id->guid),
                load_u16(id->guid + 4), load_u16(id->guid + 6));
    for (size_t i = 8; i < sizeof id->guid; i++)
        text_printf(&text, "%02" PRIX8, id->guid[i]);
    text_printf(&text, "%" PRIX32, id->age);
    return arena_take(&text);
}
