/* dllhook/implib/read_library.c: reads an import library, in its long or its short form, and
   leaves a DLL to read_dll.c. */
#include "base/bytes.h"
#include "base/table.h"
#include "dllhook/implib/archive.h"
#include "dllhook/implib/implib.h"
#include "dllhook/implib/object.h"
#include "dllhook/implib/read_dll.h"

#include <string.h>

enum { SHORT_HEADER_BYTES = 20, DESCRIPTOR_NAME_AT = 12 };
enum { BY_ORDINAL, BY_SYMBOL, BY_NAME_WITHOUT_PREFIX, BY_UNDECORATED_NAME, BY_GIVEN_NAME };

struct reader {
    struct implib *library;
    struct vector members;
    struct vector objects; /* one to a member */
    struct table tables;   /* the name of a symbol in .idata, to the number of its member */
    bool has_index;
    bool has_imports;
};

/* The terminated string at `offset`; an empty one, with a failure, if there is none. */
static const char *string_at(struct implib *library, const uint8_t *bytes, size_t size,
                             uint64_t offset)
{
    if (offset < size && memchr(bytes + offset, 0, size - (size_t)offset))
        return (const char *)bytes + offset;
    implib_fail(library, IMPLIB_DAMAGED);
    return "";
}

static bool is_short_import(const struct archive_member *member)
{
    return member->size >= 6 && memcmp(member->bytes, "\0\0\xff\xff\0\0", 6) == 0;
}

static void read_short_import(struct implib *library, const struct archive_member *member)
{
    static const enum implib_kind kinds[] = {IMPLIB_FUNCTION, IMPLIB_DATA, IMPLIB_CONSTANT};
    const uint8_t *bytes = member->bytes;
    uint32_t type = member->size >= SHORT_HEADER_BYTES ? load_u16(bytes + 18) : UINT16_MAX;
    uint32_t naming = type >> 2 & 7;
    if ((type & 3) >= COUNT_OF(kinds) || naming > BY_GIVEN_NAME) {
        implib_fail(library, IMPLIB_DAMAGED);
        return;
    }
    implib_set_machine(library, load_u16(bytes + 6));
    struct implib_entry entry = {.kind = kinds[type & 3], .ordinal = load_u16(bytes + 16)};
    entry.symbol = string_at(library, bytes, member->size, SHORT_HEADER_BYTES);
    size_t next = SHORT_HEADER_BYTES + strlen(entry.symbol) + 1;
    entry.dll_name = string_at(library, bytes, member->size, next);
    const char *bare = entry.symbol + (entry.symbol[0] && strchr("?@_", entry.symbol[0]));
    if (naming == BY_SYMBOL)
        entry.export_name = entry.symbol;
    else if (naming == BY_NAME_WITHOUT_PREFIX)
        entry.export_name = bare;
    else if (naming == BY_UNDECORATED_NAME)
        entry.export_name = implib_format(library, "%.*s", (int)strcspn(bare, "@"), bare);
    else if (naming == BY_GIVEN_NAME)
        entry.export_name =
            string_at(library, bytes, member->size, next + strlen(entry.dll_name) + 1);
    implib_add_import(library, entry);
}

static bool is_in_tables(const struct object *object, const struct object_symbol *symbol)
{
    const struct object_section *section = object_section(object, symbol->section);
    return section && implib_starts_with(section->name, ".idata$");
}

/* The global symbol of that name that an object defines, or NULL. */
static const struct object_symbol *definition(const struct object *object, const char *name)
{
    FOR_EACH (const struct object_symbol, symbol, &object->symbols)
        if (symbol->section && strcmp(symbol->name, name) == 0)
            return symbol;
    return NULL;
}

/* The member that defines a symbol in .idata, or NULL. */
static const struct object *owner(const struct reader *reader, const char *name)
{
    const struct table_slot *slot = implib_map_find(&reader->tables, name);
    return slot ? (const struct object *)reader->objects.items + slot->value : NULL;
}

/* What the address at `offset` of a section points to, up to the end of its own section. */
static struct object_section follow(const struct reader *reader, const struct object *object,
                                    uint16_t number, uint32_t offset)
{
    const struct object_section *from = object_section(object, number);
    const struct object_symbol *symbol = object_target(object, number, offset);
    if (symbol && !symbol->section) {
        object = owner(reader, symbol->name);
        symbol = object ? definition(object, symbol->name) : NULL;
    }
    const struct object_section *to = symbol ? object_section(object, symbol->section) : NULL;
    if (!to || from->size < (size_t)offset + 4)
        return (struct object_section){0};
    uint64_t at = (uint64_t)symbol->value + load_u32(from->bytes + offset);
    if (at >= to->size)
        return (struct object_section){0};
    return (struct object_section){.bytes = to->bytes + at, .size = to->size - (size_t)at};
}

