/* dllhook/implib/write.c: the members of a counting import library. */
#include "base/bytes.h"
#include "base/table.h"
#include "dllhook/implib/archive.h"
#include "dllhook/implib/implib.h"
#include "dllhook/implib/object.h"

#include <inttypes.h>
#include <string.h>

#define CODE_FLAGS UINT32_C(0x60000020)
#define CONSTANT_FLAGS UINT32_C(0x40000040)
#define TABLE_FLAGS UINT32_C(0xc0000040)

enum { ALIGN_2 = 0x200000, ALIGN_4 = 0x300000, ALIGN_8 = 0x400000, ALIGN_16 = 0x500000 };
enum { LEAVE_OUT = 0x800 };
enum { CALL_OPERAND_AT = 1, JUMP_OPERAND_AT = 7, MAX_ARGUMENT_BYTES = 64 };

struct machine {
    const char *underscore;
    size_t pointer_bytes;
    uint32_t pointer_alignment;
    uint16_t address, rva, call, jump; /* relocation types */
};

static const struct machine i686 = {"_", 4, ALIGN_4, 6, 7, 20, 6};
static const struct machine x86_64 = {"", 8, ALIGN_8, 1, 3, 4, 4};
static const uint8_t zeros[20];

struct writer {
    struct implib *library;
    const struct machine *machine;
    struct archive_writer archive;
    struct object object; /* the member being made */
    struct table dlls;    /* a DLL's name, to its number */
    struct table symbols; /* the names of the imports */
    uint64_t identity;
};

/* A section and the symbol at its start have one number, because sections are added first. */
static uint16_t add_section(struct writer *writer, const char *name, const void *bytes, size_t size,
                            uint32_t flags)
{
    struct object *object = &writer->object;
    struct object_section section = {name, bytes, size, flags};
    implib_append(writer->library, &object->sections, &section, 1, sizeof section);
    struct object_symbol symbol = {name, 0, (uint16_t)object->sections.count, 0, OBJECT_STATIC};
    implib_append(writer->library, &object->symbols, &symbol, 1, sizeof symbol);
    return symbol.section;
}

/* Defines a symbol at the start of a section, or with section 0 asks for it. Numbers from 1. */
static uint32_t add_global(struct writer *writer, const char *name, uint16_t section, uint16_t type)
{
    struct object_symbol symbol = {name, 0, section, type, OBJECT_EXTERNAL};
    implib_append(writer->library, &writer->object.symbols, &symbol, 1, sizeof symbol);
    if (section)
        archive_add_symbol(&writer->archive, name);
    return (uint32_t)writer->object.symbols.count;
}

static void relocate(struct writer *writer, uint16_t section, uint32_t offset, uint32_t symbol,
                     uint16_t type)
{
    struct object_relocation relocation = {offset, symbol - 1, type, section};
    implib_append(writer->library, &writer->object.relocations, &relocation, 1, sizeof relocation);
}

static uint16_t add_slot(struct writer *writer, const char *name, const void *bytes, size_t count)
{
    return add_section(writer, name, bytes, count * writer->machine->pointer_bytes,
                       TABLE_FLAGS | writer->machine->pointer_alignment);
}

static void end_member(struct writer *writer, const char *name)
{
    struct vector bytes = {0};
    writer->object.machine = writer->library->machine;
    object_write(writer->library, &writer->object, &bytes);
    archive_add_member(&writer->archive, name, bytes.items, bytes.count);
    vector_free(&bytes);
    object_free(&writer->object);
}

/* ld lays out .idata by archive and member name, so a DLL's members end in h, s and t. It also
   files a member under the archive of any symbol that it needs, which here is libgmon.a: the names
   of two counting libraries must not interleave. */
static const char *group_name(struct writer *writer, uint32_t dll_number)
{
    return implib_format(writer->library, "tickprof_%016" PRIx64 "_%" PRIu32, writer->identity,
                         dll_number);
}

/* ld knows "_head_" and "_iname", and keeps such symbols out of a DLL's automatic exports. */
static const char *head_symbol(struct writer *writer, const char *group)
{
    return implib_format(writer->library, "%s_head_%s", writer->machine->underscore, group);
}

