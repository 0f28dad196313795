/* symbols/dwarf/dwarf_file.c: hands libdwarf the sections that libbfd reads and decompresses. */
#include "symbols/dwarf/dwarf_file.h"

#include "base/bytes.h"
#include "support/arena.h"
#include "symbols/files/libbfd.h"

#include <stdlib.h>
#include <string.h>

/* libdwarf renamed these when it went from dates (Debian 12) to version numbers (Debian 13). */
#ifdef DW_LIBDWARF_VERSION_MAJOR
typedef Dwarf_Obj_Access_Interface_a access_interface;
typedef Dwarf_Obj_Access_Methods_a access_methods;
typedef Dwarf_Obj_Access_Section_a access_section;
typedef Dwarf_Unsigned section_index;
typedef Dwarf_Small byte_order;
#define ACCESS_SECTION(text, bytes) ((access_section){.as_name = (text), .as_size = (bytes)})
#define LOAD_SECTION om_load_section
#define LITTLE_END DW_END_little
#define FINISH(file) dwarf_object_finish((file)->debug)
#else
typedef Dwarf_Obj_Access_Interface access_interface;
typedef Dwarf_Obj_Access_Methods access_methods;
typedef Dwarf_Obj_Access_Section access_section;
typedef Dwarf_Half section_index;
typedef Dwarf_Endianness byte_order;
#define ACCESS_SECTION(text, bytes) ((access_section){.name = (text), .size = (bytes)})
#define LOAD_SECTION load_section
#define LITTLE_END DW_OBJECT_LSB
#define FINISH(file) dwarf_object_finish((file)->debug, &(file)->error)
#endif

static const char *const section_names[SECTION_COUNT] = {
    [SECTION_INFO] = ".debug_info",         [SECTION_ABBREV] = ".debug_abbrev",
    [SECTION_LINE] = ".debug_line",         [SECTION_STR] = ".debug_str",
    [SECTION_LINE_STR] = ".debug_line_str", [SECTION_STR_OFFSETS] = ".debug_str_offsets",
    [SECTION_ADDR] = ".debug_addr",         [SECTION_RANGES] = ".debug_ranges",
    [SECTION_RNGLISTS] = ".debug_rnglists",
};

/* Zeros after a section end a string or a number that damage has left open. */
enum { PADDING_BYTES = 4096, STEPS_PER_BYTE = 16 };

struct open_file {
    struct dwarf_file file; /* first, so that each leads to the other */
    access_interface access;
    struct host_file mapping;
    uint8_t pointer_bytes;
};

/* NOLINTBEGIN(readability-non-const-parameter): libdwarf fixes the types */
static int describe_section(void *self, section_index index, access_section *section, int *error)
{
    (void)error;
    uint64_t size = ((struct dwarf_file *)self)->sections[index].size;
    *section = ACCESS_SECTION(size ? section_names[index] : "", size);
    return DW_DLV_OK;
}

static int load_section(void *self, section_index index, Dwarf_Small **bytes, int *error)
{
    (void)error;
    *bytes = ((struct dwarf_file *)self)->sections[index].bytes;
    return *bytes ? DW_DLV_OK : DW_DLV_NO_ENTRY;
}
/* NOLINTEND(readability-non-const-parameter) */

static byte_order get_byte_order(void *self)
{
    (void)self;
    return LITTLE_END;
}

static Dwarf_Small get_offset_bytes(void *self)
{
    (void)self;
    return sizeof(uint32_t);
}

static Dwarf_Small get_pointer_bytes(void *self)
{
    return ((struct open_file *)self)->pointer_bytes;
}

static Dwarf_Unsigned get_section_count(void *self)
{
    (void)self;
    return SECTION_COUNT;
}

static Dwarf_Unsigned get_file_bytes(void *self)
{
    uint64_t bytes = PADDING_BYTES;
    for (size_t i = 0; i < SECTION_COUNT; i++)
        bytes += ((struct dwarf_file *)self)->sections[i].size;
    return bytes;
}

/* The members after the last are optional, and later releases have more of them. */
static const access_methods methods = {describe_section,  get_byte_order,
                                       get_offset_bytes,  get_pointer_bytes,
#ifdef DW_LIBDWARF_VERSION_MAJOR
                                       get_file_bytes,
#endif
                                       get_section_count, .LOAD_SECTION = load_section};

/* The entries are most of the DWARF, so they are read in place if what follows them can stand in
   for the padding. NULL otherwise. */
static uint8_t *bytes_in_place(struct host_file mapping, const asection *section)
{
    uint64_t end = (uint64_t)section->filepos + section->size;
    if (section->compress_status != COMPRESS_SECTION_NONE || !(section->flags & SEC_HAS_CONTENTS) ||
        section->filepos <= 0 || end > UINT32_MAX || end + PADDING_BYTES > mapping.size)
        return NULL;
    uint8_t *bytes = (uint8_t *)(uintptr_t)mapping.bytes; /* libdwarf only reads them */
    return memchr(bytes + end, 0, PADDING_BYTES) ? bytes + section->filepos : NULL;
}

