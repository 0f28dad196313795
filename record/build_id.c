/* record/build_id.c: makes the record of a module's build id. */
#include "record/build_id.h"

#include "base/text.h"

#include <string.h>

size_t record_build_id_read(union build_id_buffer *buffer, const struct pe_image *image)
{
    struct pe_codeview codeview;
    if (!pe_codeview(image, &codeview))
        return 0;
    const char *name = text_file_name(codeview.pdb_path);
    size_t length = strlen(name);
    if (length > RECORD_MAX_PDB_NAME_BYTES)
        length = 0;
    buffer->record.age = codeview.age;
    memcpy(buffer->record.guid, codeview.guid, sizeof buffer->record.guid);
    memcpy(buffer->room + sizeof buffer->record, name, length);
    buffer->room[sizeof buffer->record + length] = '\0';
    return sizeof buffer->record + length + 1;
}
