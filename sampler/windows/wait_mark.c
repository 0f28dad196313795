/* sampler/windows/wait_mark.c: marks the system call that a thread is in.

   On the way into each system call, Wine saves the flags register by pushing and popping it. That
   leaves a copy just below the stack pointer, which nothing reads again and the next call
   overwrites. The mark replaces that copy, and only while the thread stands at a return
   instruction, where no code can have anything of its own below the stack pointer. */
#include "sampler/windows/wait_mark.h"

#include "base/bytes.h"
#include "win/fault_guard.h"

enum { PAGE_BYTES = 4096 };

/* A call from another depth may leave the mark, but not the frames of the wait function. */
enum { PRINT_BYTES = 1024 };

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
    if (!wait_mark_fits(found, marking->flags_register) || !wait_mark_is_return(*marking->code))
        return;
    if (found == WAIT_MARK)
        marking->outcome = WAIT_MARK_FOUND;
    else if (__sync_bool_compare_and_swap(marking->slot, found, WAIT_MARK))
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

static uint32_t hash_of(const uint8_t *bytes, uint32_t count)
{
    uint64_t hash = 0;
    for (uint32_t at = 0; at + sizeof hash <= count; at += sizeof hash)
        hash = hash_mix(hash, load_u64(bytes + at));
    return (uint32_t)hash;
}

struct wait_print wait_mark_print(const struct stack_copy *stack)
{
    uint32_t bytes = (uint32_t)min_u64(stack->size, PRINT_BYTES);
    return (struct wait_print){(uintptr_t)stack->address, bytes, hash_of(stack->bytes, bytes)};
}

struct comparison {
    const struct wait_print *print;
    bool is_same;
};

static void compare(void *context)
{
    struct comparison *comparison = context;
    const struct wait_print *print = comparison->print;
    comparison->is_same = ((const uintptr_t *)print->address)[-1] == WAIT_MARK &&
                          hash_of((const uint8_t *)print->address, print->bytes) == print->hash;
}

bool wait_mark_is_undisturbed(const struct wait_print *print)
{
    struct comparison comparison = {print, false};
    fault_guard_run(compare, &comparison);
    return comparison.is_same;
}
