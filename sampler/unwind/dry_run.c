/* sampler/unwind/dry_run.c: a small interpreter of x86_64 integer instructions. */
#include "sampler/unwind/dry_run.h"

#include "base/bytes.h"
#include "base/text.h"
#include "pe/x86.h"

#include <string.h>

/* No program has memory there. */
#define STACK_ADDRESS UINT64_C(0xdead000000000000)
#define RETURN_ADDRESS (STACK_ADDRESS - 1)

enum { AX = 0, CX = 1, DX = 2, SP = 4, BP = 5, LONGEST_INSTRUCTION = 15, ESCAPED = 0x100 };
enum { REX_BASE = 1, REX_INDEX = 2, REX_REGISTER = 4, REX_WIDE = 8 };
enum operation { ADD, OR, ADD_CARRY, SUBTRACT_BORROW, AND, SUBTRACT, XOR, COMPARE };

struct operand {
    bool is_memory;
    uint64_t where; /* an address, or a register's number */
    uint32_t bytes;
    uint32_t shift; /* 8 for ah, ch, dh and bh */
};

struct instruction {
    uint32_t opcode, rex;
    uint32_t word_bytes;
    uint8_t prefix; /* 0x66, 0xf2, 0xf3 or 0 */
    const uint8_t *operands, *end;
};

bool dry_run_read(const struct dry_run *run, uint8_t *to, uint64_t from, size_t bytes)
{
    if (from - STACK_ADDRESS <= sizeof run->stack - bytes) {
        memcpy(to, run->stack + (from - STACK_ADDRESS), bytes);
        return true;
    }
    if (!run->read(to, from, bytes))
        return false;
    for (uint32_t i = 0; i < run->write_count; i++)
        for (uint32_t at = 0; at < run->writes[i].bytes; at++)
            if (run->writes[i].address + at - from < bytes)
                to[run->writes[i].address + at - from] = (uint8_t)(run->writes[i].value >> at * 8);
    return true;
}

static uint64_t low_part(uint64_t value, uint32_t bytes)
{
    return value & UINT64_MAX >> (64 - bytes * 8);
}

static uint64_t sign_bit(uint32_t bytes)
{
    return UINT64_C(1) << (bytes * 8 - 1);
}

static uint64_t sign_extended(uint64_t value, uint32_t bytes)
{
    return (low_part(value, bytes) ^ sign_bit(bytes)) - sign_bit(bytes);
}

static uint64_t get(struct dry_run *run, struct operand operand)
{
    uint8_t word[8] = {0};
    if (!operand.is_memory)
        return low_part(run->general[operand.where] >> operand.shift, operand.bytes);
    run->has_failed |= !dry_run_read(run, word, operand.where, operand.bytes);
    return load_u64(word);
}

static void put_in_memory(struct dry_run *run, struct operand operand, uint64_t value)
{
    if (operand.where - STACK_ADDRESS <= sizeof run->stack - operand.bytes) {
        store_le(run->stack + (operand.where - STACK_ADDRESS), value, operand.bytes);
        return;
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; i < run->write_count; i++)
        if (run->writes[i].address != operand.where || run->writes[i].bytes > operand.bytes)
            run->writes[kept++] = run->writes[i];
    run->has_failed |= kept == DRY_RUN_WRITES;
    if (run->has_failed)
        return;
    run->writes[kept].address = operand.where;
    run->writes[kept].value = value;
    run->writes[kept].bytes = operand.bytes;
    run->write_count = kept + 1;
}

static void put(struct dry_run *run, struct operand operand, uint64_t value)
{
    if (operand.is_memory) {
        put_in_memory(run, operand, value);
        return;
    }
    uint64_t *reg = &run->general[operand.where];
    uint64_t kept =
        operand.bytes >= 4 ? 0 : *reg & ~(low_part(UINT64_MAX, operand.bytes) << operand.shift);
    *reg = kept | low_part(value, operand.bytes) << operand.shift;
}

static struct operand in_memory(uint64_t address, uint32_t bytes)
{
    return (struct operand){true, address, bytes, 0};
}

static struct operand in_register(const struct instruction *next, uint32_t number, uint32_t bytes)
{
    bool is_high = bytes == 1 && !next->rex && number >= 4;
    return (struct operand){false, is_high ? number - 4 : number, bytes, is_high ? 8 : 0};
}

/* The middle field of the ModRM byte: a register, or more of the opcode. */
static uint32_t middle(const struct instruction *next)
{
    return next->operands[0] >> 3 & 7U;
}

