/* dllhook/implib/import_list.h: the list of imports that the readers fill and the writer takes. */
#ifndef DLLHOOK_IMPLIB_IMPORT_LIST_H
#define DLLHOOK_IMPLIB_IMPORT_LIST_H

#include "base/printf_like.h"
#include "base/table.h"
#include "base/vector.h"
#include "pe/pe.h"

#define IMPLIB_THUNK_SECTION ".text$tickprof_t"
#define IMPLIB_POINTER_PREFIX "__imp_"
#define IMPLIB_DAMAGED "is damaged or cut short; get a new copy of it"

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

void implib_free(struct implib *library);

/* Keeps the first error, and returns false. */
bool implib_fail(struct implib *library, const char *error);

/* Returns a string that lasts as long as the library; an empty one on failure. */
const char *implib_format(struct implib *library, const char *format, ...) PRINTF_LIKE(2, 3);

/* vector_extend that records its failure. */
void *implib_extend(struct implib *library, struct vector *vector, size_t count, size_t item_bytes);
void implib_append(struct implib *library, struct vector *vector, const void *items, size_t count,
                   size_t item_bytes);

/* Fails on a machine that has no thunks, or that differs from the one before. */
bool implib_set_machine(struct implib *library, uint16_t machine);

/* Adds an import. Names that only data can have overrule a `kind` of IMPLIB_FUNCTION. */
void implib_add_import(struct implib *library, struct implib_entry entry);

bool implib_starts_with(const char *string, const char *prefix);

uint64_t implib_hash(const char *string);

/* Uses a table as a map from names, which must outlive it, to numbers. The first value stays. */
void implib_map_add(struct implib *library, struct table *table, const char *name, uint32_t value);
const struct table_slot *implib_map_find(const struct table *table, const char *name);

#endif
