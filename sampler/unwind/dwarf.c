/* sampler/unwind/dwarf.c: leaves an i686 function by its call frame information, as section 6.4
   of DWARF 5 describes. No instruction jumps, so the work is bounded by the entry's length. */
#include "sampler/unwind/unwind.h"

enum { COLUMN_RETURN = 8, COLUMN_COUNT = 9, MAX_REMEMBERED = 4 };

enum {
    CFA_NOP = 0x00,
    CFA_ADVANCE_LOC1 = 0x02,
    CFA_ADVANCE_LOC2 = 0x03,
    CFA_ADVANCE_LOC4 = 0x04,
    CFA_OFFSET_EXTENDED = 0x05,
    CFA_RESTORE_EXTENDED = 0x06,
    CFA_UNDEFINED = 0x07,
    CFA_SAME_VALUE = 0x08,
    CFA_REGISTER = 0x09,
    CFA_REMEMBER_STATE = 0x0a,
    CFA_RESTORE_STATE = 0x0b,
    CFA_DEF_CFA = 0x0c,
    CFA_DEF_CFA_REGISTER = 0x0d,
    CFA_DEF_CFA_OFFSET = 0x0e,
    CFA_DEF_CFA_EXPRESSION = 0x0f,
    CFA_EXPRESSION = 0x10,
    CFA_OFFSET_EXTENDED_SF = 0x11,
    CFA_DEF_CFA_SF = 0x12,
    CFA_DEF_CFA_OFFSET_SF = 0x13,
    CFA_GNU_ARGS_SIZE = 0x2e,
    /* These hold an operand in their low six bits. */
    CFA_ADVANCE_LOC = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0
};

enum { OP_DEREF = 0x06, OP_PLUS_UCONST = 0x23, OP_BREG0 = 0x70 };

enum rule_kind { UNCHANGED, UNDEFINED, AT_OFFSET, IN_REGISTER, BY_EXPRESSION };

struct rule {
    enum rule_kind kind;
    uint32_t number; /* an offset, a register, or the length of the expression */
    const uint8_t *expression;
};

/* The CFA, or canonical frame address, is the stack pointer before the call. */
struct row {
    struct rule cfa;
    uint32_t cfa_offset;
    struct rule columns[COLUMN_COUNT + 1]; /* the last takes the rules of all other registers */
};

struct interpreter {
    const struct frame_description *description;
    uint64_t reached_bytes;
    struct row row;
    struct row first_row;
    struct row remembered[MAX_REMEMBERED];
    uint32_t remembered_count;
};

static struct rule *column_of(struct row *row, uint32_t number)
{
    return &row->columns[number < COLUMN_COUNT ? number : COLUMN_COUNT];
}

static struct rule read_expression(struct cursor *program)
{
    struct cursor block = cursor_take(program, cursor_unsigned(program));
    return (struct rule){BY_EXPRESSION, block.left, block.at};
}

static void set_rule(struct interpreter *state, uint32_t operation, uint32_t number,
                     struct cursor *program)
{
    uint32_t factor = state->description->data_factor;
    struct rule rule = {operation == CFA_UNDEFINED ? UNDEFINED : UNCHANGED, 0, NULL};
    if (operation == CFA_OFFSET_EXTENDED)
        rule = (struct rule){AT_OFFSET, cursor_unsigned(program) * factor, NULL};
    else if (operation == CFA_OFFSET_EXTENDED_SF)
        rule = (struct rule){AT_OFFSET, cursor_signed(program) * factor, NULL};
    else if (operation == CFA_REGISTER)
        rule = (struct rule){IN_REGISTER, cursor_unsigned(program), NULL};
    else if (operation == CFA_EXPRESSION)
        rule = read_expression(program);
    else if (operation == CFA_RESTORE_EXTENDED)
        rule = *column_of(&state->first_row, number);
    *column_of(&state->row, number) = rule;
}

static void define_cfa(struct interpreter *state, uint32_t operation, struct cursor *program)
{
    struct row *row = &state->row;
    if (operation == CFA_DEF_CFA_EXPRESSION)
        row->cfa = read_expression(program);
    else if (operation != CFA_DEF_CFA_OFFSET && operation != CFA_DEF_CFA_OFFSET_SF)
        row->cfa = (struct rule){IN_REGISTER, cursor_unsigned(program), NULL};
    if (operation == CFA_DEF_CFA || operation == CFA_DEF_CFA_OFFSET)
        row->cfa_offset = cursor_unsigned(program);
    else if (operation == CFA_DEF_CFA_SF || operation == CFA_DEF_CFA_OFFSET_SF)
        row->cfa_offset = cursor_signed(program) * state->description->data_factor;
}

