/* pe/x86.c: the length and the control flow of i686 and x86_64 instructions. */
#include "pe/x86.h"

#include "base/bytes.h"

#include <string.h>

enum { MAX_BYTES = 15, WINDOW_BYTES = 32, REX_WIDE = 8, ESCAPE = 0x0f, ESCAPED = 0x100 };

/* What follows each opcode, sixteen to a line:
     .  nothing              m  ModRM                    p  it is a prefix
     b  1 byte               B  ModRM and 1 byte         x  VEX or EVEX, or on i686 maybe ModRM
     z  2 or 4 bytes         Z  ModRM and 2 or 4 bytes   g  ModRM, and an operand if it is `test`
     w  2 bytes              e  3 bytes                  v  2, 4 or 8 bytes
     o  an address           f  a far address            3  an opcode and m;  4  an opcode and B */
static const char plain_forms[] = "mmmmbz..mmmmbz.."
                                  "mmmmbz..mmmmbz.."
                                  "mmmmbzp.mmmmbzp."
                                  "mmmmbzp.mmmmbzp."
                                  "................"
                                  "................"
                                  "..xmppppzZbB...."
                                  "bbbbbbbbbbbbbbbb"
                                  "BZBBmmmmmmmmmmmm"
                                  "..........f....."
                                  "oooo....bz......"
                                  "bbbbbbbbvvvvvvvv"
                                  "BBw.xxBZe.w..b.."
                                  "mmmmbb..mmmmmmmm"
                                  "bbbbbbbbzzfb...."
                                  "p.pp..gg......mm";
static const char escaped_forms[] = "mmmm.........m.B"
                                    "mmmmmmmmmmmmmmmm"
                                    "mmmm....mmmmmmmm"
                                    "........3.4....."
                                    "mmmmmmmmmmmmmmmm"
                                    "mmmmmmmmmmmmmmmm"
                                    "mmmmmmmmmmmmmmmm"
                                    "BBBBmmm.mm..mmmm"
                                    "zzzzzzzzzzzzzzzz"
                                    "mmmmmmmmmmmmmmmm"
                                    "...mBm.....mBmmm"
                                    "mmmmmmmmmmBmmmmm"
                                    "mmBmBBBm........"
                                    "mmmmmmmmmmmmmmmm"
                                    "mmmmmmmmmmmmmmmm"
                                    "mmmmmmmmmmmmmmmm";

struct parts {
    bool is_64_bit, has_short_operand, has_short_address;
    uint8_t rex;
    uint32_t opcode; /* ESCAPED is added after 0F; ESCAPED alone stands for any vector one */
    char form;
    const uint8_t *operands;
};

static void read_vector_opcode(struct parts *parts, const uint8_t *at)
{
    uint32_t map = at[0] == 0xc5 ? 1 : at[1] & 7U;
    at += at[0] == 0xc5 ? 2 : at[0] == 0xc4 ? 3 : 4;
    bool has_byte = map == 3 || (map == 1 && escaped_forms[*at] == 'B');
    parts->form = (char)(has_byte ? 'B' : map == 1 && *at == 0x77 ? '.' : 'm');
    parts->opcode = ESCAPED;
    parts->operands = at + 1;
}

static struct parts read_opcode(const uint8_t *code, bool is_64_bit)
{
    struct parts parts = {.is_64_bit = is_64_bit};
    const uint8_t *at = code;
    for (; at < code + MAX_BYTES; at++) {
        bool is_rex = is_64_bit && *at >> 4 == 4;
        if (!is_rex && plain_forms[*at] != 'p')
            break;
        parts.rex = is_rex ? *at : 0;
        parts.has_short_operand |= *at == 0x66;
        parts.has_short_address |= *at == 0x67;
    }
    if (plain_forms[*at] == 'x' && (is_64_bit || at[1] >= 0xc0)) {
        read_vector_opcode(&parts, at);
    } else if (*at == ESCAPE) {
        parts.opcode = (uint32_t)ESCAPED + at[1];
        parts.form = escaped_forms[at[1]];
        parts.operands = at + (parts.form == '3' || parts.form == '4' ? 3 : 2);
    } else {
        parts.opcode = *at;
        parts.form = plain_forms[*at];
        parts.operands = at + 1;
    }
    return parts;
}

/* With its SIB byte and displacement. */
static uint32_t modrm_bytes(const struct parts *parts)
{
    uint32_t mode = parts->operands[0] >> 6;
    uint32_t base = parts->operands[0] & 7U;
    if (mode == 3)
        return 1;
    if (parts->has_short_address && !parts->is_64_bit)
        return 1 + (mode == 0 && base == 6 ? 2 : mode);
    uint32_t bytes = base == 4 ? 2 : 1;
    if (base == 4)
        base = parts->operands[1] & 7U;
    return bytes + (mode == 2 || (mode == 0 && base == 5) ? 4 : mode);
}

static uint32_t operand_bytes(const struct parts *parts)
{
    uint32_t word = parts->has_short_operand && !(parts->rex & REX_WIDE) ? 2 : 4;
    switch (parts->form) {
    case 'b':
        return 1;
    case 'w':
        return 2;
    case 'e':
        return 3;
    case 'z':
        return word;
    case 'f':
        return word + 2;
    case 'v':
        return parts->rex & REX_WIDE ? 8 : word;
    case 'o':
        return (parts->is_64_bit ? 8U : 4U) >> parts->has_short_address;
    case 'm':
    case 'x':
    case '3':
        return modrm_bytes(parts);
    case 'B':
    case '4':
        return modrm_bytes(parts) + 1;
    case 'Z':
        return modrm_bytes(parts) + word;
    case 'g':
        return modrm_bytes(parts) + (parts->operands[0] & 0x30 ? 0 : parts->opcode & 1 ? word : 1);
    default:
        return 0;
    }
}

