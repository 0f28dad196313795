/* sampler/unwind/eh_frame.c: indexes and reads .eh_frame, as the Linux Standard Base lays it out.
 */
#include "sampler/unwind/eh_frame.h"

#include "base/bytes.h"
#include "base/memory.h"
#include "base/search.h"

#include <string.h>

enum { SECTION_DISCARDABLE = 0x02000000, SECTION_READ = 0x40000000, RETURN_COLUMN = 8 };

/* Pointer encodings: a format, and what the value counts from. */
enum {
    FORMAT_MASK = 0x0f,
    FORMAT_POINTER = 0x00,
    FORMAT_UNSIGNED_4 = 0x03,
    FORMAT_SIGNED_4 = 0x0b,
    FROM_ZERO = 0x00,
    FROM_FIELD = 0x10
};

struct index_entry {
    uint32_t begin_rva;
    uint32_t entry_rva;
};

struct cursor cursor_take(struct cursor *cursor, uint32_t bytes)
{
    if (cursor->failed || bytes > cursor->left) {
        *cursor = (struct cursor){.failed = true};
        return *cursor;
    }
    struct cursor taken = {cursor->at, bytes, false};
    cursor->at += bytes;
    cursor->left -= bytes;
    return taken;
}

uint32_t cursor_fixed(struct cursor *cursor, uint32_t bytes)
{
    struct cursor field = cursor_take(cursor, bytes);
    uint32_t value = 0;
    while (field.left > 0)
        value = value << 8 | field.at[--field.left];
    return value;
}

static uint32_t read_leb128(struct cursor *cursor, bool is_signed)
{
    uint32_t value = 0;
    for (uint32_t shift = 0; shift < 32; shift += 7) {
        uint32_t byte = cursor_fixed(cursor, 1);
        value |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            return is_signed && byte & 0x40 ? value | ~UINT32_C(0x7f) << shift : value;
    }
    *cursor = (struct cursor){.failed = true};
    return 0;
}

uint32_t cursor_unsigned(struct cursor *cursor)
{
    return read_leb128(cursor, false);
}

uint32_t cursor_signed(struct cursor *cursor)
{
    return read_leb128(cursor, true);
}

/* What follows the length of the entry at `rva`. */
static struct cursor entry_at(const struct pe_image *image, uint32_t rva)
{
    const uint8_t *length = pe_at(image, rva, 4);
    if (!length || pe_at(image, rva, (uint64_t)load_u32(length) + 4) != length)
        return (struct cursor){.failed = true};
    return (struct cursor){length + 4, load_u32(length), false};
}

static bool is_four_bytes(uint32_t encoding)
{
    uint32_t format = encoding & FORMAT_MASK;
    return format == FORMAT_POINTER || format == FORMAT_UNSIGNED_4 || format == FORMAT_SIGNED_4;
}

struct augmentation {
    bool has_data;
    uint32_t encoding; /* of each function's address */
};

static bool read_augmentation(const uint8_t *letters, struct cursor *entry,
                              struct augmentation *augmentation)
{
    *augmentation = (struct augmentation){letters[0] == 'z', FORMAT_POINTER};
    if (!augmentation->has_data)
        return letters[0] == 0;
    struct cursor data = cursor_take(entry, cursor_unsigned(entry));
    while (*++letters) {
        uint32_t encoding = cursor_fixed(&data, 1);
        if (*letters == 'R')
            augmentation->encoding = encoding;
        else if (*letters == 'P' && is_four_bytes(encoding))
            cursor_take(&data, 4);
        else if (*letters != 'L')
            return false;
    }
    return !data.failed && is_four_bytes(augmentation->encoding);
}

static bool read_common(const struct pe_image *image, uint32_t rva,
                        struct frame_description *description, struct augmentation *augmentation)
{
    struct cursor entry = entry_at(image, rva);
    uint32_t id = cursor_fixed(&entry, 4);
    uint32_t version = cursor_fixed(&entry, 1);
    const uint8_t *letters = entry.at;
    while (cursor_fixed(&entry, 1))
        continue;
    description->code_factor = cursor_unsigned(&entry);
    description->data_factor = cursor_signed(&entry);
    if (id != 0 || (version != 1 && version != 3) || cursor_fixed(&entry, 1) != RETURN_COLUMN ||
        !read_augmentation(letters, &entry, augmentation))
        return false;
    description->common_program = entry;
    return !entry.failed;
}

