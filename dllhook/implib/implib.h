/* dllhook/implib/implib.h: turns a DLL or an import library into a library that counts its calls.
 */
#ifndef DLLHOOK_IMPLIB_IMPLIB_H
#define DLLHOOK_IMPLIB_IMPLIB_H

#include "base/vector.h"

#include <stdint.h>

enum implib_kind {
    IMPLIB_FUNCTION,
    IMPLIB_UNCOUNTED, /* a function that must stay an ordinary import */
    IMPLIB_DATA,
    IMPLIB_CONSTANT, /* data whose plain name, too, stands for the import's slot */
    IMPLIB_OBJECT    /* no import: a member to copy */
};

struct implib_entry {
    enum implib_kind kind;
    const char *symbol; /* the linker's name for an import, or the member name of an object */
    const char *dll_name;
    const char *export_name; /* NULL for an import by ordinal */
    const char *forwarder;   /* "DLL.name" where only that DLL can tell the kind, or NULL */
    uint16_t ordinal;        /* the loader's hint where there is an export_name */
    bool nameless;           /* `symbol` was made up */
    bool any_convention;     /* an i686 export that may have lost its stdcall or fastcall marks */
    const char *alias, *target; /* of an object that only gives a symbol a second name */
    const uint8_t *bytes;       /* of an object */
    size_t size;
    struct vector defined; /* const char *: the symbols that an object offers */
};

/* All zeros is an empty library. After a failure every call does nothing of use, and is safe. */
struct implib {
    uint16_t machine;
    bool from_dll;
    struct vector entries; /* struct implib_entry, in the order that the linker searches them */
    const char *error;     /* the first failure: what follows the file's name in a message */
    struct vector strings;
    size_t string_bytes;
};

/* Reads any bytes, which must outlive `library`. `file_name` has no folder; it names a DLL that
   does not name itself. Returns false on failure. */
bool implib_read(struct implib *library, const void *bytes, size_t size, const char *file_name);

/* Puts the counting library's bytes in the empty `archive`, which the caller frees. */
bool implib_write(struct implib *library, struct vector *archive);

void implib_free(struct implib *library);

#endif
