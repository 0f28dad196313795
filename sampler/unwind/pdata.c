/* sampler/unwind/pdata.c: leaves an x86_64 function by its module's .pdata, or by a table that the
   program has registered, as Microsoft's "x64 exception handling" describes. */
#include "sampler/unwind/unwind.h"

#include "base/bytes.h"

#include <string.h>

enum {
    PUSH_NONVOL = 0,
    ALLOC_LARGE = 1,
    ALLOC_SMALL = 2,
    SET_FPREG = 3,
    SAVE_NONVOL = 4,
    SAVE_NONVOL_FAR = 5,
    EPILOG = 6,
    SAVE_XMM128 = 8,
    SAVE_XMM128_FAR = 9,
    PUSH_MACHFRAME = 10
};

enum { FLAG_HANDLERS = 3, FLAG_CHAINED = 4, MAX_CHAINED = 32, MAX_EPILOGUE_BYTES = 48 };

enum { MAX_CODE_BYTES = 512, FUNCTION_BYTES = 12 };

/* What RVAs lead into: one of the two. */
struct source {
    const struct pe_image *image;
    const struct function_table *table;
};

struct unwind_info {
    bool chained, has_handler;
    uint32_t prologue_bytes;
    uint32_t code_count;
    uint32_t frame_register;
    uint32_t frame_offset;
    uint32_t chained_rva; /* of the next unwind_info */
    uint8_t codes[MAX_CODE_BYTES + FUNCTION_BYTES];
};

static bool copy_from(struct source source, uint32_t rva, uint8_t *to, uint32_t bytes)
{
    if (source.table)
        return source.table->read(to, source.table->base + rva, bytes);
    const uint8_t *from = pe_at(source.image, rva, bytes);
    if (from)
        memcpy(to, from, bytes);
    return from != NULL;
}

static bool find_function(struct source source, uint32_t rva, struct pe_function *function)
{
    return source.table ? function_table_at(source.table, rva, function)
                        : pe_function_at(source.image, rva, function);
}

static bool read_info(struct source source, uint32_t rva, struct unwind_info *info)
{
    uint8_t header[4] = {0};
    if (rva & 1) { /* it names another function's entry instead */
        if (!copy_from(source, rva - 1 + 8, header, sizeof header))
            return false;
        rva = load_u32(header);
    }
    if (!copy_from(source, rva, header, sizeof header) || (header[0] & 7) < 1 ||
        (header[0] & 7) > 2)
        return false;
    *info = (struct unwind_info){.chained = (header[0] >> 3 & FLAG_CHAINED) != 0,
                                 .has_handler = (header[0] >> 3 & FLAG_HANDLERS) != 0,
                                 .prologue_bytes = header[1],
                                 .code_count = header[2],
                                 .frame_register = header[3] & 15U,
                                 .frame_offset = header[3] & 0xf0U};
    uint32_t code_bytes = info->code_count * 2;
    uint32_t padded_bytes = (code_bytes + 3) & ~3U;
    uint32_t bytes = info->chained ? padded_bytes + FUNCTION_BYTES : code_bytes;
    if (bytes && !copy_from(source, rva + 4, info->codes, bytes))
        return false;
    info->chained_rva = info->chained ? load_u32(info->codes + padded_bytes + 8) : 0;
    return true;
}

static bool pop(struct registers *registers, const struct stack_copy *stack, uint64_t *value)
{
    uint64_t address = registers->general[REGISTER_SP];
    registers->general[REGISTER_SP] += 8;
    return stack_read(stack, address, 8, value);
}

/* A jump to a function's start is a tail call. One to a cold part, which shares its function's
   frame and so has unwind codes but no prologue, is not. */
static bool is_function_start(struct source source, uint32_t rva)
{
    struct pe_function function;
    struct unwind_info info;
    if (!find_function(source, rva, &function))
        return !source.table || !source.table->callback;
    return function.begin_rva == rva && read_info(source, function.unwind_rva, &info) &&
           !info.chained && (info.prologue_bytes > 0 || info.code_count == 0);
}

static bool leaves_function(struct source source, const uint8_t *code, uint32_t rva)
{
    if (code[0] == 0xf2 || code[0] == 0xf3) { /* bnd and rep prefixes */
        code++;
        rva++;
    }
    if (code[0] == 0xc3 || code[0] == 0xc2)
        return true;
    if (code[0] == 0xe9)
        return is_function_start(source, rva + 5 + load_u32(code + 1));
    if (code[0] == 0xeb)
        return is_function_start(source, rva + 2 + code[1] - (code[1] & 0x80U) * 2);
    if (code[0] == 0xff)
        return code[1] == 0x25;
    return (code[0] & 0xf8) == 0x48 && code[1] == 0xff && (code[2] >> 3 & 7) == 4;
}

/* If the code at `rva` is the rest of an epilogue, carries it out up to the return. Its first
   instruction, which frees the frame, needs no case: until that has run the unwind codes hold. */
static bool finish_epilogue(struct source source, uint32_t rva, struct registers *registers,
                            const struct stack_copy *stack)
{
    uint8_t code[MAX_EPILOGUE_BYTES + 8] = {0};
    uint32_t copied = copy_from(source, rva, code, MAX_EPILOGUE_BYTES) ? MAX_EPILOGUE_BYTES : 0;
    while (copied < MAX_EPILOGUE_BYTES && copy_from(source, rva + copied, code + copied, 1))
        copied++;
    struct registers after = *registers;
    for (uint32_t at = 0; at < MAX_EPILOGUE_BYTES;) {
        uint32_t extended = code[at] == 0x41;
        if ((code[at + extended] & 0xf8) != 0x58) {
            if (!leaves_function(source, code + at, rva + at))
                return false;
            *registers = after;
            return true;
        }
        if (!pop(&after, stack, &after.general[extended * 8 + (code[at + extended] & 7U)]))
            return false;
        at += 1 + extended;
    }
    return false;
}

