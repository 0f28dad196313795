/* sampler/unwind/go.c: Go's table gives the size of the frame at each instruction, on both
   architectures. The .pdata of newer releases describes only a frame pointer. */
#include "sampler/unwind/go.h"

#include "base/bytes.h"
#include "pe/x86.h"

enum { NOT_SOUGHT, ABSENT, FOUND }; /* module->go.state */
/* In words, of the runtime's `g`. They are the same from Go 1.18 to 1.26. */
enum { G_LOW, G_HIGH, G_THREAD = 6, G_SP, G_PC, G_WORDS };
enum { MAX_TEB_OFFSET = 0x1800 };

/* The start of runtime.systemstack shows where a thread keeps its `g`: at a fixed offset in the TEB
   or, from Go 1.20, at one that is in a variable. Its last comparison before it calls is with the
   thread's current goroutine, whose offset differs from release to release. */
static void read_layout(const struct module *module, uint32_t rva, struct go_module *go)
{
    enum { MAX_INSTRUCTIONS = 24, BYTES = 16, FS = 0x64, GS = 0x65, LOAD = 0x8b, COMPARE = 0x3b };
    const struct pe_image *image = &module->image;
    struct x86_instruction next = {0};
    for (uint32_t i = 0; i < MAX_INSTRUCTIONS && next.flow != X86_CALL; i++, rva += next.bytes) {
        const uint8_t *code = pe_at(image, rva, BYTES);
        if (!code)
            return;
        next = x86_decode(image, rva, code, BYTES);
        if ((next.opcode != LOAD && next.opcode != COMPARE) || next.operands_offset > BYTES - 6)
            continue;
        const uint8_t *operands = code + next.operands_offset;
        uint32_t mode = operands[0] >> 6;
        uint32_t operand_bytes = next.bytes - next.operands_offset;
        if (next.opcode == COMPARE && (mode == 1 || mode == 2))
            go->goroutine_offset = mode == 1 ? operands[1] : load_u32(operands + 1);
        if (next.opcode != LOAD || mode || operand_bytes < 5)
            continue;
        uint32_t constant = load_u32(code + next.bytes - 4);
        if (code[0] == FS || code[0] == GS)
            go->teb_offset = constant;
        else
            go->teb_offset_address =
                image->pointer_bytes == 8 ? module->base + (rva + next.bytes + constant) : constant;
    }
}

/* A thread that comes while another is looking takes the module for native code. */
static const struct go_table *table_of(struct module *module)
{
    if (!module || module->record->flags & RECORD_MODULE_SYSTEM)
        return NULL;
    struct go_module *go = &module->go;
    uint32_t state = __atomic_load_n(&go->state, __ATOMIC_ACQUIRE);
    if (state != NOT_SOUGHT)
        return state == FOUND ? &go->table : NULL;
    if (!__sync_bool_compare_and_swap(&go->state, NOT_SOUGHT, ABSENT) ||
        !go_table_open(&go->table, &module->image, module->base))
        return NULL;
    struct go_function function;
    for (uint32_t i = 0; i < go->table.function_count && !go->goroutine_offset; i++)
        if (go_function_by_index(&go->table, i, &function) && function.flags & GO_WRITES_SP &&
            go_function_is(&go->table, function, "runtime.systemstack"))
            read_layout(module, function.rva, go);
    __atomic_store_n(&go->state, FOUND, __ATOMIC_RELEASE);
    return &go->table;
}

struct module *walk_go_module(const struct walk *walk)
{
    struct module *module = walk->frames[walk->count - 1].module;
    return module && __atomic_load_n(&module->go.state, __ATOMIC_ACQUIRE) == FOUND ? module : NULL;
}

/* 0 if it cannot be read. */
static uintptr_t read_word(stack_reader *read, void *context, uintptr_t address)
{
    uintptr_t word = 0;
    return address && read(context, (uint8_t *)&word, address, sizeof word) == sizeof word ? word
                                                                                           : 0;
}

bool goroutine_find(const struct module *module, uintptr_t teb, stack_reader *read, void *context,
                    struct goroutine *goroutine)
{
    const struct go_module *go = &module->go;
    uintptr_t offset =
        go->teb_offset ? go->teb_offset : read_word(read, context, go->teb_offset_address);
    if (!offset || offset > MAX_TEB_OFFSET || !go->goroutine_offset)
        return false;
    uintptr_t running = read_word(read, context, read_word(read, context, teb + offset));
    uintptr_t thread =
        running ? read_word(read, context, running + G_THREAD * sizeof(uintptr_t)) : 0;
    if (!thread)
        return false;
    uintptr_t current = read_word(read, context, thread + go->goroutine_offset);
    uintptr_t g[G_WORDS] = {0};
    *goroutine = (struct goroutine){0};
    if (current && read(context, (uint8_t *)g, current, sizeof g) == sizeof g &&
        g[G_THREAD] == thread)
        *goroutine = (struct goroutine){g[G_LOW], g[G_HIGH], g[G_PC], g[G_SP], 0, {0}};
    goroutine->thread_high = read_word(read, context, running + G_HIGH * sizeof(uintptr_t));
    return true;
}

