/* sampler/unwind/i686.c: walks a stack by call frame information. Where there is none, it follows
   the innermost function's code, and otherwise goes by frame pointers. */
#include "sampler/unwind/i686.h"

#include "base/bytes.h"
#include "pe/x86.h"

enum { MAX_PROFILER_WORDS = 4, MAX_ARGUMENT_BYTES = 256 };

/* Where ebp is not yet, or no longer, the innermost function's own, returns how many words stand
   before its return address; else -1. A system-call stub is seen at its return. */
static int32_t frameless_words(const struct walked_frame *frame)
{
    const uint8_t *code = code_at(frame->module, frame->address, 4);
    if (!code)
        return -1;
    if (code[0] == 0xc3 || code[0] == 0xc2 || (code[0] == 0xff && code[1] == 0x25) ||
        (code[0] == PUSH_EBP && sets_frame_pointer(code + 1)) ||
        (code[0] == 0x8b && code[1] == 0xff && code[2] == PUSH_EBP))
        return 0;
    return sets_frame_pointer(code) ? 1 : -1;
}

static bool add_caller(struct walker *walker, struct registers caller, bool is_interrupted)
{
    walker->registers = caller;
    walker->is_interrupted = is_interrupted;
    return walk_add(walker->walk, walker->modules, caller.pc - !is_interrupted);
}

/* For a frame of the profiler. Its other code has frame pointers or descriptions. */
static bool is_thunk(const struct walked_frame *frame)
{
    return !frame->module ||
           (frame->module->thunks_begin && frame->address >= frame->module->thunks_begin);
}

/* A thunk or a prologue has pushed only a few words. */
static bool leave_profiler(struct walker *walker)
{
    uint64_t sp = stack_pointer(walker);
    uint64_t frame = frame_pointer(walker);
    for (uint64_t slot = sp;
         slot <= sp + (uint64_t)MAX_PROFILER_WORDS * 4 && (frame < sp || slot < frame); slot += 4)
        if (add_return_at(walker, slot))
            return true;
    return false;
}

/* A new thread runs DllMain from here, and this has no caller. */
static bool starts_threads(const struct module *module, uint32_t function_rva)
{
    struct pe_exports exports;
    struct pe_export entry;
    return pe_exports_open(&module->image, &exports) &&
           pe_export_by_name(&exports, "LdrInitializeThunk", &entry) && entry.rva == function_rva;
}

/* Wine's ExitProcess is assembly whose description leaves out its frame. It sets that up in an
   encoding that no compiler of such descriptions uses. */
static bool leave_handwritten_frame(struct walker *walker, uint32_t function_rva)
{
    const uint8_t *code = pe_at(&last_frame(walker)->module->image, function_rva, 3);
    uint64_t frame = frame_pointer(walker);
    uint64_t next = 0;
    if (walker->is_interrupted || !code || code[0] != 0x55 || code[1] != 0x8b || code[2] != 0xec ||
        frame < stack_pointer(walker) || !stack_read(walker->stack, frame, 4, &next) ||
        !add_return_at(walker, frame + 4))
        return false;
    walker->registers.general[REGISTER_BP] = next;
    return true;
}

/* Adds the code that a dispatcher has interrupted. */
static bool leave_dispatcher(struct walker *walker, enum dispatcher dispatcher)
{
    struct registers caller = walker->registers;
    if (dispatcher != DISPATCHER_CALLBACK)
        return unwind_saved_context(&caller, walker->stack) && add_caller(walker, caller, true);
    walker->has_passed_callback = true;
    return unwind_callback(walker->modules, 4, &caller, walker->stack) &&
           add_caller(walker, caller, false);
}

/* How far the prologue at `entry` lowers the stack pointer once it has set the frame pointer. */
static uint32_t frame_bytes(const struct module *module, uint64_t entry)
{
    enum { LONGEST_INSTRUCTION = 15, SUBTRACT_FROM_SP = 0xec };
    uint32_t bytes = 0;
    struct x86_instruction next = {0};
    for (uint64_t at = entry; at < entry + MAX_PROLOGUE_BYTES; at += next.bytes) {
        const uint8_t *code = code_at(module, at, LONGEST_INSTRUCTION);
        if (!code)
            break;
        next = x86_decode(&module->image, 0, code, LONGEST_INSTRUCTION);
        if ((code[0] == 0x81 || code[0] == 0x83) && code[1] == SUBTRACT_FROM_SP)
            return bytes + (code[0] == 0x81 ? load_u32(code + 2) : code[2] == 0x80 ? 0 : code[2]);
        bytes = sets_frame_pointer(code) ? 0 : bytes + (code[0] >> 3 == 0x50 >> 3 ? 4 : 0);
    }
    return bytes;
}

/* Wine 8 does not keep the frame pointer across a callback. It lies above the function's own frame,
   and whatever arguments that has pushed. */
