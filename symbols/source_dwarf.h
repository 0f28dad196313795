/* symbols/source_dwarf.h: tells which function an inlined frame of DWARF is a copy of. */
#ifndef SYMBOLS_SOURCE_DWARF_H
#define SYMBOLS_SOURCE_DWARF_H

#include "base/table.h"
#include "symbols/code_map.h"
#include "symbols/dwarf_reader.h"
#include "symbols/function_ids.h"

/* Set the first three, and the rest to zero. */
struct inlined {
    struct dwarf *dwarf;
    const struct vector *coff;
    struct unplaced *unplaced;
    struct vector copies, scratch;
    struct table by_name, answers;
};

/* The function's out-of-line copy where it provably has one, and otherwise an unplaced symbol.
   `frame` has a name. */
struct symbol inlined_identify(struct inlined *inlined, struct source_frame frame);
void inlined_free(struct inlined *inlined);

#endif
