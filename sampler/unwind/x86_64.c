/* sampler/unwind/x86_64.c: walks a stack by each module's .pdata, or else by following its code.
   The system's own unwinder takes locks that a stopped thread may hold.

   Stacks are full of old return addresses, so none is searched for, except in the profiler's own
   thunks. Each step must end just after a call instruction. */
#include "sampler/unwind/unwind.h"

#include "base/bytes.h"

enum { MAX_THUNK_WORDS = 8, MAX_FUNCTION_BYTES = 1 << 20 };

/* What Wine 8 gives KiUserCallbackDispatcher for a return address. On Windows, the unwind data of
   each dispatcher leads to the code that was interrupted. */
#define WINE_CALLBACK_RETURN UINT64_C(0xdeadbabe)

struct walker {
    struct walk *walk;
    const struct module_map *modules;
    const struct stack_copy *stack;
    struct registers registers; /* of the last frame */
    bool is_interrupted;        /* pc is any instruction, rather than a return address */
    uint32_t cygwin_returns;
};

/* How a step has ended. A guess stands only if the walk goes on to the thread's root. */
enum step { STEP_FAILED, STEP_SURE, STEP_GUESSED };

static const struct walked_frame *last_frame(const struct walker *walker)
{
    return &walker->walk->frames[walker->walk->count - 1];
}

static bool is_system(const struct module *module)
{
    return module && module->record->flags & RECORD_MODULE_SYSTEM;
}

/* Whether the step that gave `next` has ended after a call. Puts Cygwin's returns right. */
static bool has_caller(struct walker *next)
{
    uint64_t *pc = &next->registers.pc;
    next->is_interrupted = false;
    if (unwind_cygwin_return(next->modules, next->stack, &next->cygwin_returns, pc) ||
        is_return_address(next->modules, *pc))
        return true;
    return *pc && !module_map_find(next->modules, *pc - 1) &&
           (module_is_profiler_code(next->modules, NULL, *pc) ||
            is_generated_return_address(next->walk, *pc));
}

static bool return_from_slot(struct walker *walker, uint64_t slot)
{
    struct walker next = *walker;
    next.registers.general[REGISTER_SP] = slot + 8;
    if (!stack_read(walker->stack, slot, 8, &next.registers.pc) || !has_caller(&next))
        return false;
    *walker = next;
    return true;
}

/* A thunk has pushed only a few words, and has written them all. */
static enum step leave_thunk(struct walker *walker)
{
    uint64_t sp = walker->registers.general[REGISTER_SP];
    uint64_t word = 0;
    if (return_from_slot(walker, sp))
        return last_frame(walker)->module ? STEP_SURE : STEP_GUESSED;
    for (uint64_t slot = sp + 8; slot <= sp + (uint64_t)MAX_THUNK_WORDS * 8; slot += 8)
        if (stack_read(walker->stack, slot, 8, &word) && is_return_address(walker->modules, word) &&
            return_from_slot(walker, slot))
            return STEP_GUESSED;
    return STEP_FAILED;
}

static enum step leave_by_code(struct walker *walker)
{
    struct walker next = *walker;
    if (!unwind_follow(walker->walk, &next.registers, walker->stack) || !has_caller(&next))
        return STEP_FAILED;
    bool is_leaf =
        next.registers.general[REGISTER_SP] == walker->registers.general[REGISTER_SP] + 8;
    *walker = next;
    return is_leaf ? STEP_SURE : STEP_GUESSED;
}

/* A function of a module that has no unwind data is meant to leave the stack alone. That is trusted
   where its code cannot be followed, unless the word on top is from a call to another function. */
