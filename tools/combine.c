/* tools/combine.c: joins COFF objects into one that shows the linker only some of their names.

   Usage: combine OUTPUT NAMES OBJECT...
   NAMES is a file of one name to a line, as C spells it; a final * stands for any ending.

   The build runs it in place of `ld -r` and objcopy, since LLVM's cannot do this for COFF. Sections
   are joined in the order of the objects, and every relocation becomes one against a section. */
#include "base/bytes.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HEADER_BYTES = 20, SECTION_BYTES = 40, SYMBOL_BYTES = 18, RELOCATION_BYTES = 10 };
enum { SHORT_NAME_BYTES = 8 };
enum { MACHINE_I386 = 0x14c, MACHINE_AMD64 = 0x8664, AMD64_ADDR64 = 1 };
enum { CLASS_EXTERNAL = 2, CLASS_STATIC = 3, CLASS_WEAK = 105, WEAK_ALIAS = 3 };
enum { IS_CODE = 0x20, IS_BSS = 0x80, IS_NOT_LINKED = 0xa00, IS_COMDAT = 0x1000 };
enum { ALIGNMENT_SHIFT = 20, ALIGNMENT_MASK = 0xf00000, INT3 = 0xcc };
enum { MAX_SECTIONS = 256, MAX_SYMBOLS = 8192, MAX_OBJECTS = 512, MAX_NAME = 256 };

struct buffer {
    uint8_t *bytes;
    uint32_t size;
};

/* An offset in a section of the output. Sections count from 1, and 0 is none. */
struct place {
    uint32_t section;
    uint32_t offset;
};

struct object {
    const uint8_t *bytes;
    const uint8_t *symbols;
    uint32_t symbol_count;
    struct place places[MAX_SECTIONS]; /* of its sections, by their numbers */
};

struct section {
    const char *name;
    uint32_t flags;
    struct buffer data;
    struct buffer relocations;
};

struct global {
    const char *name;
    struct place place;
    uint32_t type;
    bool is_weak;
    uint32_t index; /* in the output's symbols, if it is undefined */
};

/* A terminated copy of a name that may fill its field. */
struct short_name {
    struct short_name *older;
    char text[SHORT_NAME_BYTES + 1];
};

static struct short_name *short_names;
static struct object objects[MAX_OBJECTS];
static struct section sections[MAX_SECTIONS];
static struct global globals[MAX_SYMBOLS];
static uint32_t object_count, section_count, global_count, machine;
static struct buffer symbols, strings;

static _Noreturn void fail(const char *name, const char *complaint)
{
    (void)fprintf(stderr, "combine: %s %s\n", name, complaint);
    exit(1);
}

static void require(bool condition, const char *name, const char *complaint)
{
    if (!condition)
        fail(name, complaint);
}

/* Adds zeros for NULL. A zero follows the end, so that text is a string. */
static uint8_t *append(struct buffer *buffer, const void *bytes, size_t size)
{
    uint8_t *grown = realloc(buffer->bytes, buffer->size + size + 1);
    if (!grown)
        fail("memory", "has run out");
    uint8_t *added = memset(grown + buffer->size, 0, size + 1);
    *buffer = (struct buffer){grown, buffer->size + (uint32_t)size};
    return bytes ? memcpy(added, bytes, size) : added;
}

static void append_number(struct buffer *buffer, uint32_t value, uint32_t size)
{
    store_le(append(buffer, NULL, size), value, size);
}

static struct buffer read_file(const char *path)
{
    struct buffer whole = {0};
    uint8_t piece[4096];
    FILE *file = fopen(path, "rb");
    require(file != NULL, path, "cannot be opened");
    for (size_t size = 0; (size = fread(piece, 1, sizeof piece, file)) != 0;)
        append(&whole, piece, size);
    require(!ferror(file) && fclose(file) == 0 && whole.size, path, "cannot be read");
    return whole;
}

static bool starts_with(const char *name, const char *start)
{
    return strncmp(name, start, strlen(start)) == 0;
}

static const uint8_t *section_at(const struct object *object, size_t number)
{
    return object->bytes + HEADER_BYTES + (number - 1) * SECTION_BYTES;
}

static const uint8_t *symbol_at(const struct object *object, size_t index)
{
    return object->symbols + index * SYMBOL_BYTES;
}

/* Of a section's header or a symbol. A long name is among the strings that follow the symbols. */
static const char *name_of(const struct object *object, const uint8_t *field)
{
    const char *table = (const char *)symbol_at(object, object->symbol_count);
    if (!load_u32(field))
        return table + load_u32(field + 4);
    struct short_name *copy = (void *)append(&(struct buffer){0}, NULL, sizeof *copy);
    copy->older = short_names;
    short_names = copy;
    const char *name = memcpy(copy->text, field, SHORT_NAME_BYTES);
    return name[0] == '/' ? table + strtoul(name + 1, NULL, 10) : name;
}

/* All code goes into one section, which the linker sorts just before the runtime's others. */
static const char *joined_name(const char *name)
{
    static const char *const families[] = {".rdata", ".data", ".bss", ".pdata", ".xdata"};
    for (size_t i = 0; i < COUNT_OF(families); i++)
        if (starts_with(name, families[i]))
            return families[i];
    return starts_with(name, ".text") && !strstr(name, "tickprof") ? ".text$tickprof_a" : name;
}

