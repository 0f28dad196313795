/* symbols/dwarf/dwarf_lines.c: keeps libdwarf's rows in a compact form, and puts paths together. */
#include "symbols/dwarf/dwarf_lines.h"

#include "base/bytes.h"
#include "base/search.h"
#include "support/arena.h"
#include "symbols/dwarf/dwarf_spans.h"

#include <string.h>

enum { MAX_FILES = 65536 };

static const Dwarf_Form_Data16 no_checksum;

struct line_file {
    const char *folder, *name;
    const char *path;      /* NULL until needed */
    Dwarf_Form_Data16 md5; /* or zeros */
};

struct row {
    uint32_t rva, file, line;
};

struct sequence {
    size_t first_row, end_row;
};

/* libdwarf would join paths by the rules of the system that it runs on. */
static void read_files(struct dwarf_lines *lines, struct dwarf_file *file,
                       Dwarf_Line_Context context)
{
    Dwarf_Signed first = 0;
    Dwarf_Signed count = 0;
    Dwarf_Signed end = 0;
    if (!dwarf_file_ok(file,
                       dwarf_srclines_files_indexes(context, &first, &count, &end, &file->error)))
        return;
    for (Dwarf_Signed i = 0; i < end && i < MAX_FILES; i++) {
        struct line_file *entry = APPEND(&lines->files, struct line_file);
        Dwarf_Unsigned folder = 0;
        Dwarf_Form_Data16 *md5 = NULL;
        if (i < first ||
            !dwarf_file_ok(file, dwarf_srclines_files_data_b(context, i, &entry->name, &folder,
                                                             NULL, NULL, &md5, &file->error)))
            continue;
        if (md5)
            entry->md5 = *md5;
        lines->has_checksums |= md5 && memcmp(md5, &no_checksum, sizeof *md5) != 0;
        /* Before DWARF 5 both lists start at 1, and folder 0 is that of the build. */
        if ((folder || !first) &&
            !dwarf_file_ok(file, dwarf_srclines_include_dir_data(context, (Dwarf_Signed)folder,
                                                                 &entry->folder, &file->error)))
            entry->name = NULL;
        if (!folder && entry->folder && lines->build_folder && !path_is_absolute(entry->folder))
            entry->folder = NULL; /* it repeats the build's */
    }
}

static void read_rows(struct dwarf_lines *lines, struct dwarf_file *file,
                      Dwarf_Line_Context context)
{
    Dwarf_Line *rows = NULL;
    Dwarf_Signed count = 0;
    Dwarf_Error *error = &file->error;
    if (!dwarf_file_ok(file, dwarf_srclines_from_linecontext(context, &rows, &count, error)) ||
        !dwarf_file_spend(file, (uint64_t)count))
        return;
    size_t first_row = 0;
    uint64_t begin = 0;
    for (Dwarf_Signed i = 0; i < count; i++) {
        Dwarf_Addr address = 0;
        Dwarf_Unsigned number = 0;
        Dwarf_Unsigned line = 0;
        Dwarf_Bool is_end = false;
        if (!dwarf_file_ok(file, dwarf_lineaddr(rows[i], &address, error)) ||
            !dwarf_file_ok(file, dwarf_line_srcfileno(rows[i], &number, error)) ||
            !dwarf_file_ok(file, dwarf_lineno(rows[i], &line, error)) ||
            !dwarf_file_ok(file, dwarf_lineendsequence(rows[i], &is_end, error)))
            return;
        if (lines->rows.count == first_row)
            begin = address;
        if (is_end) {
            *APPEND(&lines->sequences, struct sequence) =
                (struct sequence){first_row, lines->rows.count};
            spans_add(&lines->spans, file, begin, address, (uint32_t)lines->sequences.count);
            first_row = lines->rows.count;
        } else {
            *APPEND(&lines->rows, struct row) = (struct row){(uint32_t)(address - file->link_base),
                                                             (uint32_t)number, (uint32_t)line};
        }
    }
}

enum parts { FILES = 1, ROWS = 2 };

static void read_parts(struct dwarf_lines *lines, struct dwarf_file *file, Dwarf_Die unit,
                       enum parts parts)
{
    Dwarf_Unsigned version = 0;
    Dwarf_Small tables = 0;
    Dwarf_Line_Context context = NULL;
    if (!dwarf_file_ok(file, dwarf_srclines_b(unit, &version, &tables, &context, &file->error))) {
        file->is_damaged = true;
        return;
    }
    if (parts & FILES)
        read_files(lines, file, context);
    if (parts & ROWS)
        read_rows(lines, file, context);
    dwarf_srclines_dealloc_b(context);
}

