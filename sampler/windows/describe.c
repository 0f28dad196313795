/* sampler/windows/describe.c: unwinds a capture, and stores its stack. */
#include "sampler/windows/describe.h"

#include "base/bytes.h"
#include "sampler/windows/generated_code.h"
#include "sampler/windows/system_calls.h"

void describe_walk(struct walk *walk, const struct module_map *modules,
                   const struct capture *capture, HANDLE process)
{
    generated_code_allow(walk, process);
    walk->goroutine = capture->is_go_thread ? &capture->goroutine : NULL;
#ifdef __x86_64__
    walk_x86_64(walk, modules, capture->registers, &capture->stack);
#else
    walk_i686(walk, modules, capture->registers, &capture->stack, &capture->open_calls);
#endif
}

void describe_activity(const struct walk *walk, const struct module_map *modules,
                       const struct capture *capture, struct sample *sample)
{
    sample->activity = activity_of(walk);
    bool in_call = sample->activity == ACTIVITY_IN_SYSTEM_CALL;
    /* In emulated code a wait need not show a stub, so the scheduler is trusted. But a thread in
       the program's own code has woken since it was asked. */
    const struct module *module = walk->frames[0].module;
    bool in_system = in_call || !module || module->record->flags & RECORD_MODULE_SYSTEM;
    if (capture->suspended_by_program || (in_system && capture->state == SCHEDULER_WAITING))
        sample->activity = ACTIVITY_WAITING;
    else if (in_call && capture->state == SCHEDULER_RUNNING)
        sample->activity = ACTIVITY_RUNNING;
    sample->works_in_call = in_call && sample->activity == ACTIVITY_RUNNING;
    sample->is_unblocked = sample->activity == ACTIVITY_RUNNING &&
                           (capture->state ? capture->state != SCHEDULER_WAITING || !in_system
                                           : !may_be_blocked(walk, modules));
}

void describe_calls(const struct walk *walk, const struct capture *capture, struct sample *sample)
{
    if (sample->activity == ACTIVITY_RUNNING)
        return;
    const struct stack_copy *stack = &capture->stack;
    struct call_print *print = &sample->calls;
    print->address = (uintptr_t)stack->address;
    for (size_t i = 1; i < walk->count && print->count < CALL_PRINT_SLOTS; i++) {
        uint64_t slot = (walk->frames[i].sp - stack->address) / sizeof(uintptr_t) - 1;
        if (slot > UINT16_MAX || slot >= stack->size / sizeof(uintptr_t))
            continue;
        print->slots[print->count++] = (uint16_t)slot;
        print->hash =
            (uint32_t)hash_mix(print->hash, load_u32(stack->bytes + slot * sizeof(uintptr_t)));
    }
}

void describe_add_call(struct sample *sample, uintptr_t address, uint32_t low_half)
{
    struct call_print *print = &sample->calls;
    if (sample->activity == ACTIVITY_RUNNING || print->other_count == CALL_PRINT_OTHERS)
        return;
    print->others[print->other_count++] = address;
    print->hash = (uint32_t)hash_mix(print->hash, low_half);
}

bool describe_has_same_calls(const struct call_print *print, stack_reader *read, void *context)
{
    uint32_t hash = 0;
    for (uint32_t i = 0; i < print->count + print->other_count; i++) {
        uint8_t low_half[sizeof(uint32_t)] = {0};
        uintptr_t address = i < print->count ? print->address + print->slots[i] * sizeof(uintptr_t)
                                             : print->others[i - print->count];
        if (read(context, low_half, address, sizeof low_half) != sizeof low_half)
            return false;
        hash = (uint32_t)hash_mix(hash, load_u32(low_half));
    }
    return hash == print->hash;
}

void describe_store(const struct walk *walk, struct frame_tree *frames, bool stacks,
                    bool in_profiler, struct sample *sample)
{
    size_t innermost = 0;
    if (in_profiler || walk->frames[0].is_profiler) {
        sample->flags |= RECORD_TALLY_OVERHEAD;
        while (innermost < walk->count && !walk->frames[innermost].is_profiler)
            innermost++;
    }
    if (stacks && !walk->complete)
        sample->flags |= RECORD_TALLY_CUT;
    sample->lost |= !walk_store(walk, innermost, stacks ? walk->count : 1, frames,
                                FRAME_TREE_NO_LIMIT, &sample->frame);
}
