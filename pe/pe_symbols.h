/* pe/pe_symbols.h: reads the COFF symbol table of a PE file, and never outside the file. */
#ifndef PE_PE_SYMBOLS_H
#define PE_PE_SYMBOLS_H

#include "pe/pe.h"

/* A position in the table. Nothing here allocates. */
struct pe_symbols {
    const struct pe_image *image;
    const uint8_t *entries;
    uint32_t count;
    uint32_t next;
    uint32_t unit;
    const char *strings;
    uint32_t string_bytes; /* up to and with the last terminator */
    char short_name[9];
};

struct pe_symbol {
    const char *name;   /* valid until the next symbol is read */
    bool has_long_name; /* so `name` points into `strings` */
    bool is_global;
    bool is_function;
    uint32_t rva;
    uint32_t unit; /* which source file; the same for all where the linker keeps no file symbols */
};

/* `image` is on disk. A table that is absent, or does not fit in the file, opens as empty. */
void pe_symbols_open(const struct pe_image *image, struct pe_symbols *symbols);

/* Reads the next symbol that lies in an executable section. Returns false at the end. */
bool pe_symbols_next_in_code(struct pe_symbols *symbols, struct pe_symbol *symbol);

#endif