static struct place add_section(const struct object *object, const uint8_t *header)
{
    const char *name = joined_name(name_of(object, header));
    uint32_t flags = load_u32(header + 36);
    if (flags & IS_NOT_LINKED || starts_with(name, ".debug"))
        return (struct place){0};
    uint32_t number = 1;
    while (number <= section_count && strcmp(sections[number].name, name) != 0)
        number++;
    require(number < MAX_SECTIONS, name, "is one section too many");
    struct section *section = &sections[number];
    if (number > section_count)
        sections[++section_count] = (struct section){.name = name};
    uint32_t alignment = flags & ALIGNMENT_MASK;
    section->flags = ((section->flags | flags) & ~(uint32_t)(ALIGNMENT_MASK | IS_COMDAT)) |
                     (uint32_t)max_u64(section->flags & ALIGNMENT_MASK, alignment);
    while (alignment && section->data.size % (1U << ((alignment >> ALIGNMENT_SHIFT) - 1)))
        append_number(&section->data, flags & IS_CODE ? INT3 : 0, 1);
    struct place place = {number, section->data.size};
    append(&section->data, flags & IS_BSS ? NULL : object->bytes + load_u32(header + 20),
           load_u32(header + 16));
    return place;
}

static struct global *find_global(const char *name)
{
    for (uint32_t i = 0; i < global_count; i++)
        if (strcmp(globals[i].name, name) == 0)
            return &globals[i];
    require(global_count < MAX_SYMBOLS, name, "is one name too many");
    globals[global_count].name = name;
    return &globals[global_count++];
}

static struct place place_of(const struct object *object, const uint8_t *symbol)
{
    uint32_t number = load_u16(symbol + 12);
    struct place place = number < MAX_SECTIONS ? object->places[number] : (struct place){0};
    return (struct place){place.section, place.offset + load_u32(symbol + 8)};
}

static void add_global(const struct object *object, const uint8_t *symbol)
{
    bool is_weak = symbol[16] == CLASS_WEAK;
    struct place place =
        place_of(object, is_weak ? symbol_at(object, load_u32(symbol + SYMBOL_BYTES)) : symbol);
    const char *name = name_of(object, symbol);
    require(place.section || (!is_weak && !place.offset), name, "is common, or weak and undefined");
    if (!place.section)
        return;
    struct global *global = find_global(name);
    if (!global->place.section)
        *global = (struct global){name, place, load_u16(symbol + 14), is_weak, 0};
    else
        require(!is_weak && load_u32(section_at(object, load_u16(symbol + 12)) + 36) & IS_COMDAT,
                name, "is defined twice");
}

static void add_object(const char *path)
{
    require(object_count < MAX_OBJECTS, path, "is one object too many");
    struct object *object = &objects[object_count++];
    struct buffer file = read_file(path);
    object->bytes = file.bytes;
    machine = file.size >= HEADER_BYTES ? load_u16(file.bytes) : 0;
    require((machine == MACHINE_I386 || machine == MACHINE_AMD64) &&
                load_u16(file.bytes + 2) < MAX_SECTIONS,
            path, "is not a plain COFF object for x86");
    object->symbols = file.bytes + load_u32(file.bytes + 8);
    object->symbol_count = load_u32(file.bytes + 12);
    for (uint32_t number = 1; number <= load_u16(file.bytes + 2); number++)
        object->places[number] = add_section(object, section_at(object, number));
    for (uint32_t i = 0; i < object->symbol_count; i += 1U + symbol_at(object, i)[17])
        if (symbol_at(object, i)[16] == CLASS_EXTERNAL || symbol_at(object, i)[16] == CLASS_WEAK)
            add_global(object, symbol_at(object, i));
}

/* Returns its offset in the string table, which starts with its own size. */
static uint32_t put_string(const char *string)
{
    uint32_t offset = 4 + strings.size;
    append(&strings, string, strlen(string) + 1);
    return offset;
}

/* Returns its index. */
static uint32_t put_symbol(const char *name, struct place place, uint32_t type, uint32_t class)
{
    append_number(&symbols, 0, 4);
    append_number(&symbols, put_string(name), 4);
    append_number(&symbols, place.offset, 4);
    append_number(&symbols, place.section, 2);
    append_number(&symbols, type, 2);
    append_number(&symbols, class, 1);
    append_number(&symbols, class == CLASS_WEAK, 1);
    return symbols.size / SYMBOL_BYTES - 1;
}