static bool run_instruction(struct interpreter *state, struct cursor *program)
{
    uint32_t byte = cursor_fixed(program, 1);
    uint64_t code_factor = state->description->code_factor;
    switch (byte < CFA_ADVANCE_LOC ? byte : byte & 0xc0) {
    case CFA_NOP:
        return true;
    case CFA_GNU_ARGS_SIZE:
        cursor_unsigned(program);
        return true;
    case CFA_ADVANCE_LOC:
        state->reached_bytes += (byte & 0x3f) * code_factor;
        return true;
    case CFA_ADVANCE_LOC1:
    case CFA_ADVANCE_LOC2:
    case CFA_ADVANCE_LOC4:
        state->reached_bytes +=
            cursor_fixed(program, 1U << (byte - CFA_ADVANCE_LOC1)) * code_factor;
        return true;
    case CFA_OFFSET:
        set_rule(state, CFA_OFFSET_EXTENDED, byte & 0x3f, program);
        return true;
    case CFA_RESTORE:
        set_rule(state, CFA_RESTORE_EXTENDED, byte & 0x3f, program);
        return true;
    case CFA_OFFSET_EXTENDED:
    case CFA_OFFSET_EXTENDED_SF:
    case CFA_RESTORE_EXTENDED:
    case CFA_UNDEFINED:
    case CFA_SAME_VALUE:
    case CFA_REGISTER:
    case CFA_EXPRESSION:
        set_rule(state, byte, cursor_unsigned(program), program);
        return true;
    case CFA_DEF_CFA:
    case CFA_DEF_CFA_SF:
    case CFA_DEF_CFA_REGISTER:
    case CFA_DEF_CFA_OFFSET:
    case CFA_DEF_CFA_OFFSET_SF:
    case CFA_DEF_CFA_EXPRESSION:
        define_cfa(state, byte, program);
        return true;
    case CFA_REMEMBER_STATE:
        if (state->remembered_count == MAX_REMEMBERED)
            return false;
        state->remembered[state->remembered_count++] = state->row;
        return true;
    case CFA_RESTORE_STATE:
        if (state->remembered_count == 0)
            return false;
        state->row = state->remembered[--state->remembered_count];
        return true;
    default:
        return false;
    }
}

static bool run_program(struct interpreter *state, struct cursor program, uint32_t done_bytes)
{
    while (program.left > 0 && state->reached_bytes <= done_bytes)
        if (!run_instruction(state, &program))
            return false;
    return !program.failed;
}

/* Compilers need only these operations, for a frame that realigns the stack. */
static bool evaluate(struct rule rule, const struct registers *registers,
                     const struct stack_copy *stack, uint64_t *value)
{
    struct cursor program = {rule.expression, rule.number, false};
    while (program.left > 0) {
        uint32_t operation = cursor_fixed(&program, 1);
        if (operation >= OP_BREG0 && operation < OP_BREG0 + COLUMN_RETURN)
            *value = (uint32_t)(registers->general[operation - OP_BREG0] + cursor_signed(&program));
        else if (operation == OP_PLUS_UCONST)
            *value = (uint32_t)(*value + cursor_unsigned(&program));
        else if (operation != OP_DEREF || !stack_read(stack, *value, 4, value))
            return false;
    }
    return !program.failed;
}

static bool recover(struct rule rule, uint64_t cfa, const struct registers *registers,
                    const struct stack_copy *stack, uint64_t *value)
{
    if (rule.kind == AT_OFFSET)
        return stack_read(stack, (uint32_t)(cfa + rule.number), 4, value);
    if (rule.kind == BY_EXPRESSION)
        return evaluate(rule, registers, stack, &cfa) && stack_read(stack, cfa, 4, value);
    if (rule.kind == IN_REGISTER && rule.number < COLUMN_RETURN)
        *value = registers->general[rule.number];
    else if (rule.kind == UNDEFINED)
        *value = 0;
    else
        return false;
    return true;
}

bool unwind_dwarf(const struct frame_description *description, uint32_t rva,
                  struct registers *registers, const struct stack_copy *stack)
{
    struct interpreter state = {.description = description};
    uint32_t done_bytes = rva - description->begin_rva;
    if (!run_program(&state, description->common_program, done_bytes))
        return false;
    state.first_row = state.row;
    if (!run_program(&state, description->program, done_bytes))
        return false;

    const struct row *row = &state.row;
    uint64_t cfa = 0;
    if (row->cfa.kind == IN_REGISTER && row->cfa.number < COLUMN_RETURN)
        cfa = (uint32_t)(registers->general[row->cfa.number] + row->cfa_offset);
    else if (row->cfa.kind != BY_EXPRESSION || !evaluate(row->cfa, registers, stack, &cfa))
        return false;
    struct registers caller = *registers;
    if (cfa <= registers->general[REGISTER_SP] ||
        !recover(row->columns[COLUMN_RETURN], cfa, registers, stack, &caller.pc))
        return false;
    /* Clang keeps a register's rule after popping it. Its slot is then below the copy, and its
       value is already the caller's. */
    for (uint32_t i = 0; i < COLUMN_RETURN; i++)
        recover(row->columns[i], cfa, registers, stack, &caller.general[i]);
    caller.general[REGISTER_SP] = cfa;
    *registers = caller;
    return true;
}