static uint32_t slots_of(uint32_t operation, uint32_t operand)
{
    if (operation == ALLOC_LARGE)
        return operand ? 3 : 2;
    if (operation == SAVE_NONVOL || operation == SAVE_XMM128)
        return 2;
    return operation == SAVE_NONVOL_FAR || operation == SAVE_XMM128_FAR ? 3 : 1;
}

/* Where saved registers are counted from: the stack pointer as the prologue left it. If the
   frame register is not known, the function is taken to have used no alloca. */
static uint64_t frame_base(const struct unwind_info *info, uint32_t done_bytes,
                           const struct registers *registers)
{
    bool is_set = info->frame_register != 0 && registers->general[info->frame_register] != 0;
    for (uint32_t i = 0; i < info->code_count;) {
        const uint8_t *code = info->codes + (size_t)i * 2;
        if ((code[1] & 15) == SET_FPREG && code[0] > done_bytes)
            is_set = false;
        i += slots_of(code[1] & 15U, code[1] >> 4U);
    }
    return is_set ? registers->general[info->frame_register] - info->frame_offset
                  : registers->general[REGISTER_SP];
}

/* Undoes the first `done_bytes` of a prologue. */
static bool undo_prologue(const struct unwind_info *info, uint32_t done_bytes,
                          struct registers *registers, const struct stack_copy *stack,
                          bool *interrupted)
{
    uint64_t base = frame_base(info, done_bytes, registers);
    uint64_t *sp = &registers->general[REGISTER_SP];
    bool good = true;
    for (uint32_t i = 0, slots = 0; good && i < info->code_count; i += slots) {
        const uint8_t *code = info->codes + (size_t)i * 2;
        uint32_t operation = code[1] & 15U;
        uint32_t operand = code[1] >> 4U;
        slots = slots_of(operation, operand);
        if (i + slots > info->code_count)
            return false;
        if (code[0] > done_bytes || operation == EPILOG)
            continue;
        uint64_t amount = slots == 3   ? load_u32(code + 2)
                          : slots == 2 ? load_u16(code + 2) * 8U
                                       : 0;
        if (operation == PUSH_NONVOL) {
            good = pop(registers, stack, &registers->general[operand]);
        } else if (operation == ALLOC_LARGE || operation == ALLOC_SMALL) {
            *sp += operation == ALLOC_SMALL ? operand * 8 + 8 : amount;
        } else if (operation == SET_FPREG) {
            *sp = registers->general[info->frame_register] ? base : *sp;
        } else if (operation == SAVE_NONVOL || operation == SAVE_NONVOL_FAR) {
            good = stack_read(stack, base + amount, 8, &registers->general[operand]);
        } else if (operation == PUSH_MACHFRAME) {
            uint64_t frame = *sp + (operand ? 8 : 0);
            good =
                stack_read(stack, frame, 8, &registers->pc) && stack_read(stack, frame + 24, 8, sp);
            *interrupted = true;
        } else {
            good = operation == SAVE_XMM128 || operation == SAVE_XMM128_FAR;
        }
    }
    return good;
}

static bool leave_function(struct source source, uint64_t base, struct pe_function function,
                           struct registers *registers, const struct stack_copy *stack,
                           bool *interrupted)
{
    uint32_t rva = (uint32_t)(registers->pc - base);
    bool was_interrupted = *interrupted;
    struct unwind_info info;
    if (!read_info(source, function.unwind_rva, &info))
        return false;
    uint32_t done_bytes = rva - function.begin_rva;
    *interrupted = false;
    if (was_interrupted && finish_epilogue(source, rva, registers, stack))
        return pop(registers, stack, &registers->pc);
    if (done_bytes >= info.prologue_bytes || function.unwind_rva & 1)
        done_bytes = UINT32_MAX;
    for (uint32_t links = 0; links < MAX_CHAINED; links++, done_bytes = UINT32_MAX) {
        if (!undo_prologue(&info, done_bytes, registers, stack, interrupted))
            return false;
        if (!info.chained)
            return *interrupted || pop(registers, stack, &registers->pc);
        if (!read_info(source, info.chained_rva, &info))
            return false;
    }
    return false;
}

bool unwind_x86_64(const struct pe_image *image, uint64_t base, struct registers *registers,
                   const struct stack_copy *stack, bool *interrupted)
{
    struct pe_function function;
    return pe_function_at(image, (uint32_t)(registers->pc - base) - !*interrupted, &function) &&
           leave_function((struct source){image, NULL}, base, function, registers, stack,
                          interrupted);
}

bool unwind_x86_64_is_left_to_handler(const struct pe_image *image, struct pe_function function)
{
    struct unwind_info info;
    return read_info((struct source){image, NULL}, function.unwind_rva, &info) &&
           info.has_handler && !info.code_count;
}

bool unwind_by_table(const struct function_table *table, struct pe_function function,
                     struct registers *registers, const struct stack_copy *stack, bool *interrupted)
{
    struct source source = {NULL, table};
    struct unwind_info info;
    return read_info(source, function.unwind_rva, &info) && (info.code_count || info.chained) &&
           leave_function(source, table->base, function, registers, stack, interrupted);
}
