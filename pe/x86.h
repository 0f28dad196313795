/* pe/x86.h: decodes an x86 instruction just enough to tell where control goes next. */
#ifndef PE_X86_H
#define PE_X86_H

#include "pe/pe.h"

enum x86_flow {
    X86_PLAIN,
    X86_NOP,        /* of any length, as compilers pad with */
    X86_CALL,       /* to `target_rva`, or through a pointer if that is 0 */
    X86_BRANCH,     /* to `target_rva`, on a condition */
    X86_JUMP,       /* to `target_rva` */
    X86_TABLE_JUMP, /* i686: by an index into the addresses at `target_rva` */
    X86_INT3,
    X86_END /* a return, a trap, any other jump, or no instruction at all */
};

struct x86_instruction {
    enum x86_flow flow;
    uint32_t bytes; /* at least 1 */
    uint32_t target_rva;
    uint16_t opcode;         /* from 0x100 up unless it is a single byte */
    uint8_t rex;             /* the prefix, or 0 */
    uint8_t operands_offset; /* of what follows the opcode */
};

/* `code` is what lies at `rva` in an image on disk. Reads at most `size` bytes of it. */
struct x86_instruction x86_decode(const struct pe_image *image, uint32_t rva, const uint8_t *code,
                                  size_t size);

/* The bytes of an executable section that the file holds, or NULL. */
const uint8_t *x86_section_code(const struct pe_image *image, uint32_t index,
                                struct pe_range *range);

/* Decodes all the code in order. Data among it yields a few instructions that are none. */
void x86_each_instruction(const struct pe_image *image,
                          void (*visit)(void *context, uint32_t rva, struct x86_instruction),
                          void *context);

#endif
