/* symbols/dwarf/dwarf_reader.h: reads an address's frames from DWARF. */
#ifndef SYMBOLS_DWARF_DWARF_READER_H
#define SYMBOLS_DWARF_DWARF_READER_H

#include "base/vector.h"
#include "symbols/files/module_file.h"
#include "symbols/sources/symbol.h"

struct dwarf;

/* NULL if the file at `path` has no DWARF. `image` is the module that the file describes. */
struct dwarf *dwarf_open(const char *path, const struct pe_image *image);

/* Optional: reads on several cores what the frames of these addresses will need. */
void dwarf_read_ahead(struct dwarf *dwarf, const uint32_t *rvas, size_t count);

/* Replaces the contents of a vector of source_frame. Leaves it empty for an unknown address. */
void dwarf_frames(struct dwarf *dwarf, uint32_t rva, struct vector *frames);

/* The function that holds the address, whatever is inlined there. Its name is NULL if unknown. */
struct symbol dwarf_function(struct dwarf *dwarf, uint32_t rva);

/* Adds to a vector of source_check. `frames` are the address's, and not empty. */
void dwarf_checks(struct dwarf *dwarf, uint32_t rva, const struct vector *frames,
                  struct vector *checks);

void dwarf_close(struct dwarf *dwarf);

#endif
