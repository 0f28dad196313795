/* sampler/windows/goroutines.c: a goroutine's stack lies in Go's heap, and the TEB knows nothing of
   it. It stays where it is for as long as its thread stands still. */
#include "sampler/windows/goroutines.h"

#include <string.h>

bool goroutines_note_module(struct module **list, const struct walk *walk)
{
    struct module *module = walk_go_module(walk);
    if (!module)
        return false;
    for (const struct module *known = *list; known; known = known->go.older)
        if (known == module)
            return false;
    module->go.older = *list;
    __atomic_store_n(list, module, __ATOMIC_RELEASE);
    return true;
}

static size_t read_safely(void *context, uint8_t *to, uintptr_t from, size_t bytes)
{
    (void)context;
    return stack_copier_read_elsewhere(to, from, bytes);
}

bool goroutines_copy(struct module *const *list, struct stack_copier *copier, const NT_TIB *tib,
                     uintptr_t sp, struct goroutine *goroutine)
{
    const struct module *module = tib ? __atomic_load_n(list, __ATOMIC_ACQUIRE) : NULL;
    while (module && !goroutine_find(module, (uintptr_t)tib, read_safely, NULL, goroutine))
        module = module->go.older;
    if (!module)
        return false;
    uint64_t from = goroutine_holds(goroutine, sp) ? sp : goroutine->sp;
    if (goroutine_holds(goroutine, from))
        goroutine->stack =
            stack_copier_take_range(copier, (uintptr_t)from, (size_t)(goroutine->high - from));
    return true;
}

/* Up to 1.19, Go uses the field of the TEB that the fault guard borrows while it reads. */
static size_t read_own(void *context, uint8_t *to, uintptr_t from, size_t bytes)
{
    if (from - (uintptr_t)nt_teb() >= sizeof(NT_TIB))
        return read_safely(context, to, from, bytes);
    memcpy(to, (const void *)from, bytes);
    return bytes;
}

bool goroutines_find_own(const struct module *module, struct goroutine *goroutine)
{
    if (!module || !goroutine_find(module, (uintptr_t)nt_teb(), read_own, NULL, goroutine))
        return false;
    if (goroutine_holds(goroutine, goroutine->sp))
        goroutine->stack =
            (struct stack_copy){(const uint8_t *)(uintptr_t)goroutine->sp,
                                (size_t)(goroutine->high - goroutine->sp), goroutine->sp, 0};
    return true;
}
