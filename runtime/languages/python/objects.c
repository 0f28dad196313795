/* runtime/languages/python/objects.c: fields, strings and tables of lines. */
#include "runtime/languages/python/objects.h"

#include "base/bytes.h"
#include "base/utf8.h"

enum { MAX_TABLE_BYTES = 4 << 20 };

void python_memory_clear(struct python_memory *memory)
{
    memory->has_failed = false;
    for (size_t i = 0; i < PYTHON_BLOCKS; i++)
        memory->addresses[i] = 0;
}

/* Returns NULL if the block cannot be read. */
static const uint8_t *copy_of(struct python_memory *memory, uint64_t address)
{
    uint64_t start = address & ~(uint64_t)(PYTHON_BLOCK_BYTES - 1);
    size_t slot = (size_t)(hash_mix(0, start) % PYTHON_BLOCKS);
    uint8_t *block = memory->blocks[slot];
    if (memory->addresses[slot] != start) {
        size_t bytes = memory->read(block, (uintptr_t)start, PYTHON_BLOCK_BYTES);
        memory->addresses[slot] = bytes == PYTHON_BLOCK_BYTES ? start : 0;
    }
    return memory->addresses[slot] ? block + (address - start) : NULL;
}

static inline uint64_t read_field(struct python_memory *memory, uint64_t address, uint32_t bytes)
{
    const uint8_t *at = NULL;
    if (!memory->has_failed && address >= PYTHON_BLOCK_BYTES && !(address & (bytes - 1)))
        at = memory->read ? copy_of(memory, address) : (const uint8_t *)(uintptr_t)address;
    memory->has_failed = !at;
    if (!at)
        return 0;
    if (bytes >= 4)
        return bytes == 8 ? load_u64(at) : load_u32(at);
    return bytes == 2 ? load_u16(at) : *at;
}

uint64_t python_read(struct python_memory *memory, uint64_t address, uint32_t bytes)
{
    return read_field(memory, address, bytes);
}

size_t python_read_string(struct python_memory *memory, const struct python_layout *layout,
                          uint64_t string, char *to, size_t room)
{
    enum { IS_COMPACT = 1 << 5, IS_ASCII = 1 << 6, LAST_POINT = 0x10ffff };
    uint64_t length = read_field(memory, string + PYTHON_OBJECT_SIZE, 8);
    uint32_t state = (uint32_t)read_field(memory, string + PYTHON_STRING_STATE, 1);
    uint32_t width = state >> 2 & 7;
    uint64_t data = string + layout->string_other_data;
    if (!(state & IS_COMPACT))
        data = read_field(memory, data, 8);
    else if (state & IS_ASCII)
        data = string + layout->string_ascii_data;
    memory->has_failed |= width != 1 && width != 2 && width != 4;
    size_t used = 0;
    for (uint64_t i = 0; i < length && used + UTF8_MAX_BYTES < room && !memory->has_failed; i++) {
        uint32_t point = (uint32_t)read_field(memory, data + i * width, width);
        used += utf8_encode((uint8_t *)to + used, point && point <= LAST_POINT ? point : '?');
    }
    to[used] = '\0';
    return used + 1;
}

/* Six bits to a byte, the lowest first; the lowest of all is the sign. */
static int32_t read_line_change(struct python_memory *memory, uint64_t at)
{
    enum { GOES_ON = 64 };
    uint32_t value = 0;
    uint32_t byte = GOES_ON;
    for (uint32_t shift = 0; byte & GOES_ON && shift < 32; shift += 6) {
        byte = (uint32_t)read_field(memory, at++, 1);
        value |= (byte & (GOES_ON - 1)) << shift;
    }
    return value & 1 ? -(int32_t)(value >> 1) : (int32_t)(value >> 1);
}

/* CPython's InternalDocs/code_objects.md gives the format. Only an entry's first byte has its top
   bit set; the rest of that byte is the entry's form, and how many instructions it covers. */
uint32_t python_read_line(struct python_memory *memory, uint64_t table, uint32_t first_line,
                          uint64_t instruction_index)
{
    enum { ENTRY = 0x80, FORM_ONE_LINE = 10, FORM_NO_COLUMNS = 13, FORM_LONG = 14 };
    uint64_t at = table + PYTHON_BYTES_DATA;
    uint64_t end = at + min_u64(read_field(memory, table + PYTHON_OBJECT_SIZE, 8), MAX_TABLE_BYTES);
    uint32_t line = first_line;
    for (uint64_t covered = 0; covered <= instruction_index; at++) {
        if (at >= end || memory->has_failed)
            return 0;
        uint32_t byte = (uint32_t)read_field(memory, at, 1);
        if (!(byte & ENTRY))
            continue;
        uint32_t form = byte >> 3 & 15;
        if (form == FORM_NO_COLUMNS || form == FORM_LONG)
            line += (uint32_t)read_line_change(memory, at + 1);
        else if (form >= FORM_ONE_LINE && form < FORM_NO_COLUMNS)
            line += form - FORM_ONE_LINE;
        covered += (byte & 7) + 1;
    }
    return line ? line : first_line; /* a module starts at line 0 */
}
