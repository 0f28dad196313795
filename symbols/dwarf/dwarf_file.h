/* symbols/dwarf/dwarf_file.h: opens a file's DWARF with libdwarf, and reads attributes of its
 * entries. */
#ifndef SYMBOLS_DWARF_DWARF_FILE_H
#define SYMBOLS_DWARF_DWARF_FILE_H

#include "base/table.h"
#include "base/vector.h"
#include "pe/pe.h"

#define LIBDWARF_STATIC
#include <dwarf.h>
#include <libdwarf.h>

/* How deep entries may nest, and how many references may lead from one to its name. */
enum { DWARF_MAX_DEPTH = 256, DWARF_MAX_REFERENCES = 16 };

/* Those that names and lines need. libdwarf takes number 0 for none, as in ELF. */
enum section_number {
    SECTION_INFO = 1,
    SECTION_ABBREV,
    SECTION_LINE,
    SECTION_STR,
    SECTION_LINE_STR,
    SECTION_STR_OFFSETS,
    SECTION_ADDR,
    SECTION_RANGES,
    SECTION_RNGLISTS,
    SECTION_COUNT
};

/* libdwarf reads it in place. */
struct dwarf_section {
    uint8_t *bytes;
    uint64_t size;
    bool is_owned; /* it is this file's own copy */
};

struct dwarf_file {
    Dwarf_Debug debug; /* NULL if libdwarf refused the file */
    Dwarf_Error error; /* for each call of libdwarf, whose result goes to dwarf_file_ok */
    bool is_damaged;
    uint64_t link_base;
    uint32_t image_bytes;
    uint64_t steps_left;
    uint64_t next_unit_offset; /* of the header after that of the current unit */
    struct dwarf_section sections[SECTION_COUNT];
};

/* NULL if the file at `path` has no DWARF. `image` is the module that the file describes. */
struct dwarf_file *dwarf_file_open(const char *path, const struct pe_image *image);

/* The same file, for another thread. Close it before the original. */
struct dwarf_file *dwarf_file_twin(const struct dwarf_file *file);
void dwarf_file_close(struct dwarf_file *file);

/* Whether a call of libdwarf found what it was asked for. An error marks the file as damaged. */
bool dwarf_file_ok(struct dwarf_file *file, int result);

/* Counts work against a limit that grows with the file's size. Damaged entries may refer to the
   same data over and over, so false marks the file as damaged and means: stop reading. */
bool dwarf_file_spend(struct dwarf_file *file, uint64_t steps);

/* False for an address outside the module, which is what a linker gives to code that it drops. */
bool dwarf_file_rva(const struct dwarf_file *file, uint64_t address, uint32_t *rva);

/* Makes the next unit the current one, or returns false after the last. libdwarf finds an entry
   at once in that unit, and in any other by going through the list of all. */
bool dwarf_file_next_unit(struct dwarf_file *file);

/* These return NULL for none. Release an entry with dwarf_dealloc_die, as entry_next does. */
Dwarf_Die entry_at(struct dwarf_file *file, uint64_t offset);
Dwarf_Die entry_child(struct dwarf_file *file, Dwarf_Die parent);
Dwarf_Die entry_next(struct dwarf_file *file, Dwarf_Die entry);

/* These return 0 or NULL for an attribute that is absent. Text lasts until the file is closed. */
uint64_t entry_offset(struct dwarf_file *file, Dwarf_Die entry);
uint16_t entry_tag(struct dwarf_file *file, Dwarf_Die entry);
uint64_t entry_number(struct dwarf_file *file, Dwarf_Die entry, uint16_t name);
uint64_t entry_reference(struct dwarf_file *file, Dwarf_Die entry, uint16_t name);
const char *entry_text(struct dwarf_file *file, Dwarf_Die entry, uint16_t name);
bool entry_has(struct dwarf_file *file, Dwarf_Die entry, uint16_t name);

/* Like pair_value, for the offset of an entry. It takes nothing from the arena. */
uint32_t *entry_value(struct table *table, uint64_t offset);

#endif
