/* symbols/disassemble.h: turns x86 machine code into text, through libopcodes. */
#ifndef SYMBOLS_DISASSEMBLE_H
#define SYMBOLS_DISASSEMBLE_H

#include "base/vector.h"
#include "pe/pe.h"

struct instruction {
    uint32_t rva, bytes;
    uint32_t target_rva; /* where it jumps to or calls, or the memory that it names; or 0 */
    const char *text;    /* in AT&T syntax, with RVAs for relative addresses; in the arena */
};

/* Code as it is in a module's file. */
struct machine_code {
    const uint8_t *bytes;
    struct pe_range extent;
    uint64_t link_base;
    bool is_i686;
};

/* Returns a vector of instruction, to be freed, which covers every byte. */
struct vector disassemble(struct machine_code code);

#endif