static enum step leave_undescribed(struct walker *walker)
{
    const struct module *module = last_frame(walker)->module;
    uint64_t sp = walker->registers.general[REGISTER_SP];
    uint64_t word = 0;
    struct pe_function function;
    enum step step = leave_by_code(walker);
    if (step != STEP_FAILED || !(walker->is_interrupted || is_system(module)) ||
        !stack_read(walker->stack, sp, 8, &word))
        return step;
    uint32_t callee = direct_callee(module, word);
    if (callee && pe_function_at(&module->image, callee, &function))
        return STEP_FAILED;
    return return_from_slot(walker, sp) ? STEP_SURE : STEP_FAILED;
}

/* For a step by unwind data that has not ended after a call. */
static enum step leave_uncalled(struct walker *walker, struct walker next)
{
    bool in_system = is_system(last_frame(walker)->module);
    uint64_t pc = next.registers.pc;
    const struct module *module = module_map_find(walker->modules, pc);
    enum step step = STEP_GUESSED; /* the return address may have been pushed by hand */
    if (in_system && pc == WINE_CALLBACK_RETURN) {
        if (!unwind_callback(walker->modules, 8, &next.registers, walker->stack))
            return STEP_FAILED;
    } else if (!module || !pe_is_code(&module->image, (uint32_t)(pc - module->base))) {
        return STEP_FAILED;
    } else if (in_system) {
        /* Wine 8's dispatcher leaves the faulting instruction where a return address belongs. */
        next.is_interrupted = true;
        step = STEP_SURE;
    }
    *walker = next;
    return step;
}

static enum step leave_described(struct walker *walker, struct pe_function function)
{
    const struct module *module = last_frame(walker)->module;
    struct walker next = *walker;
    bool unwound = unwind_x86_64(&module->image, module->base, &next.registers, walker->stack,
                                 &next.is_interrupted);
    if (unwound && !next.registers.pc && walk_is_at_root(walker->walk)) {
        walker->walk->complete = true;
        return STEP_FAILED;
    }
    bool is_sound = unwound && (next.is_interrupted || has_caller(&next));
    struct pe_range range = {function.begin_rva, function.end_rva - function.begin_rva};
    if (unwind_despite_description(walker->walk, walker->modules, range,
                                   is_sound ? next.registers.general[REGISTER_SP] - 8 : 0,
                                   &walker->registers, walker->stack)) {
        walker->is_interrupted = false;
        return STEP_GUESSED;
    }
    if (!is_sound)
        return unwound ? leave_uncalled(walker, next) : STEP_FAILED;
    *walker = next;
    return STEP_SURE;
}

/* V8 has one entry for all its functions, which says that each has a frame. One that has yet to
   make its frame, or has given it up, has at most the frame pointer below its return address. */
static bool leave_frameless(struct walker *walker, struct pe_function entry)
{
    struct walker next = *walker;
    if (!walker->is_interrupted || entry.end_rva - entry.begin_rva <= MAX_FUNCTION_BYTES ||
        leave_by_code(&next) == STEP_FAILED ||
        next.registers.general[REGISTER_SP] > walker->registers.general[REGISTER_SP] + 16)
        return false;
    *walker = next;
    return true;
}

/* The program may have replaced the code since the stack was copied, so this is only a guess. */
static enum step leave_generated(struct walker *walker)
{
    struct walker next = *walker;
    struct function_table table;
    struct pe_function function;
    if (!function_tables_find(&walker->walk->tables, last_frame(walker)->address, &table,
                              &function))
        return leave_by_code(walker);
    if (leave_frameless(walker, function))
        return STEP_GUESSED;
    if (!unwind_by_table(&table, function, &next.registers, walker->stack, &next.is_interrupted) ||
        !(next.is_interrupted || has_caller(&next)))
        return leave_by_code(walker);
    *walker = next;
    return STEP_GUESSED;
}

/* Only where the thread was stopped is the chain of Arm64 frames known. */
static enum step leave_arm64ec(struct walker *walker)
{
    if (walker->walk->count == 1)
        walk_add_x86_64_caller(walker->walk, walker->modules, &walker->registers, walker->stack);
    return STEP_FAILED;
}

