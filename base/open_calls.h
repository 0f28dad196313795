/* base/open_calls.h: on i686, a thread's notes of the DLL calls that it may still be inside.

   Most DLLs keep no frame pointers, so a walk by them would lose the way back to the caller. A
   thunk cannot see its call return, since it never replaces a return address. So a note is dropped
   once a later call shows that the stack has shrunk past it, and is checked before it is used. */
#ifndef BASE_OPEN_CALLS_H
#define BASE_OPEN_CALLS_H

#define OPEN_CALL_SLOT 0
#define OPEN_CALL_RETURN 4
#define OPEN_CALL_FRAME 8
#define OPEN_CALL_BYTES 12
#define OPEN_CALLS_INNERMOST 0
#define OPEN_CALLS_OUTER_BYTES 12
#define OPEN_CALLS_OUTER 16
#define OPEN_CALLS_MAX_OUTER 31

#ifndef __ASSEMBLER__
#include <stdint.h>

struct open_call {
    uint32_t slot; /* the address of the return address */
    uint32_t return_address;
    uint32_t frame_pointer;
};

/* All zeros has none. When it is full, the innermost note is overwritten. That one has a fixed
   place, since most calls come from the same function as the last. */
struct open_calls {
    struct open_call innermost;
    uint32_t outer_bytes; /* in use */
    struct open_call outer[OPEN_CALLS_MAX_OUTER];
};

/* The assembly does the same. */
static inline void open_calls_note(struct open_calls *open, struct open_call call)
{
    uint32_t count = open->outer_bytes / OPEN_CALL_BYTES;
    if (open->innermost.slot > call.slot && count < OPEN_CALLS_MAX_OUTER)
        open->outer[count++] = open->innermost;
    while (count > 0 && open->outer[count - 1].slot <= call.slot)
        count--;
    open->outer_bytes = count * OPEN_CALL_BYTES;
    open->innermost = call;
}
#endif

#endif
