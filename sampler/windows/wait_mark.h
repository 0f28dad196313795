/* sampler/windows/wait_mark.h: tells one long wait from many short ones where there are no cycle
   counters to show that a thread has run between two samples, which is under Wine. */
#ifndef SAMPLER_WINDOWS_WAIT_MARK_H
#define SAMPLER_WINDOWS_WAIT_MARK_H

#include "sampler/system.h"
#include "sampler/unwind/unwind.h"

enum { WAIT_MARK = 0x7469636b };

/* Whether the word below the stack pointer is one that may be marked, or has been. */
static inline bool wait_mark_fits(uintptr_t word, uintptr_t flags_register)
{
    return word == WAIT_MARK || word == flags_register;
}

static inline bool wait_mark_is_return(uint8_t opcode)
{
    return opcode == 0xc3 || opcode == 0xc2;
}

enum wait_mark {
    WAIT_MARK_IMPOSSIBLE, /* the thread is in no system call */
    WAIT_MARK_PLACED,
    WAIT_MARK_FOUND /* it is still in the system call that an earlier visit marked */
};

/* For a stopped thread with these registers, whose stack can be read at `sp`. Never faults. */
enum wait_mark wait_mark_place(uintptr_t pc, uintptr_t sp, uint32_t flags_register);

/* Of the copy of a stack whose system call has been marked. */
struct wait_print wait_mark_print(const struct stack_copy *stack);

/* Whether the mark is still there, and the stack as it was. Never faults. */
bool wait_mark_is_undisturbed(const struct wait_print *print);

#endif