/* An import names its DLL only by needing the member that holds the DLL's descriptor. */
static const char *dll_name_of(const struct reader *reader, const struct object *object)
{
    FOR_EACH (const struct object_symbol, symbol, &object->symbols) {
        const struct object *head = symbol->section ? NULL : owner(reader, symbol->name);
        uint16_t descriptor = head ? object_find_section(head, ".idata$2") : 0;
        if (descriptor) {
            struct object_section name = follow(reader, head, descriptor, DESCRIPTOR_NAME_AT);
            return string_at(reader->library, name.bytes, name.size, 0);
        }
    }
    return "";
}

static void read_long_import(const struct reader *reader, const struct object *object,
                             const struct object_symbol *pointer)
{
    struct implib *library = reader->library;
    const struct object_section *slot = object_section(object, pointer->section);
    if (!implib_set_machine(library, object->machine))
        return;
    if (pointer->value || slot->size != (object->machine == PE_MACHINE_I386 ? 4 : 8)) {
        implib_fail(library, "has an import table of an unknown form; give the DLL instead");
        return;
    }
    struct implib_entry entry = {.symbol = pointer->name + strlen(IMPLIB_POINTER_PREFIX),
                                 .dll_name = dll_name_of(reader, object)};
    const struct object_symbol *plain = definition(object, entry.symbol);
    if (!plain)
        entry.kind = IMPLIB_DATA;
    else
        entry.kind = is_in_tables(object, plain) ? IMPLIB_CONSTANT : IMPLIB_FUNCTION;
    if (slot->bytes[slot->size - 1] & 0x80) {
        entry.ordinal = load_u16(slot->bytes);
    } else {
        struct object_section hint = follow(reader, object, pointer->section, 0);
        entry.export_name = string_at(library, hint.bytes, hint.size, 2);
        entry.ordinal = hint.size > 2 ? load_u16(hint.bytes) : 0;
    }
    implib_add_import(library, entry);
}

static void find_alias(const struct object *object, struct implib_entry *entry)
{
    const struct object_symbol *symbols = object->symbols.items;
    size_t count = object->symbols.count;
    const char *alias = NULL;
    const char *target = NULL;
    for (size_t i = 0; i < count; i++) {
        if (!symbols[i].name[0])
            continue;
        if (symbols[i].section || (symbols[i].storage == OBJECT_WEAK && alias))
            return;
        if (symbols[i].storage == OBJECT_WEAK && i + 1 < count && symbols[i + 1].value < count) {
            alias = symbols[i].name;
            target = symbols[symbols[i + 1].value].name;
        }
    }
    entry->alias = alias;
    entry->target = target;
}

static const char *without_pointer_prefix(const char *name)
{
    bool prefixed = implib_starts_with(name, IMPLIB_POINTER_PREFIX);
    return name + (prefixed ? strlen(IMPLIB_POINTER_PREFIX) : 0);
}

/* GNU ld does not follow an alias object to another member, so each becomes an import. */
static void resolve_aliases(struct implib *library)
{
    struct implib_entry *entries = library->entries.items;
    struct table imports = {0};
    for (size_t i = 0; i < library->entries.count; i++)
        if (entries[i].kind != IMPLIB_OBJECT)
            implib_map_add(library, &imports, entries[i].symbol, (uint32_t)i);
    for (size_t i = 0; i < library->entries.count; i++) {
        const struct table_slot *target =
            entries[i].alias ? implib_map_find(&imports, without_pointer_prefix(entries[i].target))
                             : NULL;
        if (!target)
            continue;
        const char *symbol = without_pointer_prefix(entries[i].alias);
        vector_free(&entries[i].defined);
        /* A function has two such objects, one for each of its names. */
        if (!symbol[0] || implib_map_find(&imports, symbol)) {
            entries[i].symbol = NULL;
            continue;
        }
        entries[i] = entries[target->value];
        entries[i].symbol = symbol;
        implib_map_add(library, &imports, symbol, (uint32_t)i);
    }
    size_t kept = 0;
    for (size_t i = 0; i < library->entries.count; i++)
        if (entries[i].symbol)
            entries[kept++] = entries[i];
    library->entries.count = kept;
    table_free(&imports);
}

