/* sampler/unwind/go.h: walks Go's frames by the program's own table, and finds goroutines.

   Go code runs on its goroutine's stack. For a system call, or for much of the runtime's work, the
   thread changes to its own stack, and the callers are left on the goroutine's. */
#ifndef SAMPLER_UNWIND_GO_H
#define SAMPLER_UNWIND_GO_H

#include "sampler/unwind/unwind.h"

/* The one that a thread is running, or working for. `high` is 0 if it has none. */
struct goroutine {
    uint64_t low, high;      /* the bounds of its stack */
    uint64_t pc, sp;         /* where the thread last left that */
    uint64_t thread_high;    /* the top of the thread's own stack, while it is on that */
    struct stack_copy stack; /* the caller of goroutine_find sets it */
};

static inline bool goroutine_holds(const struct goroutine *goroutine, uint64_t sp)
{
    return goroutine && sp >= goroutine->low && sp < goroutine->high;
}

/* The module in which walk_finish_go has ended the walk, or NULL. */
struct module *walk_go_module(const struct walk *walk);

/* For a thread that stands still. `module` is from walk_go_module, and only `read` touches it or
   any other memory of the program. Returns false if that module's runtime has no such thread. */
bool goroutine_find(const struct module *module, uintptr_t teb, stack_reader *read, void *context,
                    struct goroutine *goroutine);

#endif