/* Moves the walker from the last frame to its caller. */
static enum step leave(struct walker *walker)
{
    const struct walked_frame *frame = last_frame(walker);
    const struct module *module = frame->module;
    struct pe_function function;
    if (!module ||
        !pe_function_at(&module->image, (uint32_t)(frame->address - module->base), &function)) {
        if (module && module->record->flags & RECORD_MODULE_ARM)
            return leave_arm64ec(walker);
        if (frame->is_profiler)
            return leave_thunk(walker);
        return module ? leave_undescribed(walker) : leave_generated(walker);
    }
    if (!walker->is_interrupted &&
        unwind_cygwin_signal(walker->modules, module, function, walker->stack,
                             &walker->cygwin_returns, &walker->registers)) {
        walker->is_interrupted = true;
        return STEP_SURE;
    }
    /* OpenSSL's assembly, among others, is like that. */
    if (!is_system(module) && unwind_x86_64_is_left_to_handler(&module->image, function))
        return leave_by_code(walker) == STEP_FAILED ? STEP_FAILED : STEP_GUESSED;
    return leave_described(walker, function);
}

static void walk_from(struct walk *walk, const struct module_map *modules,
                      struct registers registers, const struct stack_copy *stack)
{
    struct walker walker = {walk, modules, stack, registers, true, 0};
    size_t sure_count = SIZE_MAX; /* frames before the first guess */
    walk_begin(walk, 8);
    function_tables_begin_walk(&walk->tables, modules);
    if (unwind_cygwin_stub(modules, stack, &walker.cygwin_returns, &walker.registers)) {
        walk_add(walk, modules, registers.pc);
        walker.is_interrupted = false;
    }
    uint64_t sp = 0;
    while (walk_add(walk, modules, walker.registers.pc - !walker.is_interrupted)) {
        sp = walk->frames[walk->count - 1].sp = walker.registers.general[REGISTER_SP];
        if (walk->count == RECORD_MAX_FRAMES)
            walk_skip_recursion(walk, &walker.registers, stack);
        if (walk_finish_go(walk, modules, walker.registers, stack))
            break;
        enum step step = leave(&walker);
        if (step == STEP_FAILED && stack->hole_bytes &&
            walk_skip_recursion(walk, &walker.registers, stack))
            step = leave(&walker);
        if (step == STEP_FAILED || walker.registers.general[REGISTER_SP] <= sp)
            break;
        if (step == STEP_GUESSED)
            sure_count = (size_t)min_u64(sure_count, walk->count);
    }
    if (!walk->complete && walk->count > 1)
        walk->complete = unwind_cygwin_is_root(last_frame(&walker), sp, stack);
    if (!walk->complete && sure_count != SIZE_MAX)
        walk->count = (size_t)min_u64(sure_count, walk->gap ? walk->gap : walk->count);
    walk_end(walk, stack);
}

static uint32_t find_slip(const struct module *module, struct registers registers,
                          const struct stack_copy *stack)
{
    bool interrupted = true;
    struct pe_function function;
    if (!pe_function_at(&module->image, (uint32_t)(registers.pc - module->base), &function) ||
        !unwind_x86_64(&module->image, module->base, &registers, stack, &interrupted))
        return 0;
    return stack_slip(stack, registers.general[REGISTER_SP] - 8, 8, module, function.begin_rva);
}

void walk_x86_64(struct walk *walk, const struct module_map *modules, struct registers registers,
                 const struct stack_copy *stack)
{
    walk_from(walk, modules, registers, stack);
    uint32_t slip = walk_may_have_slipped(walk, modules)
                        ? find_slip(walk->frames[0].module, registers, stack)
                        : 0;
    if (!slip)
        return;
    struct registers raised = registers;
    raised.general[REGISTER_SP] += slip;
    walk_from(walk, modules, raised, stack);
    if (!walk->complete)
        walk_from(walk, modules, registers, stack);
}