static struct operand reg_of(const struct instruction *next, uint32_t bytes)
{
    return in_register(next, middle(next) + (next->rex & REX_REGISTER ? 8 : 0), bytes);
}

static struct operand other_of(const struct dry_run *run, const struct instruction *next,
                               uint32_t bytes)
{
    const uint8_t *at = next->operands;
    uint32_t mode = at[0] >> 6;
    bool has_sib = mode != 3 && (at[0] & 7) == 4;
    uint32_t base = (at[has_sib] & 7U) + (next->rex & REX_BASE ? 8 : 0);
    if (mode == 3)
        return in_register(next, base, bytes);
    uint32_t index = has_sib ? (at[1] >> 3 & 7U) + (next->rex & REX_INDEX ? 8 : 0) : SP;
    bool has_base = mode || base % 8 != BP;
    uint64_t address = has_base ? run->general[base] : has_sib ? 0 : run->pc;
    if (index != SP)
        address += run->general[index] << (at[1] >> 6);
    if (mode || !has_base)
        address += sign_extended(load_u32(at + 1 + has_sib), mode == 1 ? 1 : 4);
    return in_memory(address, bytes);
}

/* It ends the instruction, and has at most 4 bytes. */
static uint64_t immediate(const struct instruction *next, uint32_t bytes)
{
    bytes = (uint32_t)min_u64(bytes, 4);
    return sign_extended(load_u32(next->end - bytes), bytes);
}

static void push(struct dry_run *run, uint64_t value)
{
    put(run, in_memory(run->general[SP] -= 8, 8), value);
}

static uint64_t pop(struct dry_run *run)
{
    run->general[SP] += 8;
    return get(run, in_memory(run->general[SP] - 8, 8));
}

static uint64_t calculate(struct dry_run *run, enum operation operation, uint64_t left,
                          uint64_t right, uint32_t bytes)
{
    uint64_t carried = (operation == ADD_CARRY || operation == SUBTRACT_BORROW) && run->carry;
    uint64_t result = operation == OR    ? left | right
                      : operation == AND ? left & right
                                         : left ^ right;
    uint64_t carries = 0;
    uint64_t overflows = 0;
    if (operation == ADD || operation == ADD_CARRY) {
        result = left + right + carried;
        carries = (left & right) | ((left | right) & ~result);
        overflows = (left ^ result) & (right ^ result);
    } else if (operation == SUBTRACT || operation == SUBTRACT_BORROW || operation == COMPARE) {
        result = left - right - carried;
        carries = (~left & right) | ((~left | right) & result);
        overflows = (left ^ right) & (left ^ result);
    }
    run->carry = carries & sign_bit(bytes);
    run->overflow = overflows & sign_bit(bytes);
    run->sign = result & sign_bit(bytes);
    run->zero = !low_part(result, bytes);
    return result;
}

static void apply(struct dry_run *run, enum operation operation, struct operand to, uint64_t value)
{
    uint64_t result = calculate(run, operation, get(run, to), value, to.bytes);
    if (operation != COMPARE)
        put(run, to, result);
}

static bool holds(const struct dry_run *run, uint32_t opcode)
{
    bool less = run->sign != run->overflow;
    const bool conditions[] = {run->overflow, run->carry, run->zero, run->carry || run->zero,
                               run->sign,     false,      less,      less || run->zero};
    return conditions[opcode >> 1 & 7] != (opcode & 1);
}

static bool shift(struct dry_run *run, uint32_t kind, struct operand to, uint64_t count)
{
    enum { LEFT = 4, RIGHT = 5, SIGNED_RIGHT = 7 };
    uint64_t value = get(run, to);
    count &= to.bytes == 8 ? 63 : 31;
    if (kind == SIGNED_RIGHT)
        value = sign_extended(value, to.bytes);
    uint64_t fill = kind == SIGNED_RIGHT && value >> 63 ? ~(UINT64_MAX >> count) : 0;
    uint64_t result = kind == LEFT ? value << count : value >> count | fill;
    if (count) {
        calculate(run, OR, result, 0, to.bytes);
        run->carry =
            kind == LEFT ? value << (count - 1) & sign_bit(to.bytes) : value >> (count - 1) & 1;
    }
    put(run, to, result);
    return kind == LEFT || kind == RIGHT || kind == SIGNED_RIGHT;
}

