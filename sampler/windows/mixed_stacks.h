/* sampler/windows/mixed_stacks.h: the one step between unwinding a stack and storing it, at which
   generated code gets its names and an interpreter puts its frames among the native ones. */
#ifndef SAMPLER_WINDOWS_MIXED_STACKS_H
#define SAMPLER_WINDOWS_MIXED_STACKS_H

#include "record/code_map.h"
#include "record/code_names.h"
#include "sampler/unwind/unwind.h"

struct capture;
struct sample;

struct unwound_stack {
    struct walk *walk; /* with the profiler's frames still in it */
    union code_moment moment;
    /* For a sample, whose thread is running again. NULL where a thread walks its own stack. */
    const struct capture *capture;
    struct sample *sample;
};

/* May add, replace and drop frames, but must leave one. A frame of its own has no module, and an
   address from code_frame_address. Returns whether the result depends on more than the native
   frames. It runs on many threads at once, outside the fault guard, and must take no lock. */
typedef bool stack_splicer(void *context, const struct unwound_stack *stack);

/* For a splicer that needs more of a sampled moment than its native stack. `copy` runs while the
   thread is suspended, so it must not allocate, lock or fault. What it writes to `room` is the
   capture's `frames_room` when the splicer runs. */
struct frame_copier {
    void (*copy)(void *context, void *room, uint32_t thread_id, const struct stack_copy *stack);
    size_t room_bytes;
};

enum { MAX_SPLICERS = 4 };

/* Zero it, and set names.writer. */
struct mixed_stacks {
    struct code_names names;
    uint32_t splicer_count;
    struct {
        stack_splicer *splice;
        void *context;
    } splicers[MAX_SPLICERS];
    const struct frame_copier *copier; /* or NULL */
    void *copier_context;
    struct module *go_modules; /* see goroutines.h */
    struct code_map map;
};

/* Every stack from now until the end of the profile goes through `splice`. One thread at a time may
   add one; adding it again does nothing. */
void mixed_stacks_add_splicer(struct mixed_stacks *mixed, stack_splicer *splice, void *context);

/* Likewise, but there is only one. */
void mixed_stacks_set_copier(struct mixed_stacks *mixed, const struct frame_copier *copier,
                             void *context);

/* Splices, then turns each address that the map held into a frame address. Returns whether the same
   native frames would give the same result, for as long as the map does not change. */
bool mixed_stacks_resolve(const struct mixed_stacks *mixed, const struct unwound_stack *stack);

/* No other thread may be using it. */
void mixed_stacks_close(struct mixed_stacks *mixed);

#endif
