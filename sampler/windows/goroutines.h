/* sampler/windows/goroutines.h: copies the stack of the goroutine that a stopped thread has. */
#ifndef SAMPLER_WINDOWS_GOROUTINES_H
#define SAMPLER_WINDOWS_GOROUTINES_H

#include "sampler/unwind/go.h"
#include "sampler/windows/stack_copier.h"

/* `list` has the modules with a Go runtime that walks have met. Adds the one that this walk has
   ended in, and returns whether that is new. One thread at a time. */
bool goroutines_note_module(struct module **list, const struct walk *walk);

/* Finds the goroutine of a thread whose stack pointer is `sp`, and copies its stack from there or,
   if the thread is on another, from where it left. Returns false if it is no thread of Go's. */
bool goroutines_copy(struct module *const *list, struct stack_copier *copier, const NT_TIB *tib,
                     uintptr_t sp, struct goroutine *goroutine);

/* For the calling thread, outside the fault guard. Its stack is left in place. */
bool goroutines_find_own(const struct module *module, struct goroutine *goroutine);

#endif
