/* dllhook/implib/imports.h: what the files behind implib.h share. */
#ifndef DLLHOOK_IMPLIB_IMPORTS_H
#define DLLHOOK_IMPLIB_IMPORTS_H

#include "base/printf_like.h"
#include "base/table.h"
#include "dllhook/implib/implib.h"
#include "pe/pe.h"

#define IMPLIB_THUNK_SECTION ".text$tickprof_t"
#define IMPLIB_POINTER_PREFIX "__imp_"
#define IMPLIB_DAMAGED "is damaged or cut short; get a new copy of it"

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
void implib_remember(struct implib *library, struct table *table, const char *name, uint32_t value);
const struct table_slot *implib_recall(const struct table *table, const char *name);

void implib_read_dll(struct implib *library, const struct pe_image *image, const char *file_name);
void implib_read_library(struct implib *library, const uint8_t *bytes, size_t size);

#endif
