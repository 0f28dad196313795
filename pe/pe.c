/* pe/pe.c: a PE image's headers, sections and function table. */
#include "pe/pe.h"

#include "base/bytes.h"

enum {
    DOS_HEADER_BYTES = 64,
    FILE_HEADER_BYTES = 24, /* with the signature */
    SECTION_BYTES = 40,
    FUNCTION_BYTES = 12,
    MAGIC_PE32 = 0x10b,
    MAGIC_PE32_PLUS = 0x20b,
    MAX_SECTIONS = 256,
    HASH_BLOCK_BYTES = 1024,
    MAX_HASH_BLOCKS = 2048
};

static enum pe_status read_optional_header(struct pe_image *image, const uint8_t *optional,
                                           uint32_t bytes)
{
    uint16_t magic = bytes >= 2 ? load_u16(optional) : 0;
    uint32_t fixed_bytes = magic == MAGIC_PE32_PLUS ? 112 : 96;
    if ((magic != MAGIC_PE32 && magic != MAGIC_PE32_PLUS) || bytes < fixed_bytes)
        return PE_DAMAGED;
    image->pointer_bytes = magic == MAGIC_PE32_PLUS ? 8 : 4;
    image->entry_rva = load_u32(optional + 16);
    image->image_base =
        magic == MAGIC_PE32_PLUS ? load_u64(optional + 24) : load_u32(optional + 28);
    image->image_bytes = load_u32(optional + 56);
    image->checksum = load_u32(optional + 64);
    image->subsystem = load_u16(optional + 68);
    image->directories = optional + fixed_bytes;
    image->directory_count =
        (uint32_t)min_u64(load_u32(optional + fixed_bytes - 4), (bytes - fixed_bytes) / 8);
    return PE_OK;
}

enum pe_status pe_open(struct pe_image *image, const void *bytes, size_t size,
                       enum pe_layout layout)
{
    const uint8_t *start = bytes;
    *image = (struct pe_image){.bytes = start, .size = size, .layout = layout};
    if (size < 2 || start[0] != 'M' || start[1] != 'Z')
        return PE_FOREIGN;
    uint64_t offset = size >= DOS_HEADER_BYTES ? load_u32(start + 60) : size;
    if (offset + FILE_HEADER_BYTES > size)
        return PE_DAMAGED;
    const uint8_t *header = start + offset;
    if (load_u32(header) != ('P' | 'E' << 8))
        return PE_FOREIGN;
    uint16_t section_count = load_u16(header + 6);
    uint32_t optional_bytes = load_u16(header + 20);
    offset += FILE_HEADER_BYTES + optional_bytes;
    if (section_count > MAX_SECTIONS || offset + (uint64_t)section_count * SECTION_BYTES > size)
        return PE_DAMAGED;
    image->machine = load_u16(header + 4);
    image->time_stamp = load_u32(header + 8);
    image->symbols_offset = load_u32(header + 12);
    image->symbol_count = load_u32(header + 16);
    image->characteristics = load_u16(header + 22);
    image->sections = start + offset;
    image->section_count = section_count;
    for (uint32_t i = 0; layout == PE_ON_DISK && i < section_count; i++) {
        struct pe_section section = pe_section(image, i);
        if (section.file_bytes && (uint64_t)section.file_offset + section.file_bytes > size) {
            image->section_count = 0;
            return PE_DAMAGED;
        }
    }
    return read_optional_header(image, header + FILE_HEADER_BYTES, optional_bytes);
}

struct pe_section pe_section(const struct pe_image *image, uint32_t index)
{
    const uint8_t *at = image->sections + (size_t)index * SECTION_BYTES;
    struct pe_section section = {.name = at,
                                 .bytes = load_u32(at + 8),
                                 .rva = load_u32(at + 12),
                                 .file_bytes = load_u32(at + 16),
                                 .file_offset = load_u32(at + 20),
                                 .flags = load_u32(at + 36)};
    if (!section.bytes)
        section.bytes = section.file_bytes;
    section.file_bytes =
        section.file_offset ? (uint32_t)min_u64(section.file_bytes, section.bytes) : 0;
    return section;
}