/* Compilers divide by a constant with the high half of a product. */
static void multiply(struct dry_run *run, bool is_signed, uint64_t left, uint64_t right,
                     uint32_t bytes)
{
    if (is_signed) {
        left = sign_extended(left, bytes);
        right = sign_extended(right, bytes);
    }
    uint64_t cross =
        (left >> 32) * (uint32_t)right + ((uint64_t)(uint32_t)left * (uint32_t)right >> 32);
    uint64_t high = (left >> 32) * (right >> 32) + (cross >> 32) +
                    (((uint32_t)cross + (uint32_t)left * (right >> 32)) >> 32);
    if (is_signed)
        high -= (left >> 63 ? right : 0) + (right >> 63 ? left : 0);
    run->general[AX] = low_part(left * right, bytes);
    run->general[DX] = bytes == 8 ? high : left * right >> 32;
}

/* Only what is positive and fits one register is divided. */
static bool run_unary(struct dry_run *run, const struct instruction *next, struct operand other)
{
    enum { TEST = 0, NOT = 2, NEGATE = 3, SIGNED_MULTIPLY = 5, SIGNED_DIVIDE = 7 };
    uint64_t value = get(run, other);
    uint64_t ax = low_part(run->general[AX], other.bytes);
    uint32_t kind = middle(next);
    if (kind == TEST) {
        calculate(run, AND, value, immediate(next, other.bytes), other.bytes);
    } else if (kind == NOT || kind == NEGATE) {
        put(run, other, kind == NOT ? ~value : calculate(run, SUBTRACT, 0, value, other.bytes));
    } else if (other.bytes >= 4 && kind > NEGATE && kind <= SIGNED_MULTIPLY) {
        multiply(run, kind == SIGNED_MULTIPLY, ax, value, other.bytes);
    } else if (other.bytes >= 4 && kind > SIGNED_MULTIPLY && value &&
               !low_part(run->general[DX], other.bytes) &&
               !(kind == SIGNED_DIVIDE && value & sign_bit(other.bytes))) {
        run->general[AX] = ax / value;
        run->general[DX] = ax % value;
    } else {
        return false;
    }
    return true;
}

bool module_is_core_of_windows(const struct module *module)
{
    const char *name = record_module_name(module->record);
    return text_same_caseless(name, "ntdll.dll") || text_same_caseless(name, "kernel32.dll") ||
           text_same_caseless(name, "kernelbase.dll");
}

static bool is_passed_over(const struct dry_run *run, uint64_t address)
{
    const struct module *module = module_map_find(run->modules, address);
    return module_is_profiler_code(run->modules, module, address) ||
           (module && module_is_core_of_windows(module));
}

static void jump(struct dry_run *run, uint64_t target, bool is_call)
{
    if (is_call)
        push(run, run->pc);
    run->pc = target;
    if (is_passed_over(run, target)) {
        run->general[AX] = 0;
        run->pc = pop(run);
    }
}

/* inc, dec, and indirect calls, jumps and pushes. */
static bool run_step_or_jump(struct dry_run *run, const struct instruction *next, uint32_t bytes)
{
    enum { DECREMENT = 1, CALL = 2, JUMP = 4, PUSH = 6 };
    uint32_t kind = middle(next);
    bool carry = run->carry;
    if (kind <= DECREMENT)
        apply(run, kind ? SUBTRACT : ADD, other_of(run, next, bytes), 1);
    else if (kind == CALL || kind == JUMP)
        jump(run, get(run, other_of(run, next, 8)), kind == CALL);
    else if (kind == PUSH)
        push(run, get(run, other_of(run, next, 8)));
    else
        return false;
    run->carry = carry;
    return true;
}

/* Those that save and restore registers, and copy or clear small structures. */
static bool run_vector_move(struct dry_run *run, const struct instruction *next)
{
    uint32_t opcode = next->opcode - ESCAPED;
    struct operand other = other_of(run, next, 8);
    uint8_t *reg = run->vectors[reg_of(next, 8).where];
    bool is_whole = opcode >= 0x6f ? next->prefix != 0 : next->prefix < 0xf2;
    bool is_load = is_whole && (opcode == 0x10 || opcode == 0x28 || opcode == 0x6f);
    bool is_store = is_whole && (opcode == 0x11 || opcode == 0x29 || opcode == 0x7f);
    bool is_short_load =
        (opcode == 0x7e && next->prefix == 0xf3) || (opcode == 0x10 && next->prefix == 0xf2);
    bool is_short_store =
        (opcode == 0xd6 && next->prefix == 0x66) || (opcode == 0x11 && next->prefix == 0xf2);
    if (!other.is_memory) {
        bool clears = (opcode == 0x57 || opcode == 0xef) && reg == run->vectors[other.where];
        for (size_t i = 0; i < sizeof run->vectors[0]; i++)
            reg[i] = clears ? 0 : run->vectors[other.where][i];
        return clears || is_load;
    }
    for (size_t at = 0; at <= 8; at += 8) {
        if (is_load || is_short_load)
            store_le(reg + at, at && !is_load ? 0 : get(run, in_memory(other.where + at, 8)), 8);
        else if (is_store || (is_short_store && !at))
            put(run, in_memory(other.where + at, 8), load_u64(reg + at));
    }
    return is_load || is_store || is_short_load || is_short_store;
}

