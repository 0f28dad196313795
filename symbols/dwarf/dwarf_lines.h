/* symbols/dwarf/dwarf_lines.h: the line table of one unit of DWARF. */
#ifndef SYMBOLS_DWARF_DWARF_LINES_H
#define SYMBOLS_DWARF_DWARF_LINES_H

#include "symbols/dwarf/dwarf_file.h"
#include "symbols/sources/symbol.h"

/* All zeros is an empty table. */
struct dwarf_lines {
    const char *build_folder;
    bool has_checksums;
    struct vector files, rows;
    struct vector sequences, spans; /* runs of rows in the order of their addresses */
};

void dwarf_lines_read(struct dwarf_lines *lines, struct dwarf_file *file, Dwarf_Die unit);
void dwarf_lines_free(struct dwarf_lines *lines);

/* Both give a frame with no name, which is all zeros if the file is unknown. */
struct source_frame dwarf_lines_find(struct dwarf_lines *lines, uint32_t rva);
struct source_frame dwarf_lines_place(struct dwarf_lines *lines, uint32_t file, uint32_t line);

/* Adds a source_check if the table has the checksum of a file that one of those has given. */
void dwarf_lines_add_checksum(const struct dwarf_lines *lines, const char *path,
                              struct vector *checks);

#endif
