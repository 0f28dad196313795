/* sampler/windows/stack_copier.h: copies the stacks of stopped threads, whatever the program has
   done to their stack pointers, TEBs and pages. */
#ifndef SAMPLER_WINDOWS_STACK_COPIER_H
#define SAMPLER_WINDOWS_STACK_COPIER_H

#include "sampler/unwind/unwind.h"
#include "win/nt.h"

/* Room for one stack, for one thread at a time. All zeros is an empty one. */
struct stack_copier {
    uint8_t *bytes;
    size_t room_bytes;
    uint32_t small_copies; /* in a row */
};

/* Copies what can be read from `sp` up to the stack's top, and `max_bytes` at most, as
   stack_copy_ends does. `tib` is the thread's, or NULL. Never faults, and trips no guard page. The
   copy may be empty, and lasts until the next. */
struct stack_copy stack_copier_take(struct stack_copier *copier, const NT_TIB *tib, uintptr_t sp,
                                    size_t max_bytes);

/* Copies from within one page, which a pointer of a stopped thread's leads to. Returns `bytes`, or
   0 if there is no such memory. Never faults. */
size_t stack_copier_read_elsewhere(void *to, uintptr_t from, size_t bytes);

/* As stack_copier_take, for a stack whose extent is known, and that no other thread may free. */
struct stack_copy stack_copier_take_range(struct stack_copier *copier, uintptr_t sp, size_t bytes);

void stack_copier_free(struct stack_copier *copier);

#endif