static void read_section(struct open_file *open, bfd *object, size_t index)
{
    struct dwarf_file *file = &open->file;
    const char *name = section_names[index];
    asection *section = bfd_get_section_by_name(object, name);
    if (!section)
        section = bfd_get_section_by_name(object, arena_format(".z%s", name + 1));
    if (!section || !section->size)
        return;
    bfd_byte *bytes = index == SECTION_INFO ? bytes_in_place(open->mapping, section) : NULL;
    if (bytes) {
        file->sections[index] = (struct dwarf_section){bytes, section->size, false};
        return;
    }
    bytes = section->size <= UINT32_MAX - PADDING_BYTES
                ? calloc((size_t)section->size + PADDING_BYTES, 1)
                : NULL;
    if (bytes && bfd_get_full_section_contents(object, section, &bytes)) {
        file->sections[index] = (struct dwarf_section){bytes, section->size, true};
    } else {
        free(bytes);
        file->is_damaged = true;
    }
}

/* The size of the table of range lists at `table`, or 0 if its header or its index is damaged. */
static uint64_t range_table_bytes(const uint8_t *table, uint64_t room)
{
    enum { FORMAT = 4, ADDRESS_BYTES = 6, INDEX_COUNT = 8, INDEX = 12 };
    uint64_t bytes = load_u32(table) + (uint64_t)sizeof(uint32_t);
    uint64_t index_end = INDEX + load_u32(table + INDEX_COUNT) * (uint64_t)sizeof(uint32_t);
    if (bytes > room || index_end > bytes || load_u16(table + FORMAT) != 5 ||
        (table[ADDRESS_BYTES] != 4 && table[ADDRESS_BYTES] != 8))
        return 0;
    for (uint64_t at = INDEX; at < index_end; at += sizeof(uint32_t))
        if (load_u32(table + at) >= bytes - INDEX)
            return 0;
    return bytes;
}

/* The libdwarf of Debian 12 crashes on a damaged table, so the section ends before the first. */
static void check_range_lists(struct dwarf_file *file)
{
    struct dwarf_section *section = &file->sections[SECTION_RNGLISTS];
    for (uint64_t at = 0, bytes = 0; at < section->size; at += bytes) {
        bytes = range_table_bytes(section->bytes + at, section->size - at);
        if (!bytes) {
            section->size = at;
            file->is_damaged = true;
        }
    }
}

static struct dwarf_file *start_libdwarf(struct open_file *open)
{
    struct dwarf_file *file = &open->file;
    open->access = (access_interface){open, &methods};
    file->steps_left = STEPS_PER_BYTE * get_file_bytes(open);
    if (!dwarf_file_ok(file, dwarf_object_init_b(&open->access, NULL, NULL, DW_GROUPNUMBER_ANY,
                                                 &file->debug, &file->error))) {
        file->debug = NULL;
        file->is_damaged = true;
    }
    return file;
}

struct dwarf_file *dwarf_file_open(const char *path, const struct pe_image *image)
{
    bfd *object = libbfd_open(path, image);
    if (!object)
        return NULL;
    if (!libbfd_has_dwarf(object)) {
        bfd_close(object);
        return NULL;
    }
    struct open_file *open = arena_alloc(sizeof *open);
    struct dwarf_file *file = &open->file;
    host_map(&open->mapping, path); /* if that fails, all is copied */
    for (size_t i = 1; i < SECTION_COUNT; i++)
        read_section(open, object, i);
    check_range_lists(file);
    bfd_close(object);
    open->pointer_bytes = image->machine == PE_MACHINE_I386 ? 4 : 8;
    file->link_base = image->image_base;
    file->image_bytes = image->image_bytes;
    dwarf_set_de_alloc_flag(0); /* tracking each allocation takes a third of the time */
    return start_libdwarf(open);
}

struct dwarf_file *dwarf_file_twin(const struct dwarf_file *file)
{
    struct open_file *open = arena_alloc(sizeof *open);
    *open = *(const struct open_file *)file;
    open->mapping = (struct host_file){0};
    /* Line tables are changed while they are read. */
    for (size_t i = 0; i < SECTION_COUNT; i++)
        open->file.sections[i].is_owned = i == SECTION_LINE;
    struct dwarf_section *lines = &open->file.sections[SECTION_LINE];
    if (lines->bytes) {
        uint8_t *copy = malloc((size_t)lines->size + PADDING_BYTES);
        need_memory(copy != NULL);
        lines->bytes = memcpy(copy, lines->bytes, (size_t)lines->size + PADDING_BYTES);
    }
    return start_libdwarf(open);
}

void dwarf_file_close(struct dwarf_file *file)
{
    if (file->debug)
        FINISH(file);
    for (size_t i = 0; i < SECTION_COUNT; i++)
        if (file->sections[i].is_owned)
            free(file->sections[i].bytes);
    host_unmap(&((struct open_file *)file)->mapping);
}

bool dwarf_file_ok(struct dwarf_file *file, int result)
{
    if (result == DW_DLV_ERROR) {
        file->is_damaged = true;
        if (file->error)
            dwarf_dealloc_error(file->debug, file->error);
        file->error = NULL;
    }
    return result == DW_DLV_OK;
}

