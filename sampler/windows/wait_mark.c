/* sampler/windows/wait_mark.c: marks the system call that a thread is in.

   On the way into each system call, Wine saves the flags register by pushing and popping it. That
   leaves a copy just below the stack pointer, which nothing reads again and the next call
   overwrites. The mark replaces that copy, and only while the thread stands at a return
   instruction, where no code can have anything of its own below the stack pointer. */
#include "sampler/windows/wait_mark.h"

#include "win/fault_guard.h"

enum { MARK = 0x7469636b, RET = 0xc3, RET_AND_POP = 0xc2, PAGE_BYTES = 4096 };

struct marking {
    const uint8_t *code;
    uintptr_t *slot;
    uintptr_t flags_register;
    enum wait_mark outcome;
};

static void place(void *context)
{
    struct marking *marking = context;
    uintptr_t found = __atomic_load_n(marking->slot, __ATOMIC_RELAXED);
    if ((found != MARK && found != marking->flags_register) ||
        (*marking->code != RET && *marking->code != RET_AND_POP))
        return;
    if (found == MARK)
        marking->outcome = WAIT_MARK_FOUND;
    else if (__sync_bool_compare_and_swap(marking->slot, found, MARK))
        marking->outcome = WAIT_MARK_PLACED;
}

enum wait_mark wait_mark_place(uintptr_t pc, uintptr_t sp, uint32_t flags_register)
{
    uintptr_t slot = sp - sizeof slot;
    uintptr_t allocation = 0;
    if (sp % sizeof slot ||
        (sp % PAGE_BYTES == 0 && !memory_readable_bytes(slot, sizeof slot, &allocation)))
        return WAIT_MARK_IMPOSSIBLE;
    struct marking marking = {(const uint8_t *)pc, (uintptr_t *)slot, flags_register,
                              WAIT_MARK_IMPOSSIBLE};
    fault_guard_run(place, &marking);
    return marking.outcome;
}
