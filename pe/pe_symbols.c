/* pe/pe_symbols.c: a PE file's COFF symbol table. */
#include "pe/pe_symbols.h"

#include "base/bytes.h"

#include <string.h>

enum { ENTRY_BYTES = 18, SHORT_NAME_BYTES = 8, LENGTH_FIELD_BYTES = 4 };
enum { DERIVED_TYPE_MASK = 0x30, DERIVED_TYPE_FUNCTION = 0x20 };
enum { CLASS_EXTERNAL = 2, CLASS_STATIC = 3, CLASS_LABEL = 6, CLASS_FILE = 103, CLASS_WEAK = 105 };

void pe_symbols_open(const struct pe_image *image, struct pe_symbols *symbols)
{
    *symbols = (struct pe_symbols){.image = image};
    uint64_t strings_offset = image->symbols_offset + (uint64_t)image->symbol_count * ENTRY_BYTES;
    if (!image->symbols_offset || strings_offset + LENGTH_FIELD_BYTES > image->size)
        return;
    const uint8_t *strings = image->bytes + strings_offset;
    uint32_t bytes = (uint32_t)min_u64(load_u32(strings), image->size - strings_offset);
    while (bytes && strings[bytes - 1])
        bytes--;
    symbols->entries = image->bytes + image->symbols_offset;
    symbols->count = image->symbol_count;
    symbols->strings = (const char *)strings;
    symbols->string_bytes = bytes;
}

static bool read_name(struct pe_symbols *symbols, const uint8_t *entry, struct pe_symbol *symbol)
{
    symbol->has_long_name = load_u32(entry) == 0;
    if (!symbol->has_long_name) {
        memcpy(symbols->short_name, entry, SHORT_NAME_BYTES);
        symbol->name = symbols->short_name;
        return true;
    }
    uint32_t offset = load_u32(entry + 4);
    if (offset < LENGTH_FIELD_BYTES || offset >= symbols->string_bytes)
        return false;
    symbol->name = symbols->strings + offset;
    return true;
}

bool pe_symbols_next_in_code(struct pe_symbols *symbols, struct pe_symbol *symbol)
{
    while (symbols->next < symbols->count) {
        const uint8_t *entry = symbols->entries + (size_t)symbols->next * ENTRY_BYTES;
        uint32_t offset = load_u32(entry + 8);
        uint32_t section_number = load_u16(entry + 12);
        uint8_t storage_class = entry[16];
        uint8_t auxiliary_count = entry[17];
        symbols->next += (uint32_t)min_u64(1U + auxiliary_count, symbols->count - symbols->next);
        symbols->unit += storage_class == CLASS_FILE;
        bool is_global = storage_class == CLASS_EXTERNAL || storage_class == CLASS_WEAK;
        if (!section_number || section_number > symbols->image->section_count ||
            !(is_global || storage_class == CLASS_STATIC || storage_class == CLASS_LABEL))
            continue;
        struct pe_section section = pe_section(symbols->image, section_number - 1);
        *symbol = (struct pe_symbol){.is_global = is_global,
                                     .is_function = (load_u16(entry + 14) & DERIVED_TYPE_MASK) ==
                                                    DERIVED_TYPE_FUNCTION,
                                     .rva = section.rva + offset,
                                     .unit = symbols->unit};
        if (section.flags & PE_SECTION_EXECUTE && offset < section.bytes &&
            read_name(symbols, entry, symbol))
            return true;
    }
    return false;
}
