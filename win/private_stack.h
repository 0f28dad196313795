/* win/private_stack.h: a stack of the runtime's own, for work on a thread whose stack may have
   next to no room: a coroutine's, or one that is about to overflow.

   The TEB goes on describing the program's stack, since Cygwin finds its thread data by that. So a
   job must have small frames, raise no exception and run none of the program's code. */
#ifndef WIN_PRIVATE_STACK_H
#define WIN_PRIVATE_STACK_H

#include "win/nt.h"

enum { PRIVATE_STACK_BYTES = 14 * 1024 };

/* All zeros is one that is not in use. */
struct private_stack {
    _Alignas(16) uint8_t bytes[PRIVATE_STACK_BYTES];
    uintptr_t caller_sp; /* while in use: the stack and frame pointer at call_on_stack_return */
    uint32_t user_id;    /* the thread that is on it, or 0 */
    uint32_t suspensions;
    uint32_t seen_suspensions;
};

/* In win/stack_*.S. Stores its own stack pointer at `top`, and calls `job` below that. */
void call_on_stack(void (*job)(void *context), void *context, uintptr_t *top);
void call_on_stack_return(void);

/* A collector must not find a thread's stack pointer outside its stack. So whoever has suspended
   the stack's thread for the program calls this, and tries again if it returns true. */
static inline bool private_stack_note_suspension(struct private_stack *stack)
{
    __atomic_add_fetch(&stack->suspensions, 1, __ATOMIC_SEQ_CST);
    return __atomic_load_n(&stack->user_id, __ATOMIC_SEQ_CST) != 0;
}

/* Calls `job` on the calling thread's own private stack, or in place if it is there already. */
static inline __attribute__((always_inline)) void
private_stack_run(struct private_stack *stack, void (*job)(void *context), void *context)
{
    enum { SUSPENSION_DELAY_SPINS = 5000 };
    volatile struct private_stack *shared = stack;
    if (shared->user_id) {
        job(context);
        return;
    }
    /* A suspension takes hold some microseconds after it was asked for: wait for it outside. */
    for (shared->user_id = nt_thread_id(); shared->suspensions != shared->seen_suspensions;
         shared->user_id = nt_thread_id()) {
        shared->user_id = 0;
        shared->seen_suspensions = shared->suspensions;
        for (uint32_t i = 0; i < SUSPENSION_DELAY_SPINS; i++)
            __asm__ volatile("pause");
    }
    call_on_stack(job, context, &stack->caller_sp);
    shared->user_id = 0;
}

static inline bool private_stack_holds(const struct private_stack *stack, uint64_t sp)
{
    return sp - (uintptr_t)stack->bytes <= sizeof stack->bytes;
}

#endif
