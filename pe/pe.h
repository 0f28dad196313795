/* pe/pe.h: reads PE images, on disk or loaded, and never outside the bytes it was given. */
#ifndef PE_PE_H
#define PE_PE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { PE_MACHINE_I386 = 0x14c, PE_MACHINE_AMD64 = 0x8664 };
enum { PE_FILE_DLL = 0x2000 };
#define PE_SECTION_EXECUTE UINT32_C(0x20000000)
#define PE_SECTION_WRITE UINT32_C(0x80000000)

enum pe_layout { PE_ON_DISK, PE_LOADED };
enum pe_status { PE_OK, PE_FOREIGN, PE_DAMAGED };
enum pe_directory {
    PE_EXPORTS = 0,
    PE_IMPORTS = 1,
    PE_FUNCTIONS = 3,
    PE_RELOCATIONS = 5,
    PE_DEBUG = 6,
    PE_DELAY_IMPORTS = 13,
    PE_CLR = 14
};

/* A view of the caller's bytes. Nothing here allocates or writes, so any thread may use it. */
struct pe_image {
    const uint8_t *bytes;
    size_t size;
    enum pe_layout layout;
    uint16_t machine;
    uint16_t characteristics;
    uint16_t subsystem;
    uint16_t section_count;
    uint32_t pointer_bytes;
    uint32_t time_stamp;
    uint32_t checksum;
    uint32_t image_bytes;
    uint32_t entry_rva;
    uint32_t directory_count;
    uint32_t symbols_offset; /* in the file */
    uint32_t symbol_count;
    uint64_t image_base; /* the link-time base only on disk: the loader rewrites it */
    const uint8_t *directories;
    const uint8_t *sections;
};

struct pe_range {
    uint32_t rva;
    uint32_t bytes;
};

struct pe_section {
    const uint8_t *name; /* 8 bytes, padded with zeros */
    uint32_t rva;
    uint32_t bytes; /* when loaded */
    uint32_t file_offset;
    uint32_t file_bytes;
    uint32_t flags;
};

/* PE_FOREIGN: no PE file at all. PE_DAMAGED: its headers, or its sections on disk, are cut or
   contradict each other. */
enum pe_status pe_open(struct pe_image *image, const void *bytes, size_t size,
                       enum pe_layout layout);

/* `index` is below section_count. */
struct pe_section pe_section(const struct pe_image *image, uint32_t index);

/* All zeros where the image has none. */
struct pe_range pe_directory(const struct pe_image *image, enum pe_directory which);

/* Returns the `bytes` bytes at `rva`, or NULL unless the image holds them all. */
const uint8_t *pe_at(const struct pe_image *image, uint32_t rva, uint64_t bytes);

/* Returns the terminated string at `rva`, or NULL. */
const char *pe_string(const struct pe_image *image, uint32_t rva);

/* Whether `rva` lies in an executable section. */
bool pe_is_code(const struct pe_image *image, uint32_t rva);

/* Identifies the code of an image on disk. Stripping leaves it unchanged. Never 0. */
uint64_t pe_code_hash(const struct pe_image *image);

/* What ties an image to its PDB. GNU ld's --build-id writes the same, with an empty path. */
struct pe_codeview {
    const uint8_t *guid; /* 16 bytes */
    uint32_t age;
    const char *pdb_path; /* at link time */
};

/* Returns false if the debug directory has no such entry. */
bool pe_codeview(const struct pe_image *image, struct pe_codeview *codeview);

/* An entry of the x86_64 function table (.pdata). */
struct pe_function {
    uint32_t begin_rva;
    uint32_t end_rva;
    uint32_t unwind_rva;
};

/* Finds the entry that covers `rva`. Leaf functions and i686 images have none. */
bool pe_function_at(const struct pe_image *image, uint32_t rva, struct pe_function *function);

struct pe_exports {
    const struct pe_image *image;
    const char *dll_name; /* may be NULL */
    struct pe_range range;
    uint32_t ordinal_base;
    uint32_t function_count;
    uint32_t name_count;
    const uint8_t *functions;
    const uint8_t *names;
    const uint8_t *name_indexes;
};

struct pe_export {
    const char *name;      /* NULL from pe_export_by_index */
    const char *forwarder; /* "DLL.name" or "DLL.#ordinal", or NULL */
    uint32_t index;        /* its ordinal is ordinal_base + index */
    uint32_t rva;          /* 0 for an unused ordinal */
};

/* An image with no exports opens with counts of 0. Returns false, with counts of 0, if damaged. */
bool pe_exports_open(const struct pe_image *image, struct pe_exports *exports);

/* `index` is below function_count; `position` is below name_count. Both return false if damaged. */
bool pe_export_by_index(const struct pe_exports *exports, uint32_t index, struct pe_export *entry);
bool pe_export_by_position(const struct pe_exports *exports, uint32_t position,
                           struct pe_export *entry);

/* Returns false if no export has that name. */
bool pe_export_by_name(const struct pe_exports *exports, const char *name, struct pe_export *entry);

struct pe_import {
    const char *dll_name;
    const char *name;    /* NULL for an import by ordinal, and where the names were not kept */
    uint32_t ordinal;    /* 0 unless imported by ordinal */
    uint32_t slot_rva;   /* its entry in the import address table */
    uint64_t unbound;    /* what the slot holds until the loader fills it; 0 if not known */
    uint32_t handle_rva; /* delay-load imports: where the DLL's handle is kept */
};

/* Calls `visit` for each import of PE_IMPORTS or PE_DELAY_IMPORTS, until it returns false.
   Returns false if stopped or damaged. */
bool pe_each_import(const struct pe_image *image, enum pe_directory which,
                    bool (*visit)(void *context, const struct pe_import *import), void *context);

/* Likewise for the one delay-load descriptor at `rva`, which no directory need point at. */
bool pe_each_delay_import_at(const struct pe_image *image, uint32_t rva,
                             bool (*visit)(void *context, const struct pe_import *import),
                             void *context);

#endif