/* lea r, [r + 0] */
static bool is_idle_lea(const struct parts *parts)
{
    const uint8_t *at = parts->operands;
    uint32_t mode = at[0] >> 6;
    uint32_t target = at[0] >> 3 & 7U;
    bool has_sib = (at[0] & 7) == 4;
    bool is_same = has_sib ? (at[1] & 0x3fU) == (0x20 | target) : (at[0] & 7U) == target;
    at += 1 + has_sib;
    return !parts->is_64_bit && is_same && ((mode == 1 && !*at) || (mode == 2 && !load_u32(at)));
}

static enum x86_flow flow_through_pointer(const struct parts *parts)
{
    uint32_t operation = parts->operands[0] >> 3 & 7U;
    if (!parts->is_64_bit && parts->operands[0] == 0x24 && (parts->operands[1] & 0xc7) == 0x85)
        return X86_TABLE_JUMP;
    return operation / 2 == 1 ? X86_CALL : operation / 2 == 2 ? X86_END : X86_PLAIN;
}

static enum x86_flow flow_of(const struct parts *parts)
{
    enum { FAST_FAIL = 0x29 };
    uint32_t opcode = parts->opcode;
    if (opcode >> 4 == 7 || opcode >> 4 == (ESCAPED + 0x80) >> 4 || opcode >> 2 == 0xe0 >> 2)
        return X86_BRANCH;
    switch (opcode) {
    case 0x8d:
        return is_idle_lea(parts) ? X86_NOP : X86_PLAIN;
    case 0x90:
    case ESCAPED + 0x1f:
        return X86_NOP;
    case 0xcc:
        return X86_INT3;
    case 0xcd:
        return parts->operands[0] == FAST_FAIL ? X86_END : X86_PLAIN;
    case 0xe8:
        return X86_CALL;
    case 0xe9:
    case 0xeb:
        return X86_JUMP;
    case 0xff:
        return flow_through_pointer(parts);
    case 0xc2: /* returns */
    case 0xc3:
    case 0xca:
    case 0xcb:
    case 0xcf:
    case 0xea:           /* a far jump */
    case 0xf4:           /* hlt */
    case ESCAPED + 0x0b: /* ud2 */
        return X86_END;
    default:
        return X86_PLAIN;
    }
}

struct x86_instruction x86_decode(const struct pe_image *image, uint32_t rva, const uint8_t *code,
                                  size_t size)
{
    uint8_t window[WINDOW_BYTES] = {0};
    if (!size)
        return (struct x86_instruction){.flow = X86_END, .bytes = 1};
    if (size < sizeof window)
        code = memcpy(window, code, size);
    struct parts parts = read_opcode(code, image->machine == PE_MACHINE_AMD64);
    uint32_t operands = operand_bytes(&parts);
    struct x86_instruction found = {.flow = flow_of(&parts),
                                    .bytes = (uint32_t)(parts.operands - code) + operands,
                                    .opcode = (uint16_t)parts.opcode,
                                    .rex = parts.rex,
                                    .operands_offset = (uint8_t)(parts.operands - code)};
    if (found.bytes > size || found.bytes > MAX_BYTES)
        return (struct x86_instruction){.flow = X86_END, .bytes = 1};
    uint32_t distance =
        operands == 1 ? (parts.operands[0] ^ 0x80U) - 0x80U : load_u32(parts.operands);
    if (found.flow == X86_TABLE_JUMP)
        found.target_rva = load_u32(parts.operands + 2) - (uint32_t)image->image_base;
    else if (parts.opcode != 0xff &&
             (found.flow == X86_CALL || found.flow == X86_BRANCH || found.flow == X86_JUMP))
        found.target_rva = rva + found.bytes + distance;
    return found;
}

const uint8_t *x86_section_code(const struct pe_image *image, uint32_t index,
                                struct pe_range *range)
{
    struct pe_section section = pe_section(image, index);
    *range = (struct pe_range){section.rva, (uint32_t)min_u64(section.bytes, section.file_bytes)};
    bool is_x86 = image->machine == PE_MACHINE_AMD64 || image->machine == PE_MACHINE_I386;
    bool is_code = is_x86 && section.flags & PE_SECTION_EXECUTE &&
                   (uint64_t)range->rva + range->bytes <= INT32_MAX;
    return is_code ? pe_at(image, range->rva, range->bytes) : NULL;
}

void x86_each_instruction(const struct pe_image *image,
                          void (*visit)(void *context, uint32_t rva, struct x86_instruction),
                          void *context)
{
    for (uint32_t i = 0; i < image->section_count; i++) {
        struct pe_range range;
        const uint8_t *code = x86_section_code(image, i, &range);
        for (uint32_t at = 0; code && at < range.bytes;) {
            struct x86_instruction next =
                x86_decode(image, range.rva + at, code + at, range.bytes - at);
            visit(context, range.rva + at, next);
            at += next.bytes;
        }
    }
}