static void copy_member(const struct reader *reader, const struct archive_member *member,
                        const struct object *object)
{
    struct implib *library = reader->library;
    struct implib_entry *entry = implib_extend(library, &library->entries, 1, sizeof *entry);
    if (!entry)
        return;
    *entry = (struct implib_entry){.kind = IMPLIB_OBJECT,
                                   .symbol = member->name[0] ? member->name : "object.o",
                                   .bytes = member->bytes,
                                   .size = member->size};
    find_alias(object, entry);
    /* The index also knows members that are not plain COFF, such as those compiled for LTO. */
    implib_append(library, &entry->defined, member->indexed.items, member->indexed.count,
                  sizeof(const char *));
    const struct object_symbol *symbols = object->symbols.items;
    for (size_t i = 0; !reader->has_index && i < object->symbols.count; i++)
        if (symbols[i].name[0] &&
            (symbols[i].section || symbols[i].value || symbols[i].storage == OBJECT_WEAK))
            implib_append(library, &entry->defined, &symbols[i].name, 1, sizeof(const char *));
}

/* Whether the index expects an import of a member that cannot be read. */
static bool is_damaged_import(const struct archive_member *member, const struct object *object)
{
    const char *const *names = member->indexed.items;
    /* Microsoft's alias objects have no machine, and big objects start alike. */
    bool other_form = member->size >= 2 && load_u16(member->bytes) == 0;
    for (size_t i = 0; !object->machine && !other_form && i < member->indexed.count; i++)
        if (implib_starts_with(names[i], IMPLIB_POINTER_PREFIX))
            return true;
    return false;
}

static void read_member(struct reader *reader, const struct archive_member *member,
                        const struct object *object)
{
    const struct object_symbol *pointer = NULL;
    bool tables = false;
    bool others = false;
    FOR_EACH (const struct object_symbol, symbol, &object->symbols) {
        if (!symbol->name[0] || !object_section(object, symbol->section))
            continue;
        bool in_tables = is_in_tables(object, symbol);
        tables |= in_tables;
        others |= !in_tables;
        if (in_tables && implib_starts_with(symbol->name, IMPLIB_POINTER_PREFIX))
            pointer = symbol;
    }
    reader->has_imports |= tables || is_short_import(member);
    /* The members that start and end a DLL's import table are left out, since new ones are written.
     */
    if (is_short_import(member))
        read_short_import(reader->library, member);
    else if (is_damaged_import(member, object))
        implib_fail(reader->library, IMPLIB_DAMAGED);
    else if (pointer && !object_find_section(object, ".idata$2"))
        read_long_import(reader, object, pointer);
    else if (pointer || others || !tables)
        copy_member(reader, member, object);
}

static void index_object(struct reader *reader, const struct object *object, uint32_t number)
{
    if (object_find_section(object, IMPLIB_THUNK_SECTION))
        implib_fail(reader->library, "already counts calls; link with it, or give the original");
    FOR_EACH (const struct object_symbol, symbol, &object->symbols) {
        const char *name = symbol->name;
        if (symbol->section &&
            implib_starts_with(name + strspn(name, "_"), "DELAY_IMPORT_DESCRIPTOR_"))
            implib_fail(reader->library, "is a delay-import library; give the DLL instead, or "
                                         "count its calls with TICKPROF_CALLS");
        if (name[0] && is_in_tables(object, symbol))
            implib_map_add(reader->library, &reader->tables, name, number);
    }
}

static void read_library(struct implib *library, const uint8_t *bytes, size_t size)
{
    struct reader reader = {.library = library};
    reader.has_index = archive_read(library, bytes, size, &reader.members);
    struct archive_member *members = reader.members.items;
    size_t count = reader.members.count;
    struct object *objects = implib_extend(library, &reader.objects, count, sizeof *objects);
    for (size_t i = 0; i < count && !library->error; i++)
        if (object_read(library, members[i].bytes, members[i].size, &objects[i]))
            index_object(&reader, &objects[i], (uint32_t)i);
    for (size_t i = 0; i < count && !library->error; i++)
        read_member(&reader, &members[i], &objects[i]);
    resolve_aliases(library);
    if (!reader.has_imports)
        implib_fail(library, "is a static library, with no imports; compile its code with -pg");
    for (size_t i = 0; i < count; i++)
        vector_free(&members[i].indexed);
    for (size_t i = 0; i < reader.objects.count; i++)
        object_free(&objects[i]);
    vector_free(&reader.members);
    vector_free(&reader.objects);
    table_free(&reader.tables);
}

bool implib_read(struct implib *library, const void *bytes, size_t size, const char *file_name)
{
    if (size >= ARCHIVE_MAGIC_BYTES && memcmp(bytes, ARCHIVE_MAGIC, ARCHIVE_MAGIC_BYTES) == 0) {
        read_library(library, bytes, size);
        return !library->error;
    }
    struct pe_image image;
    enum pe_status status = pe_open(&image, bytes, size, PE_ON_DISK);
    if (status == PE_FOREIGN)
        return implib_fail(library, "is not a DLL or an import library; give a .dll, .a or .lib");
    if (status == PE_DAMAGED)
        return implib_fail(library, IMPLIB_DAMAGED);
    implib_read_dll(library, &image, file_name);
    return !library->error;
}
