/* sampler/unwind/eh_frame.h: finds a function's DWARF call frame information in a loaded i686
 * module. */
#ifndef SAMPLER_UNWIND_EH_FRAME_H
#define SAMPLER_UNWIND_EH_FRAME_H

#include "record/modules.h"

/* Bytes of an image that are yet to be read. A read past them gives 0 and sets `failed`. */
struct cursor {
    const uint8_t *at;
    uint32_t left;
    bool failed;
};

/* Numbers wrap at 32 bits, as addresses do, so a negative one can simply be added. */
uint32_t cursor_fixed(struct cursor *cursor, uint32_t bytes);
uint32_t cursor_unsigned(struct cursor *cursor);
uint32_t cursor_signed(struct cursor *cursor);

/* Passes over `bytes` bytes and returns them. */
struct cursor cursor_take(struct cursor *cursor, uint32_t bytes);

/* A frame description entry, with what it inherits from its common entry. */
struct frame_description {
    uint32_t begin_rva;
    uint32_t bytes;
    uint32_t code_factor;
    uint32_t data_factor;
    struct cursor common_program;
    struct cursor program;
};

/* Finds the entry that covers `rva`. The first call for a module indexes it, which allocates: so
   sampler thread only, and not while a thread is suspended. */
bool eh_frame_find(struct module *module, uint32_t rva, struct frame_description *description);

#endif
