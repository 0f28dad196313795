/* runtime/languages/node/frames.c: V8's unwind data says only "follow RBP". An interpreted function
   has a frame in that chain, but its code is the interpreter's, and the frame tells which bytecode
   that runs. What is read there counts only if it leads into bytecode that V8 has announced. */
#include "runtime/languages/node/frames.h"

/* Below RBP. A frame that is not a JavaScript function's has an even mark for a context. */
enum { SLOT_CONTEXT = 8, SLOT_BYTECODE = 32, SLOT_OFFSET = 40 };

enum { REGISTER_OF_OFFSET = 9, SAVED_BYTES = 16 /* RBP and the return address */ };

static uint64_t named_at(const struct node_stack *stack, uint64_t address)
{
    return code_map_find(stack->map, stack->moment, address);
}

static bool is_interpreter(const struct node_stack *stack, size_t index)
{
    return index < stack->walk->count &&
           code_frame_function(named_at(stack, stack->walk->frames[index].address)) ==
               stack->interpreter;
}

/* Gives 0 for a slot that the frame does not have yet. */
static uint64_t read_slot(const struct node_stack *stack, size_t index, uint32_t slot)
{
    const struct walked_frame *frame = &stack->walk->frames[index];
    uint64_t value = 0;
    if (index + 1 < stack->walk->count && frame[1].sp >= frame->sp + SAVED_BYTES + slot)
        stack_read(&stack->copy, frame[1].sp - SAVED_BYTES - slot, 8, &value);
    return value;
}

/* The offset counts from the pointer to the array. It is saved in the upper half of its slot at
   each call, and is otherwise in a register. */
static uint64_t interpreted_function(const struct node_stack *stack, size_t index)
{
    uint64_t array = read_slot(stack, index, SLOT_BYTECODE);
    uint64_t offset = read_slot(stack, index, SLOT_OFFSET);
    if (!(read_slot(stack, index, SLOT_CONTEXT) & array & 1) || (uint32_t)offset)
        return 0;
    uint64_t saved = named_at(stack, array + (offset >> 32));
    if (!saved) /* on entry it is one before the first */
        saved = named_at(stack, array + (offset >> 32) + 1);
    uint64_t live = index == 0 && stack->registers
                        ? named_at(stack, array + stack->registers->general[REGISTER_OF_OFFSET])
                        : 0;
    return code_frame_function(live) == code_frame_function(saved) ? live : saved;
}

/* Many built-ins leave RBP as their caller had it, so the walk has passed over that. Its return
   address is then on top. Of V8's code, only JavaScript has lines. */
static void add_skipped_caller(const struct node_stack *stack)
{
    struct walk *walk = stack->walk;
    uint64_t leaf = named_at(stack, walk->frames[0].address);
    uint64_t top = 0;
    if (!leaf || code_frame_line(leaf) || code_frame_function(leaf) == stack->interpreter ||
        walk->count == RECORD_MAX_FRAMES || !(read_slot(stack, 0, SLOT_CONTEXT) & 1) ||
        !stack_read(&stack->copy, walk->frames[0].sp, 8, &top))
        return;
    uint64_t caller = named_at(stack, top - 1);
    bool is_interpreted = code_frame_function(caller) == stack->interpreter;
    /* A built-in that does have a frame may have an old return address in it. */
    if (!is_interpreted && (!code_frame_line(caller) || top - 1 == walk->frames[1].address))
        return;
    for (size_t i = walk->count++; i > 1; i--)
        walk->frames[i] = walk->frames[i - 1];
    walk->frames[1] = (struct walked_frame){.address = top - 1, .sp = walk->frames[0].sp + 8};
}

bool node_frames_mend(const struct node_stack *stack)
{
    struct walk *walk = stack->walk;
    bool has_interpreter = false;
    size_t kept = 0;
    if (stack->registers)
        add_skipped_caller(stack);
    for (size_t i = 0; i < walk->count; i++) {
        struct walked_frame frame = walk->frames[i];
        if (is_interpreter(stack, i)) {
            uint64_t function = interpreted_function(stack, i);
            has_interpreter = true;
            if (function)
                frame = (struct walked_frame){.address = function, .sp = frame.sp};
            else if (i + 1 < walk->count)
                continue; /* one instruction's own frame, or one that is being built */
        }
        walk->frames[kept++] = frame;
    }
    walk->count = kept;
    return has_interpreter;
}
