/* dllhook/implib/archive.h: reads and writes ar archives with their symbol index. */
#ifndef DLLHOOK_IMPLIB_ARCHIVE_H
#define DLLHOOK_IMPLIB_ARCHIVE_H

#include "dllhook/implib/import_list.h"

#define ARCHIVE_MAGIC "!<arch>\n"
enum { ARCHIVE_MAGIC_BYTES = 8 };

struct archive_member {
    const char *name;
    const uint8_t *bytes;
    size_t size;
    size_t offset;         /* of its header */
    struct vector indexed; /* const char *: its symbols in the index; the caller frees it */
};

/* Lists the struct archive_member of GNU and Microsoft archives. Returns whether there is an index.
   Failures, here and below, are recorded in `library`. */
bool archive_read(struct implib *library, const uint8_t *bytes, size_t size,
                  struct vector *members);

/* All zeros but `library` is an empty archive. */
struct archive_writer {
    struct implib *library;
    struct vector members, long_names, symbol_names, symbol_offsets;
};

/* Puts a symbol in the index, for the member that is added next. */
void archive_add_symbol(struct archive_writer *writer, const char *name);
void archive_add_member(struct archive_writer *writer, const char *name, const void *bytes,
                        size_t size);

/* Puts the archive in the empty `out`, and frees the writer. */
void archive_finish(struct archive_writer *writer, struct vector *out);

#endif
