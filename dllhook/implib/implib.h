/* dllhook/implib/implib.h: turns a DLL or an import library into one that counts its calls. */
#ifndef DLLHOOK_IMPLIB_IMPLIB_H
#define DLLHOOK_IMPLIB_IMPLIB_H

#include "dllhook/implib/import_list.h"

/* Reads any bytes, which must outlive `library`. `file_name` has no folder; it names a DLL that
   does not name itself. Returns false on failure. */
bool implib_read(struct implib *library, const void *bytes, size_t size, const char *file_name);

/* Puts the counting library's bytes in the empty `archive`, which the caller frees. */
bool implib_write(struct implib *library, struct vector *archive);

#endif
