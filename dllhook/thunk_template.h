/* dllhook/thunk_template.h: the code with which a thunk that is made at run time starts.

   It is the hit path of gmon/mcount_*.S, for an arc in its home slot. It ends with a jump to the
   function, and leaves any other case to the thunk's call, which is THUNK_CALL_AT from its start.
 */
#ifndef DLLHOOK_THUNK_TEMPLATE_H
#define DLLHOOK_THUNK_TEMPLATE_H

#if __SIZEOF_POINTER__ == 8
#define THUNK_TEMPLATE_BYTES 72
#else
#define THUNK_TEMPLATE_BYTES 104
#endif
#define THUNK_CALL_AT (THUNK_TEMPLATE_BYTES + 3 * __SIZEOF_POINTER__)

#ifndef __ASSEMBLER__
#include <stdint.h>

struct thunk_template {
    uint8_t code[THUNK_TEMPLATE_BYTES];
    /* The ends of the instructions whose last four bytes are to be filled in. */
    uint8_t tls_offset_end, to_low_half_end, to_address_end, target_end;
};

extern const struct thunk_template thunk_template;
#endif

#endif
