/* dllhook/implib/object.c: the COFF object format. */
#include "dllhook/implib/object.h"

#include "base/bytes.h"

#include <stdio.h>
#include <string.h>

enum {
    HEADER_BYTES = 20,
    SECTION_BYTES = 40,
    SYMBOL_BYTES = 18,
    RELOCATION_BYTES = 10,
    NAME_BYTES = 8,
    MACHINE_ARM = 0x1c4,
    MACHINE_ARM64 = 0xaa64
};

struct source {
    struct implib *library;
    const uint8_t *bytes;
    size_t size;
    uint64_t strings_at;
};

/* Returns NULL, and fails, unless the file holds those bytes. */
static const uint8_t *take(const struct source *source, uint64_t offset, uint64_t bytes)
{
    if (offset <= source->size && bytes <= source->size - offset)
        return source->bytes + offset;
    implib_fail(source->library, IMPLIB_DAMAGED);
    return NULL;
}

static const char *long_name(const struct source *source, uint32_t offset)
{
    uint64_t at = source->strings_at + offset;
    if (at < source->size && memchr(source->bytes + at, 0, source->size - (size_t)at))
        return implib_format(source->library, "%s", (const char *)source->bytes + at);
    implib_fail(source->library, IMPLIB_DAMAGED);
    return "";
}

static const char *short_name(const struct source *source, const uint8_t *field)
{
    return implib_format(source->library, "%.8s", (const char *)field);
}

static void read_symbols(const struct source *source, const uint8_t *table, uint32_t count,
                         struct object *object)
{
    for (uint32_t i = 0, auxiliary = 0; i < count && !source->library->error; i++) {
        const uint8_t *at = table + (size_t)i * SYMBOL_BYTES;
        struct object_symbol symbol = {.name = ""};
        if (auxiliary) {
            symbol.value = load_u32(at);
            auxiliary--;
        } else {
            symbol = (struct object_symbol){"", load_u32(at + 8), load_u16(at + 12),
                                            load_u16(at + 14), at[16]};
            if (symbol.storage == OBJECT_EXTERNAL || symbol.storage == OBJECT_WEAK)
                symbol.name =
                    load_u32(at) ? short_name(source, at) : long_name(source, load_u32(at + 4));
            auxiliary = at[17];
        }
        implib_append(source->library, &object->symbols, &symbol, 1, sizeof symbol);
    }
}

static void read_section(const struct source *source, const uint8_t *header, struct object *object)
{
    struct object_section section = {short_name(source, header), .flags = load_u32(header + 36)};
    if (section.name[0] == '/' && section.name[1] != '/') {
        uint32_t offset = 0;
        for (const char *digit = section.name + 1; *digit >= '0' && *digit <= '9'; digit++)
            offset = offset * 10 + (uint32_t)(*digit - '0');
        section.name = long_name(source, offset);
    }
    if (load_u32(header + 20)) {
        section.size = load_u32(header + 16);
        section.bytes = take(source, load_u32(header + 20), section.size);
    }
    implib_append(source->library, &object->sections, &section, 1, sizeof section);
    size_t count = implib_starts_with(section.name, ".idata$") ? load_u16(header + 32) : 0;
    const uint8_t *at =
        count ? take(source, load_u32(header + 24), count * RELOCATION_BYTES) : NULL;
    for (; at && count > 0; count--, at += RELOCATION_BYTES) {
        struct object_relocation relocation = {load_u32(at), load_u32(at + 4), load_u16(at + 8),
                                               (uint16_t)object->sections.count};
        if (relocation.symbol >= object->symbols.count)
            implib_fail(source->library, IMPLIB_DAMAGED);
        implib_append(source->library, &object->relocations, &relocation, 1, sizeof relocation);
    }
}

bool object_read(struct implib *library, const uint8_t *bytes, size_t size, struct object *object)
{
    if (size < HEADER_BYTES)
        return false;
    uint16_t machine = load_u16(bytes);
    bool for_any_machine = !machine && load_u16(bytes + 2) != UINT16_MAX;
    if (!for_any_machine && machine != PE_MACHINE_I386 && machine != PE_MACHINE_AMD64 &&
        machine != MACHINE_ARM && machine != MACHINE_ARM64)
        return false;
    size_t section_count = load_u16(bytes + 2);
    uint32_t symbols_at = load_u32(bytes + 8);
    uint32_t symbol_count = load_u32(bytes + 12);
    uint64_t symbol_bytes = (uint64_t)symbol_count * SYMBOL_BYTES;
    struct source source = {library, bytes, size, symbols_at + symbol_bytes};
    const uint8_t *symbols = take(&source, symbols_at, symbol_bytes);
    const uint8_t *sections =
        take(&source, HEADER_BYTES + (uint64_t)load_u16(bytes + 16), section_count * SECTION_BYTES);
    if (!symbols || !sections)
        return false;
    object->machine = machine;
    read_symbols(&source, symbols, symbol_count, object);
    for (size_t i = 0; i < section_count && !library->error; i++)
        read_section(&source, sections + i * SECTION_BYTES, object);
    if (library->error)
        object_free(object);
    return !library->error;
}