static bool read_description(const struct module *module, uint32_t rva,
                             struct frame_description *description)
{
    struct cursor entry = entry_at(&module->image, rva);
    uint32_t distance = cursor_fixed(&entry, 4);
    struct augmentation augmentation;
    if (!distance || !read_common(&module->image, rva + 4 - distance, description, &augmentation))
        return false;
    uint32_t origin = augmentation.encoding & ~(uint32_t)FORMAT_MASK;
    uint32_t begin = cursor_fixed(&entry, 4);
    description->begin_rva =
        origin == FROM_FIELD ? begin + rva + 8 : begin - (uint32_t)module->base;
    description->bytes = cursor_fixed(&entry, 4);
    if (augmentation.has_data)
        cursor_take(&entry, cursor_unsigned(&entry));
    description->program = entry;
    return !entry.failed && (origin == FROM_FIELD || origin == FROM_ZERO);
}

/* A long name stands in the file's string table, which is not loaded. So such a section is known
   by its first entry. */
static bool is_eh_frame(const struct pe_image *image, struct pe_section section)
{
    struct frame_description description;
    struct augmentation augmentation;
    if (!(section.flags & SECTION_READ))
        return false;
    return memcmp(section.name, ".eh_fram", 8) == 0 ||
           (section.name[0] == '/' && !(section.flags & SECTION_DISCARDABLE) &&
            read_common(image, section.rva, &description, &augmentation));
}

/* Adds to `count`, and fills in those entries for which `index` has room. */
static void index_section(const struct module *module, struct pe_section section,
                          const struct vector *index, size_t *count)
{
    /* An empty entry ends the list for exceptions, but objects linked after it have entries too. */
    for (uint64_t offset = 0; offset < section.bytes;) {
        uint32_t rva = section.rva + (uint32_t)offset;
        struct cursor entry = entry_at(&module->image, rva);
        struct frame_description description;
        if (entry.failed)
            break;
        offset += (uint64_t)entry.left + 4;
        if (!read_description(module, rva, &description) || description.bytes == 0 ||
            !pe_is_code(&module->image, description.begin_rva))
            continue;
        if (*count < index->count)
            ((struct index_entry *)index->items)[*count] =
                (struct index_entry){description.begin_rva, rva};
        ++*count;
    }
}

static size_t index_sections(const struct module *module, const struct vector *index)
{
    size_t count = 0;
    for (uint32_t i = 0; i < module->image.section_count; i++) {
        struct pe_section section = pe_section(&module->image, i);
        if (is_eh_frame(&module->image, section))
            index_section(module, section, index, &count);
    }
    return count;
}

static bool begins_before(const void *a, const void *b)
{
    return ((const struct index_entry *)a)->begin_rva < ((const struct index_entry *)b)->begin_rva;
}

/* Any thread, with no lock: the first index to be finished stands. It counts before it allocates,
   so that a fault on a protected page leaks nothing. */
static const struct vector *index_module(struct module *module)
{
    size_t count = index_sections(module, &(struct vector){0});
    struct vector *index = memory_alloc(sizeof *index);
    struct vector *earlier = NULL;
    if (!index)
        return NULL;
    if (count && (!vector_extend(index, count, sizeof(struct index_entry)) ||
                  index_sections(module, index) != count ||
                  !vector_sort(index, sizeof(struct index_entry), begins_before)))
        vector_free(index);
    if (__atomic_compare_exchange_n(&module->frame_index, &earlier, index, false, __ATOMIC_ACQ_REL,
                                    __ATOMIC_ACQUIRE))
        return index;
    vector_free(index);
    memory_free(index, sizeof *index);
    return earlier;
}

bool eh_frame_find(struct module *module, uint32_t rva, struct frame_description *description)
{
    const struct vector *index = __atomic_load_n(&module->frame_index, __ATOMIC_ACQUIRE);
    if (!index && !(index = index_module(module)))
        return false;
    const struct index_entry *entries = index->items;
    size_t low = COUNT_WHILE(i, index->count, entries[i].begin_rva <= rva);
    return low > 0 && read_description(module, entries[low - 1].entry_rva, description) &&
           rva - description->begin_rva < description->bytes;
}