static bool run_escaped(struct dry_run *run, const struct instruction *next)
{
    uint32_t opcode = next->opcode - ESCAPED;
    uint32_t bytes = opcode & 1 ? next->word_bytes : 1;
    struct operand reg = reg_of(next, next->word_bytes);
    struct operand other = other_of(run, next, next->word_bytes);
    if (opcode >> 4 == 4) { /* cmov */
        put(run, reg, get(run, holds(run, opcode) ? other : reg));
    } else if (opcode >> 4 == 9) { /* set */
        put(run, other_of(run, next, 1), holds(run, opcode));
    } else if ((opcode & ~9U) == 0xb6) { /* movzx and movsx */
        uint64_t value = get(run, other_of(run, next, 1 + (opcode & 1)));
        put(run, reg, opcode & 8 ? sign_extended(value, 1 + (opcode & 1)) : value);
    } else if (opcode == 0xaf) { /* imul */
        put(run, reg, get(run, reg) * get(run, other));
    } else if (opcode >> 1 == 0xb0 >> 1) { /* cmpxchg, which takes any lock at once */
        put(run, other_of(run, next, bytes), get(run, reg_of(next, bytes)));
        calculate(run, COMPARE, 0, 0, bytes);
    } else if (opcode >> 1 == 0xc0 >> 1) { /* xadd */
        uint64_t before = get(run, other_of(run, next, bytes));
        apply(run, ADD, other_of(run, next, bytes), get(run, reg_of(next, bytes)));
        put(run, reg_of(next, bytes), before);
    } else {
        return opcode == 0x1e /* endbr64 */ || (opcode == 0xae && !other.is_memory) /* a fence */ ||
               run_vector_move(run, next);
    }
    return true;
}

/* For opcodes with a ModRM byte, whose lowest bit mostly chooses between a byte and a word. */
static bool run_with_operands(struct dry_run *run, const struct instruction *next)
{
    uint32_t opcode = next->opcode;
    uint32_t bytes = opcode & 1 ? next->word_bytes : 1;
    struct operand reg = reg_of(next, bytes);
    struct operand other = other_of(run, next, bytes);
    if (opcode < 0x40) {
        apply(run, opcode >> 3, opcode & 2 ? reg : other, get(run, opcode & 2 ? other : reg));
        return !(opcode & 4); /* those are not valid in 64-bit code */
    }
    switch (opcode & ~1U) {
    case 0x62: /* movsxd */
        put(run, reg, sign_extended(get(run, other_of(run, next, 4)), 4));
        return opcode & 1;
    case 0x68:
    case 0x6a: /* imul */
        put(run, reg, get(run, other) * immediate(next, opcode & 2 ? 1 : bytes));
        return true;
    case 0x80:
    case 0x82:
        apply(run, middle(next), other, immediate(next, opcode & 2 ? 1 : bytes));
        return true;
    case 0x84: /* test */
        calculate(run, AND, get(run, reg), get(run, other), bytes);
        return true;
    case 0x86: { /* xchg, which finds any lock free */
        uint64_t before = other.is_memory ? 0 : get(run, other);
        put(run, other, get(run, reg));
        put(run, reg, before);
        return true;
    }
    case 0x88:
    case 0x8a: /* mov */
        put(run, opcode & 2 ? reg : other, get(run, opcode & 2 ? other : reg));
        return true;
    case 0x8c: /* lea */
        put(run, reg, other.where);
        return opcode & 1;
    case 0xc0:
        return shift(run, middle(next), other, immediate(next, 1));
    case 0xc6: /* mov */
        put(run, other, immediate(next, bytes));
        return true;
    case 0xd0:
    case 0xd2:
        return shift(run, middle(next), other, opcode & 2 ? run->general[CX] : 1);
    case 0xf6:
        return run_unary(run, next, other);
    case 0xfe:
        return run_step_or_jump(run, next, bytes);
    default:
        return false;
    }
}