const struct object_section *object_section(const struct object *object, uint32_t number)
{
    const struct object_section *sections = object->sections.items;
    return number >= 1 && number <= object->sections.count ? &sections[number - 1] : NULL;
}

uint16_t object_find_section(const struct object *object, const char *name)
{
    const struct object_section *sections = object->sections.items;
    for (size_t i = 0; i < object->sections.count; i++)
        if (sections[i].size && strcmp(sections[i].name, name) == 0)
            return (uint16_t)(i + 1);
    return 0;
}

const struct object_symbol *object_target(const struct object *object, uint16_t section,
                                          uint32_t offset)
{
    FOR_EACH (const struct object_relocation, relocation, &object->relocations)
        if (relocation->section == section && relocation->offset == offset)
            return (const struct object_symbol *)object->symbols.items + relocation->symbol;
    return NULL;
}

struct sink {
    struct implib *library;
    struct vector *out;
    struct vector body, strings;
};

static void put(struct sink *sink, struct vector *part, uint64_t value, size_t bytes)
{
    uint8_t field[sizeof value];
    store_le(field, value, bytes);
    implib_append(sink->library, part, field, bytes, 1);
}

static void put_name(struct sink *sink, struct vector *part, const char *name, bool of_section)
{
    char field[2 * NAME_BYTES] = {0};
    size_t length = strlen(name);
    uint32_t offset = (uint32_t)(4 + sink->strings.count);
    if (length <= NAME_BYTES) {
        memcpy(field, name, length + 1);
    } else {
        if (of_section)
            snprintf(field, sizeof field, "/%u", (unsigned)offset);
        else
            store_le((uint8_t *)field + 4, offset, 4);
        implib_append(sink->library, &sink->strings, name, length + 1, 1);
    }
    implib_append(sink->library, part, field, NAME_BYTES, 1);
}

static void put_section(struct sink *sink, const struct object *object, uint32_t number)
{
    const struct object_section *section = object_section(object, number);
    size_t start = HEADER_BYTES + object->sections.count * SECTION_BYTES + sink->body.count;
    size_t count = 0;
    implib_append(sink->library, &sink->body, section->bytes, section->size, 1);
    FOR_EACH (const struct object_relocation, relocation, &object->relocations) {
        if (relocation->section != number)
            continue;
        put(sink, &sink->body, relocation->offset, 4);
        put(sink, &sink->body, relocation->symbol, 4);
        put(sink, &sink->body, relocation->type, 2);
        count++;
    }
    put_name(sink, sink->out, section->name, true);
    put(sink, sink->out, 0, 8);
    put(sink, sink->out, section->size, 4);
    put(sink, sink->out, section->size ? start : 0, 4);
    put(sink, sink->out, count ? start + section->size : 0, 4);
    put(sink, sink->out, 0, 4);
    put(sink, sink->out, count, 2);
    put(sink, sink->out, 0, 2);
    put(sink, sink->out, section->flags, 4);
}

void object_write(struct implib *library, const struct object *object, struct vector *out)
{
    struct sink sink = {.library = library, .out = out};
    implib_extend(library, out, HEADER_BYTES, 1);
    for (uint32_t number = 1; number <= object->sections.count; number++)
        put_section(&sink, object, number);
    implib_append(library, out, sink.body.items, sink.body.count, 1);
    size_t symbols_at = out->count;
    FOR_EACH (const struct object_symbol, symbol, &object->symbols) {
        put_name(&sink, out, symbol->name, false);
        put(&sink, out, symbol->value, 4);
        put(&sink, out, symbol->section, 2);
        put(&sink, out, symbol->type, 2);
        put(&sink, out, symbol->storage, 1);
        put(&sink, out, 0, 1);
    }
    put(&sink, out, 4 + sink.strings.count, 4);
    implib_append(library, out, sink.strings.items, sink.strings.count, 1);
    if (!library->error) {
        uint8_t *at = store_le(out->items, object->machine, 2);
        at = store_le(at, object->sections.count, 2);
        at = store_le(at + 4, symbols_at, 4);
        store_le(at, object->symbols.count, 4);
    }
    vector_free(&sink.body);
    vector_free(&sink.strings);
}

void object_free(struct object *object)
{
    vector_free(&object->sections);
    vector_free(&object->symbols);
    vector_free(&object->relocations);
}
