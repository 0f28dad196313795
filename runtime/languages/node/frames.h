/* runtime/languages/node/frames.h: puts right the frames that V8's unwind data cannot tell. */
#ifndef RUNTIME_LANGUAGES_NODE_FRAMES_H
#define RUNTIME_LANGUAGES_NODE_FRAMES_H

#include "record/code_map.h"
#include "sampler/unwind/unwind.h"

struct node_stack {
    struct walk *walk;
    struct stack_copy copy;
    const struct registers *registers; /* where the thread was stopped, or NULL */
    const struct code_map *map;        /* which holds bytecode as well as machine code */
    union code_moment moment;
    uint32_t interpreter; /* the id of NODE_INTERPRETER */
};

/* Gives each frame of the interpreter the function that it runs, and adds the caller of a built-in
   that has no frame. Returns whether the stack has any frame of the interpreter. */
bool node_frames_mend(const struct node_stack *stack);

#endif