bool dwarf_file_spend(struct dwarf_file *file, uint64_t steps)
{
    file->steps_left = excess_u64(file->steps_left, steps);
    file->is_damaged |= !file->steps_left;
    return file->steps_left != 0;
}

bool dwarf_file_rva(const struct dwarf_file *file, uint64_t address, uint32_t *rva)
{
    *rva = (uint32_t)(address - file->link_base);
    return address > file->link_base && address - file->link_base <= file->image_bytes;
}

bool dwarf_file_next_unit(struct dwarf_file *file)
{
    Dwarf_Unsigned next = 0;
    bool has_unit =
        dwarf_file_ok(file, dwarf_next_cu_header_d(file->debug, true, NULL, NULL, NULL, NULL, NULL,
                                                   NULL, NULL, NULL, &next, NULL, &file->error));
    file->next_unit_offset = has_unit ? next : 0;
    return has_unit && dwarf_file_spend(file, 1);
}

Dwarf_Die entry_at(struct dwarf_file *file, uint64_t offset)
{
    Dwarf_Die entry = NULL;
    if (dwarf_file_ok(file, dwarf_offdie_b(file->debug, offset, true, &entry, &file->error)))
        return entry;
    file->is_damaged = true;
    return NULL;
}

Dwarf_Die entry_child(struct dwarf_file *file, Dwarf_Die parent)
{
    Dwarf_Die child = NULL;
    return dwarf_file_ok(file, dwarf_child(parent, &child, &file->error)) ? child : NULL;
}

Dwarf_Die entry_next(struct dwarf_file *file, Dwarf_Die entry)
{
    Dwarf_Die next = NULL;
    if (!dwarf_file_spend(file, 1) ||
        !dwarf_file_ok(file, dwarf_siblingof_b(file->debug, entry, true, &next, &file->error)))
        next = NULL;
    if (next && entry_offset(file, next) <= entry_offset(file, entry)) {
        file->is_damaged = true;
        dwarf_dealloc_die(next);
        next = NULL;
    }
    dwarf_dealloc_die(entry);
    return next;
}

uint64_t entry_offset(struct dwarf_file *file, Dwarf_Die entry)
{
    Dwarf_Off offset = 0;
    return dwarf_file_ok(file, dwarf_dieoffset(entry, &offset, &file->error)) ? offset : 0;
}

uint16_t entry_tag(struct dwarf_file *file, Dwarf_Die entry)
{
    Dwarf_Half tag = 0;
    return dwarf_file_ok(file, dwarf_tag(entry, &tag, &file->error)) ? tag : 0;
}

static uint64_t read_attribute(struct dwarf_file *file, Dwarf_Die entry, uint16_t name,
                               int (*read)(Dwarf_Attribute, Dwarf_Unsigned *, Dwarf_Error *))
{
    Dwarf_Attribute attribute = NULL;
    Dwarf_Unsigned value = 0;
    if (!dwarf_file_ok(file, dwarf_attr(entry, name, &attribute, &file->error)))
        return 0;
    bool has_value = dwarf_file_ok(file, read(attribute, &value, &file->error));
    dwarf_dealloc_attribute(attribute);
    return has_value ? value : 0;
}

/* A constant that all entries of one shape share counts as signed. */
static int read_number(Dwarf_Attribute attribute, Dwarf_Unsigned *value, Dwarf_Error *error)
{
    Dwarf_Half form = 0;
    int result = dwarf_whatform(attribute, &form, error);
    if (result != DW_DLV_OK)
        return result;
    return form == DW_FORM_implicit_const || form == DW_FORM_sdata
               ? dwarf_formsdata(attribute, (Dwarf_Signed *)value, error)
               : dwarf_formudata(attribute, value, error);
}

uint64_t entry_number(struct dwarf_file *file, Dwarf_Die entry, uint16_t name)
{
    return read_attribute(file, entry, name, read_number);
}

uint64_t entry_reference(struct dwarf_file *file, Dwarf_Die entry, uint16_t name)
{
    return read_attribute(file, entry, name, dwarf_global_formref);
}

const char *entry_text(struct dwarf_file *file, Dwarf_Die entry, uint16_t name)
{
    char *text = NULL;
    return dwarf_file_ok(file, dwarf_die_text(entry, name, &text, &file->error)) ? text : NULL;
}

bool entry_has(struct dwarf_file *file, Dwarf_Die entry, uint16_t name)
{
    Dwarf_Bool has = false;
    return dwarf_file_ok(file, dwarf_hasattr(entry, name, &has, &file->error)) && has;
}

static bool is_any(const void *item, const void *key)
{
    (void)item;
    (void)key;
    return true;
}

/* No two offsets in a section have the same hash, so the table needs no items. */
uint32_t *entry_value(struct table *table, uint64_t offset)
{
    uint32_t hash = (uint32_t)min_u64(offset, UINT32_MAX) * UINT32_C(0x9e3779b1);
    hash ^= hash >> 16;
    if (!table_find(table, hash, is_any, NULL))
        need_memory(table_add(table, hash, table, 0));
    return &table_find(table, hash, is_any, NULL)->value;
}