/* The start of a line table in DWARF 5. Version 4 lacks `sizes`. */
struct __attribute__((packed)) header {
    uint32_t table_bytes;
    uint16_t version;
    uint8_t sizes[2];
    uint32_t header_bytes; /* from the next field to the first instruction */
    uint8_t parameters[5];
    uint8_t opcode_base; /* an operand count for each opcode from 1 up to this follows */
};

/* The libdwarf of Debian 12 starts each sequence of DWARF 5 in file 0, where the standard says 1.
   So it is shown the header alone, for the files, and then the instructions under a header of
   version 4, in which they mean the same. Returns false for a table of any other form. */
static bool read_version_5(struct dwarf_lines *lines, struct dwarf_file *file, Dwarf_Die unit)
{
    enum { LIST_ENDS = 3 };
    const size_t fixed = offsetof(struct header, parameters);
    uint64_t offset = entry_reference(file, unit, DW_AT_stmt_list);
    uint64_t room = excess_u64(file->sections[SECTION_LINE].size, offset);
    if (room < sizeof(struct header))
        return false;
    uint8_t *bytes = file->sections[SECTION_LINE].bytes + offset;
    struct header *header = (struct header *)bytes;
    size_t whole = fixed + header->header_bytes;
    size_t lists = sizeof *header + header->opcode_base - 1 - sizeof header->sizes;
    if (header->version != 5 || header->table_bytes == UINT32_MAX ||
        header->header_bytes > room - fixed || lists + LIST_ENDS >= whole)
        return false;
    struct vector saved = {0};
    memcpy(must_extend(&saved, whole, 1), bytes, whole);

    header->table_bytes = (uint32_t)(whole - sizeof header->table_bytes);
    read_parts(lines, file, unit, FILES);
    memcpy(bytes, saved.items, whole);

    header->version = 4;
    header->header_bytes += sizeof header->sizes;
    memmove(bytes + offsetof(struct header, sizes), bytes + offsetof(struct header, header_bytes),
            lists - offsetof(struct header, sizes));
    memset(bytes + lists, 'x', whole - lists); /* one folder, whose name fills the room */
    memset(bytes + whole - LIST_ENDS, 0, LIST_ENDS);
    read_parts(lines, file, unit, ROWS);
    memcpy(bytes, saved.items, whole);
    vector_free(&saved);
    return true;
}

void dwarf_lines_read(struct dwarf_lines *lines, struct dwarf_file *file, Dwarf_Die unit)
{
    if (!entry_has(file, unit, DW_AT_stmt_list))
        return;
    lines->build_folder = entry_text(file, unit, DW_AT_comp_dir);
    if (!read_version_5(lines, file, unit))
        read_parts(lines, file, unit, FILES | ROWS);
    spans_sort(&lines->spans);
}

void dwarf_lines_free(struct dwarf_lines *lines)
{
    vector_free(&lines->files);
    vector_free(&lines->rows);
    vector_free(&lines->sequences);
    vector_free(&lines->spans);
}

struct source_frame dwarf_lines_place(struct dwarf_lines *lines, uint32_t file, uint32_t line)
{
    struct line_file *entry =
        file < lines->files.count ? (struct line_file *)lines->files.items + file : NULL;
    if (!entry || !entry->name)
        return (struct source_frame){0};
    if (!entry->path)
        entry->path =
            intern_path(path_join(lines->build_folder, path_join(entry->folder, entry->name)));
    return (struct source_frame){.file = entry->path, .line = entry->path ? line : 0};
}

void dwarf_lines_add_checksum(const struct dwarf_lines *lines, const char *path,
                              struct vector *checks)
{
    if (!lines->has_checksums)
        return;
    FOR_EACH (const struct line_file, entry, &lines->files) {
        if (entry->path != path || memcmp(&entry->md5, &no_checksum, sizeof no_checksum) == 0)
            continue;
        struct source_check *check = APPEND(checks, struct source_check);
        *check = (struct source_check){.kind = PACKED_MD5, .file = path};
        memcpy(check->digest, &entry->md5, PACKED_MD5_BYTES);
    }
}

/* Of several rows for one address the last holds, as the others cover no code. */
struct source_frame dwarf_lines_find(struct dwarf_lines *lines, uint32_t rva)
{
    uint32_t owner = spans_find(&lines->spans, rva).first;
    if (!owner)
        return (struct source_frame){0};
    struct sequence sequence = ((const struct sequence *)lines->sequences.items)[owner - 1];
    const struct row *row = (const struct row *)lines->rows.items + sequence.first_row;
    row += COUNT_WHILE(i, sequence.end_row - sequence.first_row - 1, row[i + 1].rva <= rva);
    return dwarf_lines_place(lines, row->file, row->line);
}