struct go_walker {
    struct walk *walk;
    struct module *module;
    const struct go_table *table;
    const struct stack_copy *stack;
    struct registers registers;  /* of the last frame */
    struct go_function function; /* likewise */
};

static bool find_function(const struct go_walker *walker, uint64_t address,
                          struct go_function *function)
{
    uint64_t rva = address - walker->module->base;
    return rva < walker->module->image.size &&
           go_function_at(walker->table, (uint32_t)rva, function);
}

static bool is_in(const struct go_walker *walker, const char *name)
{
    return go_function_is(walker->table, walker->function, name);
}

static bool return_from_slot(struct go_walker *walker, uint64_t slot)
{
    walker->registers.general[REGISTER_SP] = slot + walker->walk->word_bytes;
    return stack_read(walker->stack, slot, walker->walk->word_bytes, &walker->registers.pc);
}

static bool holds_call(const struct go_walker *walker, const struct stack_copy *stack,
                       uint64_t slot)
{
    uint64_t word = 0;
    return stack_read(stack, slot, walker->walk->word_bytes, &word) &&
           direct_callee(walker->module, word) == walker->function.rva;
}

/* For a function on the thread's own stack that sets the stack pointer by hand. Either it has come
   from the goroutine's stack, or it has only aligned the pointer or made room for arguments. */
static bool leave_switching(struct go_walker *walker, uint32_t frame_bytes)
{
    const struct goroutine *goroutine = walker->walk->goroutine;
    bool is_growing = is_in(walker, "runtime.morestack");
    /* The scheduler's frames have no caller. */
    walker->walk->complete =
        is_in(walker, "runtime.mcall") || (is_growing && goroutine && !goroutine->high);
    if (walker->walk->complete || (is_growing && !goroutine))
        return false;
    if (is_growing) {
        walker->stack = &goroutine->stack;
        walker->registers.pc = goroutine->pc;
        walker->registers.general[REGISTER_SP] = goroutine->sp;
        return true;
    }
    if (goroutine && holds_call(walker, &goroutine->stack, goroutine->sp + frame_bytes)) {
        walker->stack = &goroutine->stack;
        return return_from_slot(walker, goroutine->sp + frame_bytes);
    }
    struct registers caller = walker->registers;
    struct go_function function;
    if (unwind_follow(walker->walk, &caller, walker->stack) &&
        find_function(walker, caller.pc, &function)) {
        walker->registers = caller;
        return true;
    }
    /* On i686 runtime.asmcgocall keeps its depth in the thread's stack, above one argument. */
    uint64_t sp = walker->registers.general[REGISTER_SP];
    uint64_t depth = 0;
    bool has_depth = goroutine && walker->walk->word_bytes == 4 && walker->walk->count > 1 &&
                     stack_read(walker->stack, sp + 4, 4, &depth);
    uint64_t slot = (has_depth ? goroutine->thread_high - depth : sp) + frame_bytes;
    return holds_call(walker, walker->stack, slot) && return_from_slot(walker, slot);
}

/* Moves the registers to the last frame's caller. Returns false where the walk ends. */
static bool leave(struct go_walker *walker, uint64_t address)
{
    uint64_t sp = walker->registers.general[REGISTER_SP];
    uint32_t frame_bytes = (uint32_t)go_value_at(walker->table, walker->function, GO_FRAME_BYTES,
                                                 (uint32_t)(address - walker->module->base));
    walker->walk->complete = walker->function.flags & GO_IS_TOP_FRAME || is_in(walker, "gogo") ||
                             is_in(walker, "runtime.tstart_stdcall");
    if (walker->walk->complete)
        return false;
    if (walker->function.flags & GO_WRITES_SP && !goroutine_holds(walker->walk->goroutine, sp))
        return leave_switching(walker, frame_bytes);
    return return_from_slot(walker, sp + frame_bytes);
}

bool walk_finish_go(struct walk *walk, const struct module_map *modules, struct registers registers,
                    const struct stack_copy *stack)
{
    struct module *module = walk->frames[walk->count - 1].module;
    uint64_t address = walk->frames[walk->count - 1].address;
    const struct go_table *table = table_of(module);
    if (!table)
        return false;
    struct go_walker walker = {walk, module, table, stack, registers, {0}};
    if (!find_function(&walker, address, &walker.function))
        return false;
    while (leave(&walker, address)) {
        /* To preempt a goroutine or make it panic, Go pushes the instruction that it was at. */
        address = walker.registers.pc - is_return_address(modules, walker.registers.pc);
        if (!find_function(&walker, address, &walker.function) || !walk_add(walk, modules, address))
            break;
        walk->frames[walk->count - 1].sp = walker.registers.general[REGISTER_SP];
        if (walk->count == RECORD_MAX_FRAMES)
            walk_skip_recursion(walk, &walker.registers, walker.stack);
    }
    return true;
}
