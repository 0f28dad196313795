/* symbols/dwarf_lines.c: keeps libdwarf's rows in a compact form, and puts paths together. */
#include "symbols/dwarf_lines.h"

#include "support/arena.h"
#include "symbols/dwarf_spans.h"

enum { MAX_FILES = 65536 };

struct line_file {
    const char *folder, *name;
    const char *path; /* NULL until needed */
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
        if (i < first ||
            !dwarf_file_ok(file, dwarf_srclines_files_data_b(context, i, &entry->name, &folder,
                                                             NULL, NULL, NULL, &file->error)))
            continue;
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

void dwarf_lines_read(struct dwarf_lines *lines, struct dwarf_file *file, Dwarf_Die unit)
{
    Dwarf_Unsigned version = 0;
    Dwarf_Small tables = 0;
    Dwarf_Line_Context context = NULL;
    if (!entry_has(file, unit, DW_AT_stmt_list))
        return;
    if (!dwarf_file_ok(file, dwarf_srclines_b(unit, &version, &tables, &context, &file->error))) {
        file->is_damaged = true;
        return;
    }
    lines->build_folder = entry_text(file, unit, DW_AT_comp_dir);
    read_files(lines, file, context);
    read_rows(lines, file, context);
    spans_sort(&lines->spans);
    dwarf_srclines_dealloc_b(context);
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

/* Of several rows for one address the last holds, as the others cover no code. */
struct source_frame dwarf_lines_find(struct dwarf_lines *lines, uint32_t rva)
{
    uint32_t owner = spans_find(&lines->spans, rva).first;
    if (!owner)
        return (struct source_frame){0};
    struct sequence left = ((const struct sequence *)lines->sequences.items)[owner - 1];
    const struct row *rows = lines->rows.items;
    while (left.end_row - left.first_row > 1) {
        size_t middle = left.first_row + (left.end_row - left.first_row) / 2;
        if (rows[middle].rva <= rva)
            left.first_row = middle;
        else
            left.end_row = middle;
    }
    return dwarf_lines_place(lines, rows[left.first_row].file, rows[left.first_row].line);
}
