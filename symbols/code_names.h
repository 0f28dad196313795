/* symbols/code_names.h: the lines of all instructions of some code, and the names of what they
   refer to. A recording's own names cover only the addresses that were recorded. */
#ifndef SYMBOLS_CODE_NAMES_H
#define SYMBOLS_CODE_NAMES_H

#include "symbols/pack_names.h"

/* All zeros, but for `origin.file`, until the first question. */
struct code_namer {
    struct pack_origin origin;
    struct vector imports; /* a code map of the import slots */
};

/* `extents` holds pe_range. The result is as from pack_names. */
const struct packed_names *code_names_read(struct code_namer *namer, const struct vector *extents,
                                           enum pack_detail detail);
void code_names_close(struct code_namer *namer);

#endif
