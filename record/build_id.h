/* record/build_id.h: makes the record of a module's build id. */
#ifndef RECORD_BUILD_ID_H
#define RECORD_BUILD_ID_H

#include "pe/pe.h"
#include "record/format.h"

/* Room for any record_build_id. */
union build_id_buffer {
    struct record_build_id record;
    char room[sizeof(struct record_build_id) + RECORD_MAX_PDB_NAME_BYTES + 1];
};

/* Fills in all but the module's id, and returns the record's length: 0 if the image has no build
   id. It takes no lock and no memory, so it may be abandoned at a fault. */
size_t record_build_id_read(union build_id_buffer *buffer, const struct pe_image *image);

#endif