struct pe_range pe_directory(const struct pe_image *image, enum pe_directory which)
{
    if ((uint32_t)which >= image->directory_count)
        return (struct pe_range){0};
    const uint8_t *at = image->directories + (size_t)which * 8;
    return load_u32(at) ? (struct pe_range){load_u32(at), load_u32(at + 4)} : (struct pe_range){0};
}

/* Returns the byte at `rva`, and how many follow it in the same section. A loaded image may have
   unreadable gaps between its sections, so it gets the same check as a file. */
static const uint8_t *locate(const struct pe_image *image, uint32_t rva, uint64_t *available)
{
    for (uint32_t i = 0; i < image->section_count; i++) {
        struct pe_section section = pe_section(image, i);
        bool loaded = image->layout == PE_LOADED;
        uint32_t held = loaded ? section.bytes : section.file_bytes;
        if (rva < section.rva || rva - section.rva >= held)
            continue;
        uint64_t offset = loaded ? rva : (uint64_t)section.file_offset + (rva - section.rva);
        if (offset >= image->size)
            return NULL;
        *available = min_u64(held - (rva - section.rva), image->size - offset);
        return image->bytes + offset;
    }
    return NULL;
}

const uint8_t *pe_at(const struct pe_image *image, uint32_t rva, uint64_t bytes)
{
    uint64_t available = 0;
    const uint8_t *at = locate(image, rva, &available);
    return bytes <= available ? at : NULL;
}

const char *pe_string(const struct pe_image *image, uint32_t rva)
{
    uint64_t available = 0;
    const uint8_t *at = locate(image, rva, &available);
    for (uint64_t i = 0; at && i < available; i++)
        if (!at[i])
            return (const char *)at;
    return NULL;
}

bool pe_is_code(const struct pe_image *image, uint32_t rva)
{
    for (uint32_t i = 0; i < image->section_count; i++) {
        struct pe_section section = pe_section(image, i);
        if (rva >= section.rva && rva - section.rva < section.bytes)
            return (section.flags & PE_SECTION_EXECUTE) != 0;
    }
    return false;
}

uint64_t pe_code_hash(const struct pe_image *image)
{
    uint64_t hash = hash_mix(image->machine, image->entry_rva);
    for (uint32_t i = 0; i < image->section_count; i++) {
        struct pe_section section = pe_section(image, i);
        if (!(section.flags & PE_SECTION_EXECUTE))
            continue;
        hash = hash_mix(hash_mix(hash, section.rva), section.bytes);
        /* Large code is hashed in evenly spaced blocks, so that start-up stays quick. */
        uint64_t stride = max_u64(HASH_BLOCK_BYTES, section.file_bytes / MAX_HASH_BLOCKS);
        for (uint64_t at = 0; at < section.file_bytes; at += stride)
            hash = hash_bytes(hash, image->bytes + section.file_offset + at,
                              (size_t)min_u64(HASH_BLOCK_BYTES, section.file_bytes - at));
    }
    return hash ? hash : 1;
}

bool pe_function_at(const struct pe_image *image, uint32_t rva, struct pe_function *function)
{
    struct pe_range range = pe_directory(image, PE_FUNCTIONS);
    const uint8_t *entries = pe_at(image, range.rva, range.bytes);
    if (!entries || image->machine != PE_MACHINE_AMD64)
        return false;
    for (uint32_t low = 0, high = range.bytes / FUNCTION_BYTES; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        const uint8_t *entry = entries + (size_t)middle * FUNCTION_BYTES;
        if (rva < load_u32(entry)) {
            high = middle;
        } else if (rva >= load_u32(entry + 4)) {
            low = middle + 1;
        } else {
            *function =
                (struct pe_function){load_u32(entry), load_u32(entry + 4), load_u32(entry + 8)};
            return true;
        }
    }
    return false;
}
