/* dllhook/implib/object.h: reads and writes COFF object files. */
#ifndef DLLHOOK_IMPLIB_OBJECT_H
#define DLLHOOK_IMPLIB_OBJECT_H

#include "dllhook/implib/import_list.h"

enum { OBJECT_EXTERNAL = 2, OBJECT_STATIC = 3, OBJECT_WEAK = 105, OBJECT_FUNCTION_TYPE = 0x20 };

struct object_symbol {
    const char *name;
    uint32_t value;
    uint16_t section; /* from 1; 0 if undefined */
    uint16_t type;
    uint8_t storage;
};

struct object_relocation {
    uint32_t offset;
    uint32_t symbol;
    uint16_t type;
    uint16_t section;
};

struct object_section {
    const char *name;
    const uint8_t *bytes;
    size_t size;
    uint32_t flags;
};

/* All zeros is an empty object. The vectors hold the three types above. */
struct object {
    uint16_t machine;
    struct vector sections, symbols, relocations;
};

/* Returns false, and leaves `object` empty, for what is no plain COFF object. Damage is recorded in
   `library`. Only relocations in .idata are read; an auxiliary record reads as a nameless symbol
   whose value is its first word. Every relocation's symbol exists. */
bool object_read(struct implib *library, const uint8_t *bytes, size_t size, struct object *object);

/* NULL where there is no such section. */
const struct object_section *object_section(const struct object *object, uint32_t number);

/* The number of the first section with that name and some bytes, or 0. */
uint16_t object_find_section(const struct object *object, const char *name);

/* The symbol that the relocation at `offset` of a section names, or NULL. */
const struct object_symbol *object_target(const struct object *object, uint16_t section,
                                          uint32_t offset);

/* Puts the object's bytes in the empty `out`. */
void object_write(struct implib *library, const struct object *object, struct vector *out);

void object_free(struct object *object);

#endif
