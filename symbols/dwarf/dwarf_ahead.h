/* symbols/dwarf/dwarf_ahead.h: reads units of DWARF on several cores, before they are needed. */
#ifndef SYMBOLS_DWARF_DWARF_AHEAD_H
#define SYMBOLS_DWARF_DWARF_AHEAD_H

#include "host/threads.h"
#include "symbols/dwarf/dwarf_units.h"

/* It starts as all zeros, and must last as long as the units, whose strings it holds. */
struct dwarf_ahead {
    struct entry_names readers[HOST_MAX_THREADS]; /* each with a twin of the file, once used */
    bool has_failed;
};

struct wanted_address {
    struct unit *unit; /* one that is unread */
    uint32_t rva;
};

/* Reads the units and scopes of a vector of wanted_address, which it sorts. It leaves them unread
   if they are too few to gain by it, or damaged: no answer depends on the threads. */
void dwarf_ahead_read(struct dwarf_ahead *ahead, const struct dwarf_file *file,
                      struct vector *wanted);
void dwarf_ahead_free(struct dwarf_ahead *ahead);

#endif