static bool run_plain(struct dry_run *run, const struct instruction *next)
{
    uint32_t opcode = next->opcode;
    uint32_t word = next->word_bytes;
    uint32_t number = (opcode & 7) + (next->rex & REX_BASE ? 8 : 0);
    struct operand ax = in_register(next, AX, opcode & 1 ? word : 1);
    if (opcode < 0x40 && (opcode & 6) == 4) { /* add and its like, with al or eax */
        apply(run, opcode >> 3, ax, immediate(next, ax.bytes));
    } else if (opcode >> 1 == 0xa8 >> 1) { /* test */
        calculate(run, AND, get(run, ax), immediate(next, ax.bytes), ax.bytes);
    } else if (opcode >> 3 == 0x50 >> 3) {
        push(run, run->general[number]);
    } else if (opcode >> 3 == 0x58 >> 3) {
        run->general[number] = pop(run);
    } else if (opcode == 0x68 || opcode == 0x6a) {
        push(run, immediate(next, opcode & 2 ? 1 : 4));
    } else if (opcode >> 4 == 0xb) { /* mov */
        put(run, in_register(next, number, opcode & 8 ? word : 1), load_u64(next->operands));
    } else if (opcode == 0x98) { /* cdqe and its like */
        put(run, in_register(next, AX, word), sign_extended(run->general[AX], word / 2));
    } else if (opcode == 0x99) { /* cqo and its like */
        put(run, in_register(next, DX, word), run->general[AX] & sign_bit(word) ? UINT64_MAX : 0);
    } else if (opcode == 0xc9) { /* leave */
        run->general[SP] = run->general[BP];
        run->general[BP] = pop(run);
    } else if (opcode == 0xc3 || (opcode == 0xc2 && !load_u16(next->operands))) {
        run->pc = pop(run);
    } else {
        return run_with_operands(run, next);
    }
    return true;
}

static bool step(struct dry_run *run)
{
    static const struct pe_image any_image = {.machine = PE_MACHINE_AMD64};
    uint8_t code[2 * LONGEST_INSTRUCTION] = {0};
    size_t size = LONGEST_INSTRUCTION;
    while (size && !run->read(code, run->pc, size)) /* the code may end with its page */
        size--;
    struct x86_instruction decoded = x86_decode(&any_image, 0, code, size);
    struct instruction next = {
        decoded.opcode, decoded.rex, 4, 0, code + decoded.operands_offset, code + decoded.bytes};
    for (size_t i = 0; i + 1 + (next.opcode >= ESCAPED) < decoded.operands_offset; i++) {
        if (code[i] == 0x64 || code[i] == 0x65 ||
            code[i] == 0x67) /* of a thread; a short address */
            return false;
        next.prefix = code[i] == 0x66 || code[i] >= 0xf2 ? code[i] : next.prefix;
    }
    next.word_bytes = next.rex & REX_WIDE ? 8 : next.prefix == 0x66 ? 2 : 4;
    uint64_t target = run->pc + sign_extended(decoded.target_rva, 4);
    run->pc += decoded.bytes;
    if (decoded.flow == X86_BRANCH) {
        run->pc = holds(run, next.opcode) ? target : run->pc;
        return next.opcode >> 4 != 0xe; /* loop and jrcxz */
    }
    if (decoded.flow == X86_JUMP || next.opcode == 0xe8) {
        jump(run, target, next.opcode == 0xe8);
        return true;
    }
    return decoded.flow == X86_NOP ||
           (decoded.operands_offset &&
            (next.opcode >= ESCAPED ? run_escaped : run_plain)(run, &next));
}

uint64_t dry_run_call(struct dry_run *run, uint64_t function, uint64_t first, uint64_t second)
{
    enum { HOME_BYTES = 32 };
    run->has_failed = false;
    run->write_count = 0;
    run->pc = RETURN_ADDRESS;
    run->general[CX] = first;
    run->general[DX] = second;
    run->general[SP] = STACK_ADDRESS + sizeof run->stack - HOME_BYTES;
    jump(run, function, true);
    for (; run->pc != RETURN_ADDRESS; run->steps_left--)
        if (!run->steps_left || !step(run) || run->has_failed)
            return 0;
    return run->general[AX];
}
