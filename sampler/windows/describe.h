/* sampler/windows/describe.h: the steps from a capture to a sample, for a thread of this process or
   of another. The first two read the modules' code and tables. */
#ifndef SAMPLER_WINDOWS_DESCRIBE_H
#define SAMPLER_WINDOWS_DESCRIBE_H

#include "sampler/windows/capture.h"

void describe_walk(struct walk *walk, const struct module_map *modules,
                   const struct capture *capture, HANDLE process);

/* Tells whether the thread was running, in a system call or waiting. */
void describe_activity(const struct walk *walk, const struct module_map *modules,
                       const struct capture *capture, struct sample *sample);

/* Notes the walk's return addresses, for describe_has_same_calls. */
void describe_calls(const struct walk *walk, const struct capture *capture, struct sample *sample);

/* After describe_calls: adds a return address that is kept off the stack, at `address`. */
void describe_add_call(struct sample *sample, uintptr_t address, uint32_t low_half);

/* Whether they are still on the stack, which `read` copies from. */
bool describe_has_same_calls(const struct call_print *print, stack_reader *read, void *context);

/* Stores the walk from its root inwards, less the profiler's own frames. */
void describe_store(const struct walk *walk, struct frame_tree *frames, bool stacks,
                    bool in_profiler, struct sample *sample);

#endif
