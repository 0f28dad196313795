/* symbols/files/debug_file.h: finds the file that holds what was stripped from a module. */
#ifndef SYMBOLS_FILES_DEBUG_FILE_H
#define SYMBOLS_FILES_DEBUG_FILE_H

#include "symbols/files/module_file.h"

struct debug_file {
    const char *path;   /* the richest in symbols and DWARF, which may be the module's own */
    const char *advice; /* about a debug file that the module names but that was not found */
};

/* Takes a .gnu_debuglink file with the right CRC, or a build with the same code. */
struct debug_file debug_file_find(const struct module_file *file);

/* Where an i686 module keeps its unwind data; empty if it has none. */
struct pe_range debug_file_eh_frame(const char *path, const struct pe_image *image);

#endif