static bool find_frame_pointer(struct walker *walker, const struct frame_description *description,
                               struct registers *caller)
{
    const struct walked_frame *last = last_frame(walker);
    uint64_t entry = last->module->base + description->begin_rva;
    uint64_t lowest = stack_pointer(walker) + frame_bytes(last->module, entry);
    for (uint64_t frame = lowest; frame < lowest + MAX_ARGUMENT_BYTES; frame += 4) {
        *caller = walker->registers;
        caller->general[REGISTER_BP] = frame;
        if (unwind_dwarf(description, (uint32_t)(last->address - last->module->base), caller,
                         walker->stack) &&
            is_return_address(walker->modules, caller->pc))
            return walker->has_guessed = true;
    }
    return false;
}

static bool leave_described(struct walker *walker, const struct frame_description *description)
{
    const struct walked_frame *last = last_frame(walker);
    struct registers caller = walker->registers;
    bool unwound = unwind_dwarf(description, (uint32_t)(last->address - last->module->base),
                                &caller, walker->stack);
    if (!unwound && walker->may_guess && walker->has_passed_callback && !frame_pointer(walker) &&
        find_frame_pointer(walker, description, &caller))
        return add_caller(walker, caller, false);
    bool is_sound = unwound && is_caller(walker, caller.pc);
    if (walker->may_guess &&
        unwind_despite_description(walker->walk, walker->modules,
                                   (struct pe_range){description->begin_rva, description->bytes},
                                   is_sound ? caller.general[REGISTER_SP] - 4 : 0,
                                   &walker->registers, walker->stack)) {
        walker->has_guessed = true;
        return add_caller(walker, walker->registers, false);
    }
    if (is_sound)
        return add_caller(walker, caller, false);
    return leave_handwritten_frame(walker, description->begin_rva) ||
           i686_leave_last(walker, (unwound && caller.pc == 0) ||
                                       starts_threads(last->module, description->begin_rva));
}

/* Only for a function that was interrupted: one that is calling may or may not have its arguments
   taken off the stack. */
static bool leave_by_code(struct walker *walker)
{
    struct registers caller = walker->registers;
    if (!walker->may_guess || !unwind_follow(walker->walk, &caller, walker->stack) ||
        !is_caller(walker, caller.pc))
        return false;
    walker->has_guessed = true;
    return add_caller(walker, caller, false);
}

/* Adds the last frame's caller. Returns false where the walk ends. */
static bool leave(struct walker *walker)
{
    const struct walked_frame *last = last_frame(walker);
    enum dispatcher dispatcher = dispatcher_of(last);
    if (dispatcher != DISPATCHER_NONE)
        return leave_dispatcher(walker, dispatcher);
    struct frame_description description;
    if (last->module &&
        eh_frame_find(last->module, (uint32_t)(last->address - last->module->base), &description))
        return leave_described(walker, &description);
    if (last->is_profiler && (walker->is_interrupted || is_thunk(last)) && leave_profiler(walker))
        return true;
    int32_t words = walker->is_interrupted ? frameless_words(last) : -1;
    if (words >= 0 && add_return_at(walker, stack_pointer(walker) + (uint64_t)words * 4))
        return true;
    if (walker->is_interrupted && !last->is_profiler && leave_by_code(walker))
        return true;
    return i686_leave_by_frame_pointer(walker);
}

/* Returns whether it guessed. */
static bool walk_from_start(struct walker walker)
{
    walk_begin(walker.walk, 4);
    add_caller(&walker, walker.registers, true);
    struct walk *walk = walker.walk;
    while (!walk_finish_go(walk, walker.modules, walker.registers, walker.stack) &&
           (leave(&walker) || (walker.stack->hole_bytes &&
                               walk_skip_recursion(walk, &walker.registers, walker.stack)))) {
        walk->frames[walk->count - 1].sp = stack_pointer(&walker);
        if (walk->count == RECORD_MAX_FRAMES)
            walk_skip_recursion(walk, &walker.registers, walker.stack);
    }
    walk_end(walk, walker.stack);
    return walker.has_guessed;
}

static uint32_t find_slip(struct module *module, struct registers registers,
                          const struct stack_copy *stack)
{
    uint32_t rva = (uint32_t)(registers.pc - module->base);
    struct frame_description description;
    if (!eh_frame_find(module, rva, &description) ||
        !unwind_dwarf(&description, rva, &registers, stack))
        return 0;
    return stack_slip(stack, registers.general[REGISTER_SP] - 4, 4, module, description.begin_rva);
}

void walk_i686(struct walk *walk, const struct module_map *modules, struct registers registers,
               const struct stack_copy *stack, const struct open_calls *open_calls)
{
    struct walker walker = {.walk = walk,
                            .modules = modules,
                            .stack = stack,
                            .open_calls = open_calls,
                            .registers = registers,
                            .may_guess = true};
    bool guessed = walk_from_start(walker);
    uint32_t slip = walk_may_have_slipped(walk, modules)
                        ? find_slip(walk->frames[0].module, registers, stack)
                        : 0;
    if (slip) {
        struct walker raised = walker;
        raised.registers.general[REGISTER_SP] += slip;
        walk_from_start(raised);
    }
    /* A guess stands only if it leads all the way to the root. */
    if ((guessed || slip) && !walk->complete) {
        walker.may_guess = false;
        walk_from_start(walker);
    }
}
