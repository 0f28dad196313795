/* symbols/sources/source.h: the interface of a source of names. Each source_*.c implements it, and
   has a line in the list in symbols.c. */
#ifndef SYMBOLS_SOURCES_SOURCE_H
#define SYMBOLS_SOURCES_SOURCE_H

#include "symbols/files/module_file.h"
#include "symbols/sources/code_map.h"
#include "symbols/sources/function_ids.h"

/* What the sources of one module share. Each may add to `status`. */
struct module_info {
    const char *debug_path; /* the file with the symbol table and the DWARF */
    struct pe_range eh_frame;
    struct vector bounds, coff; /* code maps, from the unwind data and the symbol table */
    struct vector coff_aliases; /* likewise of its further functions at the addresses of `coff` */
    struct vector variables;    /* likewise of the symbol table's data, which names locks */
    struct tracer *tracer;      /* finds what `bounds` lacks; see source_flow.h */
    struct vector go;           /* a code map of the functions in Go's own table */
    struct function_ids ids;
    struct symbols_status status;
    const char *problem; /* why a source could not be read; shown in place of the advice */
};

/* All but `open` may be NULL. `self` is what `open` returned. */
struct symbol_source {
    /* Returns NULL if the module has no such data. `file` stays mapped until `close`. */
    void *(*open)(struct module_info *module, const struct module_file *file);
    /* For a source that reads in batches: gets the addresses before they are asked about. */
    void (*prefetch)(void *self, const uint32_t *rvas, size_t count);
    /* Finds the function whose code holds the address, or returns false to leave it to others. */
    bool (*find)(void *self, uint32_t rva, struct symbol *symbol);
    /* Fills an empty vector of source_frame, or leaves it empty. Needs `identify`. */
    void (*frames)(void *self, uint32_t rva, struct vector *frames);
    /* The function that a named frame of its own is an inlined copy of. */
    struct symbol (*identify)(void *self, struct source_frame frame);
    void (*close)(void *self);
    /* Adds each source_check that it has for the files and functions of the address's `frames`. */
    void (*checks)(void *self, uint32_t rva, const struct vector *frames, struct vector *checks);
    /* Adds the names of the functions that start at `rva`. That from `find` may be left out. */
    void (*aliases)(void *self, uint32_t rva, struct vector *names);
    /* Gets the addresses whose `frames` will be asked for. No answer may depend on this. */
    void (*expect_frames)(void *self, const uint32_t *rvas, size_t count);
};

#endif
