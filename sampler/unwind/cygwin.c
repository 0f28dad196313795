/* sampler/unwind/cygwin.c: finds the return addresses that Cygwin has put aside, and its roots.

   So that it can deliver signals as a call returns, most of Cygwin's functions go in through a stub
   that replaces their return address with that of a second stub. The real ones are kept in a list
   at the top of the thread's stack. Where that is differs between versions, so it is read from the
   stubs' code.

   A signal's handler is called by a third stub, sigdelayed, which has no return address on the
   stack: where the thread is to go on is in the same list. While a signal waits for a function to
   return, sigdelayed's own address lies on top of that function's entry. */
#include "sampler/unwind/unwind.h"

#include "base/bytes.h"
#include "base/text.h"

#include <string.h>

enum {
    STUB_BYTES = 96,
    MAX_SIGNAL_STUB_BYTES = 1024,
    LOOK_AHEAD_BYTES = 8, /* the rest of an instruction that starts at a stub's last byte */
    REGISTER_R11 = 11,
    LOAD_ADDRESS_BYTES = 7,       /* lea, between the list's growing and the swap */
    THREAD_AREA_BYTES = 13 * 1024 /* Cygwin's own part of a stack, and the first frames under it */
};

#define THREAD_AREA_MARK UINT32_C(0xc763173f)

static const uint8_t load_stack_base[] = {0x65, 0x4c, 0x8b, 0x14, 0x25, 0x08, 0, 0, 0};
static const uint8_t swap_return[] = {0x4c, 0x87, 0x5c, 0x24, 0x08}; /* xchg %r11, 8(%rsp) */
static const uint8_t pop_from_list[] = {0x4d, 0x0f, 0xc1, 0x9a};     /* xadd %r11, OFFSET(%r10) */
static const uint8_t jump_to_function[] = {0xff, 0xe0};
/* push %r10; push %rbp; mov %rsp, %rbp; pushf */
static const uint8_t signal_prologue[] = {0x41, 0x52, 0x55, 0x48, 0x89, 0xe5, 0x9c};
/* xadd %r11, OFFSET(%r12) */
static const uint8_t signal_pop_from_list[] = {0x4d, 0x0f, 0xc1, 0x9c, 0x24};

/* Returns the code of a stub that starts at `rva`, or NULL. */
static const uint8_t *stub_at(const struct module *module, uint32_t rva)
{
    const uint8_t *code = module ? pe_at(&module->image, rva, STUB_BYTES + LOOK_AHEAD_BYTES) : NULL;
    return code && memcmp(code, load_stack_base, sizeof load_stack_base) == 0 ? code : NULL;
}

/* Returns where an instruction is, or 0. */
static uint32_t find(const uint8_t *stub, uint32_t stub_bytes, const uint8_t *wanted, size_t bytes)
{
    for (uint32_t at = 0; at < stub_bytes; at++)
        if (memcmp(stub + at, wanted, bytes) == 0)
            return at;
    return 0;
}

static bool is_signal_stub(const struct module *module, uint64_t address)
{
    const uint8_t *code =
        module ? pe_at(&module->image, (uint32_t)(address - module->base), sizeof signal_prologue)
               : NULL;
    return code && memcmp(code, signal_prologue, sizeof signal_prologue) == 0;
}

/* Reads the next entry of the list that is not sigdelayed. `operand` is the OFFSET in the code
   that pops one. */
static bool take_entry(const struct module_map *modules, const struct stack_copy *stack,
                       const uint8_t *operand, uint32_t *taken, uint64_t *entry)
{
    uint64_t below_base = (uint32_t)-load_u32(operand);
    uint64_t list_end = 0;
    if (!stack_read(stack, stack->address + stack->size - below_base, 8, &list_end))
        return false;
    while (stack_read(stack, list_end - (uint64_t)8 * ++*taken, 8, entry))
        if (!is_signal_stub(module_map_find(modules, *entry), *entry))
            return true;
    return false;
}