/* The output's first symbols are its sections, in order. */
static void relocate(const struct object *object, struct place from, const uint8_t *relocation)
{
    const uint8_t *symbol = symbol_at(object, load_u32(relocation + 4));
    uint32_t type = load_u16(relocation + 8);
    struct place to = place_of(object, symbol);
    uint32_t index = 0;
    if (symbol[16] == CLASS_EXTERNAL || symbol[16] == CLASS_WEAK) {
        struct global *global = find_global(name_of(object, symbol));
        to = global->place;
        if (!to.section && !global->index)
            global->index = put_symbol(global->name, to, load_u16(symbol + 14), CLASS_EXTERNAL);
        index = global->index;
    }
    require(to.section || index, name_of(object, symbol), "is used, but its section is dropped");
    struct section *section = &sections[from.section];
    uint32_t offset = from.offset + load_u32(relocation);
    uint8_t *addend = section->data.bytes + offset;
    if (machine == MACHINE_AMD64 && type == AMD64_ADDR64)
        store_le(addend, load_u64(addend) + to.offset, 8);
    else
        store_le(addend, load_u32(addend) + to.offset, 4);
    append_number(&section->relocations, offset, 4);
    append_number(&section->relocations, to.section ? to.section - 1 : index, 4);
    append_number(&section->relocations, type, 2);
}

static void relocate_object(const struct object *object)
{
    for (uint32_t number = 1; number <= load_u16(object->bytes + 2); number++) {
        const uint8_t *header = section_at(object, number);
        for (size_t i = 0; object->places[number].section && i < load_u16(header + 32); i++)
            relocate(object, object->places[number],
                     object->bytes + load_u32(header + 24) + i * RELOCATION_BYTES);
    }
}

/* C names have a leading underscore on i686, though those that a compiler calls may lack it. */
static bool is_listed(const char *name, const char *names)
{
    for (const char *line = names; *line; line += strspn(line, "\r\n")) {
        size_t length = strcspn(line, "*\r\n");
        for (size_t skip = 0; skip <= (machine == MACHINE_I386 && name[0] == '_'); skip++)
            if (strncmp(name + skip, line, length) == 0 &&
                (line[length] == '*' || !name[skip + length]))
                return true;
        line += strcspn(line, "\r\n");
    }
    return false;
}

/* A weak symbol is an undefined one, with the index of another global to fall back on. */
static void put_global(const struct global *global)
{
    if (!global->is_weak) {
        put_symbol(global->name, global->place, global->type, CLASS_EXTERNAL);
        return;
    }
    char name[MAX_NAME];
    (void)snprintf(name, sizeof name, "%stickprof_default_%s", machine == MACHINE_I386 ? "_" : "",
                   global->name);
    uint32_t fallback = put_symbol(name, global->place, global->type, CLASS_EXTERNAL);
    put_symbol(global->name, (struct place){0}, global->type, CLASS_WEAK);
    append_number(&symbols, fallback, 4);
    append_number(&symbols, WEAK_ALIAS, 4);
    append(&symbols, NULL, SYMBOL_BYTES - 8);
}

static void write_output(const char *path)
{
    struct buffer out = {0};
    append(&out, NULL, HEADER_BYTES + (size_t)section_count * SECTION_BYTES);
    for (uint32_t number = 1; number <= section_count; number++) {
        const struct section *section = &sections[number];
        uint32_t stored = section->flags & IS_BSS ? 0 : section->data.size;
        uint32_t count = section->relocations.size / RELOCATION_BYTES;
        require(count < UINT16_MAX, section->name, "has too many relocations");
        uint8_t *header = out.bytes + HEADER_BYTES + (size_t)(number - 1) * SECTION_BYTES;
        if (strlen(section->name) <= 8)
            memcpy(header, section->name, strlen(section->name));
        else
            (void)snprintf((char *)header, 12, "/%u", put_string(section->name));
        store_le(header + 16, section->data.size, 4);
        store_le(header + 20, stored ? out.size : 0, 4);
        store_le(header + 24, count ? out.size + stored : 0, 4);
        store_le(header + 32, count, 2);
        store_le(header + 36, section->flags, 4);
        append(&out, section->data.bytes, stored);
        append(&out, section->relocations.bytes, section->relocations.size);
    }
    store_le(out.bytes, machine, 2);
    store_le(out.bytes + 2, section_count, 2);
    store_le(out.bytes + 8, out.size, 4);
    store_le(out.bytes + 12, symbols.size / SYMBOL_BYTES, 4);
    append(&out, symbols.bytes, symbols.size);
    append_number(&out, 4 + strings.size, 4);
    append(&out, strings.bytes, strings.size);
    FILE *file = fopen(path, "wb");
    require(file && fwrite(out.bytes, 1, out.size, file) == out.size && fclose(file) == 0, path,
            "cannot be written");
    free(out.bytes);
}

int main(int argc, char **argv)
{
    require(argc > 3, "usage:", "combine OUTPUT NAMES OBJECT...");
    for (int32_t i = 3; i < argc; i++)
        add_object(argv[i]);
    for (uint32_t number = 1; number <= section_count; number++)
        put_symbol(sections[number].name, (struct place){number, 0}, 0, CLASS_STATIC);
    for (uint32_t i = 0; i < object_count; i++)
        relocate_object(&objects[i]);
    struct buffer names = read_file(argv[2]);
    for (uint32_t i = 0; i < global_count; i++)
        if (globals[i].place.section && is_listed(globals[i].name, (const char *)names.bytes))
            put_global(&globals[i]);
    free(names.bytes);
    write_output(argv[1]);
    return 0;
}
