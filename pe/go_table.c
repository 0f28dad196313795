/* pe/go_table.c: the layouts are those of runtime/symtab.go and runtime/runtime2.go in Go. */
#include "pe/go_table.h"

#include "base/bytes.h"

#define MAGIC_1_18 UINT32_C(0xfffffff0)
#define MAGIC_1_20 UINT32_C(0xfffffff1)

/* In words: of the header after its first 8 bytes, and of `moduledata`. */
enum { HEADER_FUNCTION_COUNT = 0, HEADER_PARTS = 3, HEADER_WORDS = 8 };
enum { DESCRIPTOR_TEXT = 22, DESCRIPTOR_WORDS = 23 };
/* In bytes, of a function's record. Its last four hold its flags and its count of data. */
enum { NAME = 4, FRAME_VALUES = 16, VALUES_COUNT = 28, UNIT = 32, OLD_RECORD_BYTES = 40 };
enum { ENTRY_BYTES = 8, MAX_HEADER_BYTES = 256, MAX_STRING_BYTES = 65536 };
enum { INLINED_CALL_VALUES = 2, INLINED_CALL_DATA = 3 };

static bool same(const char *a, const char *b)
{
    while (*a && *a == *b)
        a++, b++;
    return *a == *b;
}

static uint64_t word_at(const struct pe_image *image, const uint8_t *words, size_t index)
{
    return image->pointer_bytes == 8 ? load_u64(words + index * 8) : load_u32(words + index * 4);
}

const uint8_t *go_section_rest(const struct pe_image *image, uint64_t rva, uint32_t *size)
{
    for (uint32_t i = 0; i < image->section_count; i++) {
        struct pe_section section = pe_section(image, i);
        uint64_t bytes = min_u64(section.bytes, section.file_bytes);
        if (rva - section.rva < bytes) {
            *size = (uint32_t)(section.rva + bytes - rva);
            return pe_at(image, (uint32_t)rva, *size);
        }
    }
    return NULL;
}

static bool read_descriptor(struct go_table *table, const struct pe_image *image, uint64_t base,
                            const uint8_t *descriptor)
{
    uint64_t header = word_at(image, descriptor, 0);
    uint64_t names = word_at(image, descriptor, 1) - header;
    uint64_t text_rva = word_at(image, descriptor, DESCRIPTOR_TEXT) - base;
    if (names > MAX_HEADER_BYTES || !names || text_rva >= image->image_bytes)
        return false;
    const uint8_t *bytes = table->bytes = go_section_rest(image, header - base, &table->size);
    if (!bytes || table->size < 8 + HEADER_WORDS * image->pointer_bytes ||
        (load_u32(bytes) != MAGIC_1_18 && load_u32(bytes) != MAGIC_1_20) ||
        load_u32(bytes + 4) != (image->pointer_bytes << 24 | 1 << 16))
        return false;
    uint32_t *parts[] = {&table->names, &table->units, &table->files, &table->values,
                         &table->functions};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        *parts[i] = (uint32_t)min_u64(word_at(image, bytes + 8, HEADER_PARTS + i), table->size);
    uint64_t count = word_at(image, bytes + 8, HEADER_FUNCTION_COUNT);
    table->function_count = (uint32_t)count;
    table->text_rva = (uint32_t)text_rva;
    table->has_start_lines = load_u32(bytes) == MAGIC_1_20;
    return table->names == names && count && count < (table->size - table->functions) / ENTRY_BYTES;
}

/* Go's runtime always imports this, and little else does. So other modules are not searched. */
static bool is_no_sign_of_go(void *has_sign, const struct pe_import *import)
{
    *(bool *)has_sign = import->name && same(import->name, "SetProcessPriorityBoost");
    return !*(bool *)has_sign;
}

bool go_table_open(struct go_table *table, const struct pe_image *image, uint64_t base)
{
    bool has_sign = false;
    pe_each_import(image, PE_IMPORTS, is_no_sign_of_go, &has_sign);
    for (uint32_t i = 0; has_sign && i < image->section_count; i++) {
        struct pe_section section = pe_section(image, i);
        uint32_t size = 0;
        const uint8_t *data =
            section.flags & PE_SECTION_WRITE ? go_section_rest(image, section.rva, &size) : NULL;
        for (uint32_t at = 0; data && size - at >= DESCRIPTOR_WORDS * image->pointer_bytes;
             at += image->pointer_bytes) {
            table->descriptor_rva = section.rva + at;
            if (read_descriptor(table, image, base, data + at))
                return true;
        }
    }
    return false;
}

/* UINT32_MAX outside the table. */
static uint32_t number_at(const struct go_table *table, uint64_t offset)
{
    return offset + 4 <= table->size ? load_u32(table->bytes + offset) : UINT32_MAX;
}