static void write_head_and_tail(struct writer *writer, const char *group, const char *dll_name)
{
    struct implib *library = writer->library;
    const char *name_symbol =
        implib_format(library, "%s%s_iname", writer->machine->underscore, group);
    uint16_t descriptor = add_section(writer, ".idata$2", zeros, 20, TABLE_FLAGS | ALIGN_4);
    uint16_t lookups = add_slot(writer, ".idata$4", zeros, 0);
    uint16_t slots = add_slot(writer, ".idata$5", zeros, 0);
    add_global(writer, head_symbol(writer, group), descriptor, 0);
    relocate(writer, descriptor, 0, lookups, writer->machine->rva);
    relocate(writer, descriptor, 12, add_global(writer, name_symbol, 0, 0), writer->machine->rva);
    relocate(writer, descriptor, 16, slots, writer->machine->rva);
    end_member(writer, implib_format(library, "%s_h.o", group));

    add_slot(writer, ".idata$4", zeros, 1);
    add_slot(writer, ".idata$5", zeros, 1);
    uint16_t name =
        add_section(writer, ".idata$7", dll_name, strlen(dll_name) + 1, TABLE_FLAGS | ALIGN_4);
    add_global(writer, name_symbol, name, 0);
    end_member(writer, implib_format(library, "%s_t.o", group));
}

static const char *group_for(struct writer *writer, const char *dll_name)
{
    const struct table_slot *known = implib_map_find(&writer->dlls, dll_name);
    uint32_t number = known ? known->value : (uint32_t)writer->dlls.count;
    const char *group = group_name(writer, number);
    if (!known) {
        implib_map_add(writer->library, &writer->dlls, dll_name, number);
        write_head_and_tail(writer, group, dll_name);
    }
    return group;
}

static void append_string(struct writer *writer, struct vector *bytes, const char *string)
{
    implib_append(writer->library, bytes, string, strlen(string) + 1, 1);
}

/* call tickprof_count_import; jmp *slot; then the two names, which the runtime reads. */
static void make_thunk(struct writer *writer, const struct implib_entry *entry, struct vector *code)
{
    static const uint8_t instructions[] = {0xe8, 0, 0, 0, 0, 0xff, 0x25, 0, 0, 0, 0};
    const char *shown = entry->symbol + (entry->symbol[0] == writer->machine->underscore[0]);
    if (entry->nameless)
        shown = implib_format(writer->library, "#%u", entry->ordinal);
    implib_append(writer->library, code, instructions, sizeof instructions, 1);
    append_string(writer, code, entry->dll_name);
    append_string(writer, code, shown);
}

static void add_pointer(struct writer *writer, const char *symbol, uint16_t section)
{
    add_global(writer, implib_format(writer->library, IMPLIB_POINTER_PREFIX "%s", symbol), section,
               0);
}

/* A thunk touches no argument, so it serves whichever convention the caller's header declares.
   These names have no function type, which makes gprof prefer the plain one. */
static void add_decorated_names(struct writer *writer, const char *symbol, uint16_t thunk,
                                uint16_t pointer)
{
    for (const char *mark = "_@"; *mark; mark++) {
        for (unsigned bytes = 0; bytes <= MAX_ARGUMENT_BYTES; bytes += 4) {
            const char *name = implib_format(writer->library, "%c%s@%u", *mark, symbol + 1, bytes);
            if (implib_map_find(&writer->symbols, name))
                continue;
            add_global(writer, name, thunk, 0);
            add_pointer(writer, name, pointer);
        }
    }
}

static void add_function(struct writer *writer, const struct implib_entry *entry, uint16_t slot,
                         const struct vector *code)
{
    const struct machine *machine = writer->machine;
    const char *counter =
        implib_format(writer->library, "%stickprof_count_import", machine->underscore);
    uint16_t thunk =
        add_section(writer, IMPLIB_THUNK_SECTION, code->items, code->count, CODE_FLAGS | ALIGN_16);
    uint16_t pointer = add_section(writer, ".rdata", zeros, machine->pointer_bytes,
                                   CONSTANT_FLAGS | machine->pointer_alignment);
    /* On i686, ld drops an import's last code section that has a relocation if any of its names
       goes unused, even though the pointer leads there. This one takes that fate. */
    uint16_t decoy = add_section(writer, ".text", zeros, 4, CODE_FLAGS | LEAVE_OUT | ALIGN_4);
    relocate(writer, decoy, 0, slot, machine->rva);
    add_global(writer, entry->symbol, thunk, OBJECT_FUNCTION_TYPE);
    add_pointer(writer, entry->symbol, pointer);
    if (entry->any_convention)
        add_decorated_names(writer, entry->symbol, thunk, pointer);
    relocate(writer, thunk, CALL_OPERAND_AT, add_global(writer, counter, 0, OBJECT_FUNCTION_TYPE),
             machine->call);
    relocate(writer, thunk, JUMP_OPERAND_AT, slot, machine->jump);
    relocate(writer, pointer, 0, thunk, machine->address);
}

