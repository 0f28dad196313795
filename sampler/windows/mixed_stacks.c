/* sampler/windows/mixed_stacks.c: gives an unwound stack the frames of other languages. */
#include "sampler/windows/mixed_stacks.h"

void mixed_stacks_add_splicer(struct mixed_stacks *mixed, stack_splicer *splice, void *context)
{
    uint32_t count = mixed->splicer_count;
    for (uint32_t i = 0; i < count; i++)
        if (mixed->splicers[i].splice == splice)
            return;
    if (count == MAX_SPLICERS)
        return;
    mixed->splicers[count].splice = splice;
    mixed->splicers[count].context = context;
    __atomic_store_n(&mixed->splicer_count, count + 1, __ATOMIC_RELEASE);
}

void mixed_stacks_set_copier(struct mixed_stacks *mixed, const struct frame_copier *copier,
                             void *context)
{
    mixed->copier_context = context;
    __atomic_store_n(&mixed->copier, copier, __ATOMIC_RELEASE);
}

/* A walk that went astray may hold any word, and that must not pass for a function. */
static void drop_false_names(struct walk *walk)
{
    for (size_t i = 0; i < walk->count; i++)
        if (code_frame_function(walk->frames[i].address))
            walk->frames[i].address = code_frame_address(0, 0);
}

static void name_generated_code(const struct code_map *map, const struct unwound_stack *stack)
{
    for (size_t i = 0; i < stack->walk->count; i++) {
        struct walked_frame *frame = &stack->walk->frames[i];
        uint64_t named = frame->is_profiler ? 0 : code_map_find(map, stack->moment, frame->address);
        if (named)
            *frame = (struct walked_frame){.address = named, .sp = frame->sp};
    }
}

bool mixed_stacks_resolve(const struct mixed_stacks *mixed, const struct unwound_stack *stack)
{
    uint32_t splicer_count = __atomic_load_n(&mixed->splicer_count, __ATOMIC_ACQUIRE);
    bool is_repeatable = true;
    if (!stack->walk->complete)
        drop_false_names(stack->walk);
    for (uint32_t i = 0; i < splicer_count; i++)
        is_repeatable &= !mixed->splicers[i].splice(mixed->splicers[i].context, stack);
    if (stack->moment.root)
        name_generated_code(&mixed->map, stack);
    return is_repeatable;
}

void mixed_stacks_close(struct mixed_stacks *mixed)
{
    mixed->splicer_count = 0;
    mixed->copier = NULL;
    mixed->go_modules = NULL;
    code_names_close(&mixed->names);
    code_map_close(&mixed->map);
}