static uint32_t record_bytes(const struct go_table *table)
{
    return OLD_RECORD_BYTES + (table->has_start_lines ? 4 : 0);
}

static uint32_t entry_rva(const struct go_table *table, uint32_t index)
{
    return table->text_rva + number_at(table, table->functions + (uint64_t)index * ENTRY_BYTES);
}

bool go_function_by_index(const struct go_table *table, uint32_t index,
                          struct go_function *function)
{
    uint64_t record = (uint64_t)table->functions +
                      number_at(table, table->functions + (uint64_t)index * ENTRY_BYTES + 4);
    if (record + record_bytes(table) > table->size)
        return false;
    *function =
        (struct go_function){entry_rva(table, index), entry_rva(table, index + 1), (uint32_t)record,
                             table->bytes[record + record_bytes(table) - 3]};
    return true;
}

bool go_function_at(const struct go_table *table, uint32_t rva, struct go_function *function)
{
    uint32_t low = 0;
    for (uint32_t high = table->function_count; high - low > 1;) {
        uint32_t middle = low + (high - low) / 2;
        *(entry_rva(table, middle) <= rva ? &low : &high) = middle;
    }
    return go_function_by_index(table, low, function) && rva < function->end_rva &&
           go_value_at(table, *function, GO_FRAME_BYTES, rva) >= 0;
}

/* 0 at the end of the table. */
static uint32_t take_varint(const struct go_table *table, uint64_t *offset)
{
    uint32_t value = 0;
    for (uint32_t shift = 0; shift < 32 && *offset < table->size; shift += 7) {
        uint8_t byte = table->bytes[(*offset)++];
        value |= (uint32_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    return 0;
}

static uint32_t values_of(const struct go_table *table, struct go_function function,
                          enum go_value which)
{
    uint64_t record = function.record;
    if (which != GO_INLINED_CALL)
        return number_at(table, record + FRAME_VALUES + (uint64_t)which * 4);
    return number_at(table, record + VALUES_COUNT) > INLINED_CALL_VALUES
               ? number_at(table, record + record_bytes(table) + (uint64_t)INLINED_CALL_VALUES * 4)
               : 0;
}

/* The list has pairs: a change of the value, in zigzag form, and the bytes that it holds for. */
int32_t go_value_at(const struct go_table *table, struct go_function function, enum go_value which,
                    uint32_t rva)
{
    uint32_t list = values_of(table, function, which);
    uint64_t offset = (uint64_t)table->values + list;
    uint32_t value = UINT32_MAX;
    for (uint64_t end = function.rva; list && end <= rva;) {
        uint32_t change = take_varint(table, &offset);
        uint32_t bytes = change || end == function.rva ? take_varint(table, &offset) : 0;
        if (!bytes)
            break;
        value += change & 1 ? ~(change >> 1) : change >> 1;
        end += bytes;
        if (rva < end)
            return value <= INT32_MAX ? (int32_t)value : -1;
    }
    return -1;
}

static const char *string_at(const struct go_table *table, uint64_t offset)
{
    for (uint64_t at = offset; at < min_u64(table->size, offset + MAX_STRING_BYTES); at++)
        if (!table->bytes[at])
            return at > offset ? (const char *)table->bytes + offset : NULL;
    return NULL;
}

const char *go_name_at(const struct go_table *table, uint32_t offset)
{
    uint64_t at = (uint64_t)table->names + offset;
    return at < table->units && !(offset && table->bytes[at - 1]) ? string_at(table, at) : NULL;
}

const char *go_function_name(const struct go_table *table, struct go_function function)
{
    return go_name_at(table, number_at(table, (uint64_t)function.record + NAME));
}

bool go_function_is(const struct go_table *table, struct go_function function, const char *name)
{
    const char *own = go_function_name(table, function);
    return own && same(own, name);
}

const char *go_file_at(const struct go_table *table, struct go_function function, uint32_t rva)
{
    int32_t file = go_value_at(table, function, GO_FILE, rva);
    if (file < 0)
        return NULL;
    uint64_t index = (uint64_t)number_at(table, (uint64_t)function.record + UNIT) + (uint32_t)file;
    return string_at(table, (uint64_t)table->files + number_at(table, table->units + index * 4));
}

uint32_t go_inlined_calls(const struct go_table *table, struct go_function function)
{
    uint64_t end = (uint64_t)function.record + record_bytes(table);
    uint64_t values_count = number_at(table, (uint64_t)function.record + VALUES_COUNT);
    return table->bytes[end - 1] > INLINED_CALL_DATA
               ? number_at(table, end + (values_count + INLINED_CALL_DATA) * 4)
               : UINT32_MAX;
}