static void add_bare_jump(struct writer *writer, const char *symbol, uint16_t slot)
{
    static const uint8_t jump[] = {0xff, 0x25, 0, 0, 0, 0, 0x90, 0x90};
    uint16_t stub = add_section(writer, ".text", jump, sizeof jump, CODE_FLAGS | ALIGN_4);
    add_global(writer, symbol, stub, OBJECT_FUNCTION_TYPE);
    add_pointer(writer, symbol, slot);
    relocate(writer, stub, 2, slot, writer->machine->jump);
}

static void write_import(struct writer *writer, const struct implib_entry *entry, uint32_t number)
{
    struct implib *library = writer->library;
    const struct machine *machine = writer->machine;
    const char *group = group_for(writer, entry->dll_name);
    struct vector hint = {0};
    struct vector code = {0};
    uint8_t ordinal[8] = {0};
    store_le(ordinal, entry->ordinal, 2);
    ordinal[machine->pointer_bytes - 1] = 0x80;

    uint16_t link = add_section(writer, ".idata$7", zeros, 4, TABLE_FLAGS | ALIGN_4);
    uint16_t lookup = add_slot(writer, ".idata$4", entry->export_name ? zeros : ordinal, 1);
    uint16_t slot = add_slot(writer, ".idata$5", entry->export_name ? zeros : ordinal, 1);
    uint16_t name = 0;
    if (entry->export_name) {
        implib_append(library, &hint, ordinal, 2, 1);
        append_string(writer, &hint, entry->export_name);
        implib_append(library, &hint, zeros, hint.count % 2, 1);
        name = add_section(writer, ".idata$6", hint.items, hint.count, TABLE_FLAGS | ALIGN_2);
        relocate(writer, lookup, 0, name, machine->rva);
        relocate(writer, slot, 0, name, machine->rva);
    }
    if (entry->kind == IMPLIB_FUNCTION) {
        make_thunk(writer, entry, &code);
        add_function(writer, entry, slot, &code);
    } else if (entry->kind == IMPLIB_UNCOUNTED) {
        add_bare_jump(writer, entry->symbol, slot);
    } else {
        add_pointer(writer, entry->symbol, slot);
        if (entry->kind == IMPLIB_CONSTANT)
            add_global(writer, entry->symbol, slot, 0);
        if (name) /* for ld's automatic import of variables */
            add_global(writer, implib_format(library, "__nm_%s", entry->symbol), name, 0);
    }
    relocate(writer, link, 0, add_global(writer, head_symbol(writer, group), 0, 0), machine->rva);
    end_member(writer, implib_format(library, "%s_s%05" PRIu32 ".o", group, number));
    vector_free(&hint);
    vector_free(&code);
}

static void write_copy(struct writer *writer, const struct implib_entry *entry)
{
    const char *const *names = entry->defined.items;
    for (size_t i = 0; i < entry->defined.count; i++)
        archive_add_symbol(&writer->archive, names[i]);
    archive_add_member(&writer->archive, entry->symbol, entry->bytes, entry->size);
}

bool implib_write(struct implib *library, struct vector *archive)
{
    struct writer writer = {.library = library,
                            .machine = library->machine == PE_MACHINE_I386 ? &i686 : &x86_64,
                            .archive = {.library = library}};
    const struct implib_entry *entries = library->entries.items;
    for (size_t i = 0; i < library->entries.count && !library->error; i++) {
        if (entries[i].kind == IMPLIB_OBJECT)
            continue;
        writer.identity = hash_mix(writer.identity, implib_hash(entries[i].symbol));
        writer.identity = hash_mix(writer.identity, implib_hash(entries[i].dll_name));
        implib_map_add(library, &writer.symbols, entries[i].symbol, 0);
    }
    for (size_t i = 0; i < library->entries.count && !library->error; i++) {
        if (entries[i].kind == IMPLIB_OBJECT)
            write_copy(&writer, &entries[i]);
        else
            write_import(&writer, &entries[i], (uint32_t)i);
    }
    archive_finish(&writer.archive, archive);
    table_free(&writer.dlls);
    table_free(&writer.symbols);
    return !library->error;
}