bool unwind_cygwin_return(const struct module_map *modules, const struct stack_copy *stack,
                          uint32_t *taken, uint64_t *pc)
{
    const struct module *module = module_map_find(modules, *pc);
    const uint8_t *stub = module ? stub_at(module, (uint32_t)(*pc - module->base)) : NULL;
    uint32_t pop = stub ? find(stub, STUB_BYTES, pop_from_list, sizeof pop_from_list) : 0;
    if (!pop)
        return false;
    uint64_t real = *pc;
    uint32_t passed = *taken;
    /* A tail call from one such function to another puts the stub itself on the list. */
    while (real == *pc)
        if (!take_entry(modules, stack, stub + pop + sizeof pop_from_list, &passed, &real))
            return false;
    if (!is_return_address(modules, real))
        return false;
    *taken = passed;
    *pc = real;
    return true;
}

bool unwind_cygwin_signal(const struct module_map *modules, const struct module *module,
                          struct pe_function function, const struct stack_copy *stack,
                          uint32_t *taken, struct registers *registers)
{
    if (!is_signal_stub(module, module->base + function.begin_rva))
        return false;
    uint32_t bytes =
        (uint32_t)min_u64(function.end_rva - function.begin_rva, MAX_SIGNAL_STUB_BYTES);
    const uint8_t *stub = pe_at(&module->image, function.begin_rva, bytes + LOOK_AHEAD_BYTES);
    uint32_t pop = stub ? find(stub, bytes, signal_pop_from_list, sizeof signal_pop_from_list) : 0;
    uint64_t frame = registers->general[REGISTER_BP];
    uint64_t saved_frame = 0;
    uint64_t pc = 0;
    uint32_t passed = *taken;
    if (!pop || !stack_read(stack, frame, 8, &saved_frame) ||
        !take_entry(modules, stack, stub + pop + sizeof signal_pop_from_list, &passed, &pc))
        return false;
    unwind_cygwin_return(modules, stack, &passed, &pc);
    *taken = passed;
    registers->pc = pc;
    registers->general[REGISTER_BP] = saved_frame;
    registers->general[REGISTER_SP] = frame + 16;
    return true;
}

bool unwind_cygwin_stub(const struct module_map *modules, const struct stack_copy *stack,
                        uint32_t *taken, struct registers *registers)
{
    const struct module *module = module_map_find(modules, registers->pc);
    uint32_t rva = module ? (uint32_t)(registers->pc - module->base) : 0;
    struct pe_function function;
    if (!module || !pe_function_at(&module->image, rva, &function))
        return false;
    const uint8_t *stub = stub_at(module, function.begin_rva);
    uint32_t bytes = function.end_rva - function.begin_rva;
    uint32_t at = rva - function.begin_rva;
    if (!stub || bytes > STUB_BYTES)
        return false;
    uint32_t swap = find(stub, bytes, swap_return, sizeof swap_return);
    uint32_t pop = find(stub, bytes, pop_from_list, sizeof pop_from_list);
    uint64_t sp = registers->general[REGISTER_SP];
    uint64_t pc = registers->general[REGISTER_R11];
    uint32_t passed = 0;
    if (swap) {
        /* The function's address lies on top of the return address, until the last jump. */
        sp += memcmp(stub + at, jump_to_function, sizeof jump_to_function) == 0 ? 8 : 16;
        if (at != swap + sizeof swap_return)
            stack_read(stack, sp - 8, 8, &pc);
        /* The list has grown, but its new entry is not written yet. */
        passed = at + LOAD_ADDRESS_BYTES >= swap && at <= swap + sizeof swap_return;
    } else if (!pop) {
        return false;
    } else if (at <= pop) {
        pc = module->base + function.begin_rva;
    } else if (at == pop + sizeof pop_from_list + 4) {
        stack_read(stack, pc - 8, 8, &pc);
    }
    unwind_cygwin_return(modules, stack, &passed, &pc);
    if (!is_return_address(modules, pc))
        return false;
    registers->pc = pc;
    registers->general[REGISTER_SP] = sp;
    *taken = passed;
    return true;
}

bool unwind_cygwin_is_root(const struct walked_frame *frame, uint64_t sp,
                           const struct stack_copy *stack)
{
    const char *name = frame->module ? record_module_name(frame->module->record) : "";
    uint64_t top = stack->address + stack->size;
    if (top - sp > THREAD_AREA_BYTES ||
        !(text_same_caseless(name, "cygwin1.dll") || text_same_caseless(name, "msys-2.0.dll")))
        return false;
    /* Without the mark, this is only the end of a copy that was too short. */
    uint64_t word = 0;
    for (uint64_t at = sp; word != THREAD_AREA_MARK; at += 4)
        if (!stack_read(stack, at, 4, &word))
            return false;
    return true;
}
