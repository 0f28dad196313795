/* sampler/unwind/deep.c: keeps both ends of a stack that is too deep to keep, or too large to copy.

   Such a stack is nearly always a recursion, whose return addresses repeat at a fixed distance.
   Comparing those is far quicker than unwinding, and also leads across what was not copied. */
#include "sampler/unwind/unwind.h"

#include "base/bytes.h"

enum {
    MAX_CYCLE_FRAMES = 32,
    MAX_WALKED_FRAMES = 1 << 17 /* bounds the time of one walk */
};

static const struct walked_frame left_out = {.address = RECORD_FRAMES_LEFT_OUT};

struct stack_copy stack_copy_ends(uint8_t *to, uintptr_t sp, size_t bytes, stack_reader *read,
                                  void *context)
{
    if (bytes <= STACK_COPY_MAX_BYTES)
        return (struct stack_copy){to, read(context, to, sp, bytes), sp, 0};
    size_t inner = read(context, to, sp, STACK_END_BYTES);
    if (inner < STACK_END_BYTES ||
        read(context, to + inner, sp + bytes - STACK_END_BYTES, STACK_END_BYTES) < STACK_END_BYTES)
        return (struct stack_copy){to, inner, sp, 0};
    return (struct stack_copy){to, bytes, sp, bytes - STACK_COPY_MAX_BYTES};
}

/* Drops what lies between the inner frames and the last `kept`. */
static void leave_out_middle(struct walk *walk, size_t kept)
{
    if (!walk->gap)
        walk->gap = (size_t)min_u64(walk->count - kept, WALK_INNER_FRAMES);
    for (size_t i = 0; i < kept; i++)
        walk->frames[walk->gap + 1 + i] = walk->frames[walk->count - kept + i];
    walk->frames[walk->gap] = left_out;
    walk->count = walk->gap + 1 + kept;
}

bool walk_make_room(struct walk *walk)
{
    if (walk->count < COUNT_OF(walk->frames))
        return true;
    if (walk->dropped_count >= MAX_WALKED_FRAMES)
        return false;
    leave_out_middle(walk, WALK_OUTER_FRAMES);
    walk->dropped_count += COUNT_OF(walk->frames) - walk->count;
    return true;
}

void walk_end(struct walk *walk, const struct stack_copy *stack)
{
    if (walk->gap >= walk->count)
        walk->gap = 0;
    if (walk->gap && walk->count > walk->gap + 1 + WALK_OUTER_FRAMES)
        leave_out_middle(walk, WALK_OUTER_FRAMES);
    if (!walk->gap && !walk->complete && stack->hole_bytes && walk->count > 1 &&
        walk->count < COUNT_OF(walk->frames))
        walk->frames[walk->count++] = left_out;
}

/* The last frames of a walk, which the ones before them repeat. */
struct cycle {
    const struct walked_frame *frames;
    size_t count, bytes;
};

static bool find_cycle(const struct walk *walk, size_t count, struct cycle *cycle)
{
    if (walk->count < walk->gap + 2 * count + 1)
        return false;
    const struct walked_frame *frames = &walk->frames[walk->count - count];
    const struct walked_frame *earlier = frames - count;
    *cycle = (struct cycle){frames, count, (size_t)(frames->sp - earlier->sp)};
    for (size_t i = 0; i < count; i++)
        if (frames[i].address != earlier[i].address || frames[i].sp <= earlier[i].sp ||
            frames[i].sp - earlier[i].sp != cycle->bytes)
            return false;
    return true;
}

static bool repeats_at(const struct cycle *cycle, size_t turn, uint32_t word_bytes,
                       const struct stack_copy *stack)
{
    uint64_t word = 0;
    for (size_t i = 0; i < cycle->count; i++)
        if (!stack_read(stack, cycle->frames[i].sp - word_bytes + (uint64_t)turn * cycle->bytes,
                        word_bytes, &word) ||
            word != cycle->frames[i].address + 1)
            return false;
    return true;
}

/* How many turns of the cycle can be passed over, so that the outer frames are still walked. */
static size_t turns_to_skip(const struct cycle *cycle, uint32_t word_bytes,
                            const struct stack_copy *stack)
{
    size_t turns = 0;
    size_t least = 0;
    while (repeats_at(cycle, turns + 1, word_bytes, stack))
        turns++;
    uint64_t hole = stack->address + STACK_END_BYTES;
    uint64_t first_slot = cycle->frames->sp - word_bytes;
    uint64_t reached = cycle->frames[cycle->count - 1].sp + (uint64_t)(turns + 1) * cycle->bytes;
    if (stack->hole_bytes && first_slot < hole && reached > hole) {
        size_t beyond = (size_t)(hole + stack->hole_bytes - first_slot - 1) / cycle->bytes + 1;
        if (repeats_at(cycle, beyond, word_bytes, stack))
            turns = least = beyond;
        while (least && repeats_at(cycle, turns + 1, word_bytes, stack))
            turns++;
    }
    return (size_t)max_u64(least, excess_u64(turns, WALK_OUTER_FRAMES / cycle->count + 1));
}

bool walk_skip_recursion(struct walk *walk, struct registers *registers,
                         const struct stack_copy *stack)
{
    struct cycle cycle;
    for (size_t count = 1; count <= MAX_CYCLE_FRAMES; count++) {
        size_t turns =
            find_cycle(walk, count, &cycle) ? turns_to_skip(&cycle, walk->word_bytes, stack) : 0;
        if (!turns)
            continue;
        /* The stack pointer moves, and so does any frame pointer into this turn. */
        uint64_t sp = registers->general[REGISTER_SP];
        for (size_t i = 0; i < REGISTER_COUNT; i++)
            if (registers->general[i] - sp <= cycle.bytes)
                registers->general[i] += (uint64_t)turns * cycle.bytes;
        leave_out_middle(walk, 1);
        walk->frames[walk->count - 1].sp = registers->general[REGISTER_SP];
        return true;
    }
    return false;
}
