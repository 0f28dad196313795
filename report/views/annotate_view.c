/* report/views/annotate_view.c: source lines and instructions, each after its costs. */
#include "report/views/annotate_view.h"

#include "base/bytes.h"
#include "report/model/short_name.h"
#include "report/views/heading.h"
#include "support/arena.h"
#include "support/escape.h"
#include "symbols/files/moved_files.h"

#include <inttypes.h>
#include <string.h>

enum {
    TAB_COLUMNS = 4,
    MIN_TEXT_COLUMNS = 40,
    MAX_TEXT_COLUMNS = 1000,
    MAX_UNCUT_ROWS = 40,
    CONTEXT_ROWS = 3,
    HOT_PARTS = 100 /* a hot row has at least one of so many parts of its function's total */
};

struct printer {
    FILE *out;
    const struct profile *profile;
    struct annotate_view view;
    const struct row *function;
    int amount_columns;
    int calls_columns; /* 0 where no calls were counted */
    int left_columns;  /* of the row so far */
};

static const char *name_of(const struct printer *printer, const char *name)
{
    return printer->view.has_full_names ? name : short_name_of(name);
}

static void print_note(const struct printer *printer, const char *note)
{
    escape_terminal(printer->out, note);
    fputc('\n', printer->out);
}

/* Ends a row. Expands tabs, and cuts off what does not fit. */
static void print_text(const struct printer *printer, const char *text)
{
    size_t room = MAX_TEXT_COLUMNS;
    if (printer->view.terminal_columns)
        room = (size_t)max_u64(
            excess_u64(printer->view.terminal_columns, (uint64_t)printer->left_columns + 1),
            MIN_TEXT_COLUMNS);
    size_t column = 0;
    for (size_t count = 0; *text && column < room && count < MAX_TEXT_COLUMNS; count++) {
        uint32_t code;
        if (*text == '\t') {
            column +=
                (size_t)fprintf(printer->out, "%*s", (int)(TAB_COLUMNS - column % TAB_COLUMNS), "");
            text++;
            continue;
        }
        column +=
            escape_printable_bytes(text, &code) ? host_character_columns(code) : sizeof "\\xff" - 1;
        text += escape_character(printer->out, text);
    }
    fputs(*text ? ELLIPSIS "\n" : "\n", printer->out);
}

static const char *share_of(const struct printer *printer, const uint64_t *amounts)
{
    enum measure measure = printer->view.measure;
    return amounts[measure]
               ? arena_format(
                     "%7.1f %*s", percent_of(amounts[measure], printer->profile->whole[measure]),
                     printer->amount_columns, amount_text(measures[measure].unit, amounts[measure]))
               : "";
}

static void print_cells(struct printer *printer, const char *self, const char *total,
                        const char *calls, const char *place, const char *text)
{
    int columns = printer->amount_columns + (int)sizeof "total %";
    printer->left_columns = fprintf(printer->out, "%*s %*s%*s %9s%s", columns, self, columns, total,
                                    printer->calls_columns, calls, place, *text ? "  " : "");
    print_text(printer, text);
}

static void print_row(struct printer *printer, struct annotated_cost cost, const char *place,
                      const char *text)
{
    print_cells(printer, share_of(printer, cost.self), share_of(printer, cost.total),
                cost.calls ? arena_format("%" PRIu64, cost.calls) : "", place, text ? text : "");
}

static void print_titles(struct printer *printer, const char *place)
{
    const char *unit = measures[printer->view.measure].unit == UNIT_NS ? "s" : "bytes";
    print_cells(
        printer,
        arena_format(" self %% %*s", printer->amount_columns, arena_format("self %s", unit)),
        arena_format("total %% %*s", printer->amount_columns, arena_format("total %s", unit)),
        printer->calls_columns ? "calls" : "", place, "");
}

static void print_gap(struct printer *printer)
{
    print_cells(printer, "", "", "", "...", "");
}

/* Which rows to show, from their amounts; and which has the most, or SIZE_MAX. */
static const bool *choose_rows(const struct printer *printer, const uint64_t *amounts, size_t count,
                               size_t *hottest)
{
    bool *is_shown = arena_alloc(count + 1);
    uint64_t most = 0;
    *hottest = SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        *hottest = amounts[i] > most ? i : *hottest;
        most = max_u64(most, amounts[i]);
    }
    uint64_t least_hot =
        min_u64(most, row_amount(printer->function, PART_TOTAL, printer->view.measure) / HOT_PARTS);
    for (size_t i = 0; i < count; i++) {
        is_shown[i] |= printer->view.is_whole || count <= MAX_UNCUT_ROWS;
        for (size_t j = (size_t)excess_u64(i, CONTEXT_ROWS);
             amounts[i] && amounts[i] >= least_hot && j <= i + CONTEXT_ROWS && j < count; j++)
            is_shown[j] = true;
    }
    return is_shown;
}

static void print_file_notes(const struct printer *printer, const struct annotated_file *file)
{
    print_note(printer, file->found_path ? arena_format("%s, taken by its name for %s",
                                                        file->found_path, file->file)
                                         : file->file);
    if (file->is_missing && source_is_no_file(file->file))
        print_note(
            printer,
            "Note: this code was made from a string or is built in, so no file holds its text");
    else if (file->is_missing)
        print_note(printer, "Note: this file cannot be read here; pass --symbols DIR with the "
                            "folder of the sources");
    if (file->is_changed)
        print_note(printer, "Warning: this file has changed since the build, so its text is left "
                            "out; build and profile again, or pass --symbols DIR with the sources "
                            "of that build");
    if (file->encoding_error)
        print_note(printer, arena_format("Warning: %s", file->encoding_error));
    if (file->is_too_short)
        print_note(printer, "Warning: this file is too short to be the one that was compiled; pass "
                            "--symbols DIR with the sources of that build");
    else if (file->is_newer)
        print_note(printer, "Warning: this file is newer than the build, so its lines may have "
                            "moved");
}

static void print_file(struct printer *printer, const struct annotated_file *file)
{
    const struct annotated_line *lines = file->lines.items;
    size_t count = file->lines.count;
    uint64_t *amounts = arena_alloc((count + 1) * sizeof *amounts);
    for (size_t i = 0; i < count; i++)
        amounts[i] = lines[i].cost.total[printer->view.measure];
    size_t hottest;
    const bool *is_shown = choose_rows(printer, amounts, count, &hottest);
    print_file_notes(printer, file);
    if (count)
        print_titles(printer, "line");
    for (size_t i = 0; i < count; i++) {
        if (is_shown[i])
            print_row(printer, lines[i].cost,
                      arena_format("%s%" PRIu32, i == hottest ? "> " : "", lines[i].number),
                      lines[i].text);
        else if (!i || is_shown[i - 1])
            print_gap(printer);
    }
}

static void print_source_of(struct printer *printer, const struct annotated_instruction *item)
{
    const char *source = item->source ? item->source + strspn(item->source, " \t") : "";
    print_cells(printer, "", "", "", "",
                item->file ? arena_format("%s:%" PRIu32 "%s%s", text_file_name(item->file),
                                          item->line, *source ? "  " : "", source)
                           : "(no line)");
}

static void print_instruction(struct printer *printer, const struct annotated_instruction *item,
                              bool is_hottest, const char *inlined)
{
    struct text text = {0};
    text_add_all(&text, item->is_jumped_to ? "  * " : "    ", item->text, NULL);
    if (item->target)
        text_add_all(&text, " <", name_of(printer, item->target),
                     item->target_offset ? arena_format("+0x%" PRIx32, item->target_offset) : "",
                     ">", NULL);
    if (inlined)
        text_add_all(&text, "  ; in ", name_of(printer, inlined), NULL);
    print_row(printer, item->cost, arena_format("%s%" PRIx32, is_hottest ? "> " : "", item->rva),
              arena_take(&text));
}

static void print_code(struct printer *printer, const struct annotation *annotation)
{
    const struct annotated_instruction *items = annotation->instructions.items;
    size_t count = annotation->instructions.count;
    uint64_t *amounts = arena_alloc((count + 1) * sizeof *amounts);
    for (size_t i = 0; i < count; i++)
        amounts[i] = items[i].cost.total[printer->view.measure];
    size_t hottest;
    const bool *is_shown = choose_rows(printer, amounts, count, &hottest);
    if (annotation->lacks_code)
        print_note(printer, "Note: machine code is missing; pass --symbols DIR with the build that "
                            "was profiled");
    else if (!count)
        print_note(printer, "Note: no sample was in its code, so that is not shown");
    if (count && annotation->files.count)
        fputc('\n', printer->out);
    if (count)
        print_titles(printer, "offset");
    const struct annotated_instruction *last = NULL;
    for (size_t i = 0; i < count; i++) {
        const struct annotated_instruction *item = &items[i];
        if (!is_shown[i])
            continue;
        bool follows = last && last->rva + last->bytes == item->rva;
        if (i && !follows)
            print_gap(printer);
        bool is_new_line =
            follows ? item->line != last->line || item->file != last->file : item->file != NULL;
        if (is_new_line)
            print_source_of(printer, item);
        bool is_new_inlined = !follows || is_new_line || !last->inlined ||
                              (item->inlined && strcmp(item->inlined, last->inlined) != 0);
        print_instruction(printer, item, i == hottest, is_new_inlined ? item->inlined : NULL);
        last = item;
    }
    if (count && !is_shown[count - 1])
        print_gap(printer);
}

static const char *title_of(const struct printer *printer, uint32_t number)
{
    const struct row *row = printer->function;
    const struct profile_function *function = PROFILE_AT(printer->profile, function, number);
    bool is_named = function->symbol || function->is_named_code;
    enum measure measure = printer->view.measure;
    uint64_t whole = printer->profile->whole[measure];
    return arena_format(
        "%s%s%s: self %.1f%%, total %.1f%%%s", name_of(printer, row->name), is_named ? " in " : "",
        is_named ? module_name_of(printer->profile, number) : "",
        percent_of(row_amount(row, PART_SELF, measure), whole),
        percent_of(row_amount(row, PART_TOTAL, measure), whole),
        row->calls ? arena_format(", %s", count_text(row->calls, "counted call")) : "");
}

static void print_calling_line(const struct printer *printer, uint32_t function)
{
    const struct row *line =
        annotation_calling_line(printer->profile, function, printer->view.measure);
    if (line)
        print_note(printer,
                   arena_format("Note: of your lines, it runs most under %s:%" PRIu32 ", in %s",
                                line->file, line->line, name_of(printer, line->name)));
}

static void print_annotation(struct printer *printer, const struct annotation *annotation)
{
    const struct profile_function *function =
        PROFILE_AT(printer->profile, function, annotation->function);
    uint32_t module = function->module;
    const char *advice = PROFILE_AT(printer->profile, module, module)->status.advice;
    printer->function = function_row(printer->profile, annotation->function);
    uint64_t calls = annotation->lineless.calls;
    FOR_EACH (const struct annotated_file, file, &annotation->files)
        FOR_EACH (const struct annotated_line, line, &file->lines)
            calls = max_u64(calls, line->cost.calls);
    printer->calls_columns =
        calls ? 2 + (int)max_u64(strlen(arena_format("%" PRIu64, calls)), strlen("calls")) : 0;
    fputc('\n', printer->out);
    print_note(printer, title_of(printer, annotation->function));
    FOR_EACH (const struct annotated_file, file, &annotation->files)
        print_file(printer, file);
    if (annotation->files.count && !annotated_cost_is_zero(&annotation->lineless))
        print_row(printer, annotation->lineless, "", "(no line)");
    if (function->is_named_code && printer->view.has_code)
        print_note(
            printer,
            "Note: it is generated or interpreted code, whose instructions are not recorded");
    else if (function->is_named_code && !annotation->files.count)
        print_note(printer, "Note: its runtime gave no source lines for it");
    else if (printer->view.has_code)
        print_code(printer, annotation);
    else if (!annotation->files.count && module)
        print_note(printer, arena_format("Note: it has no source lines%s%s; --asm shows its "
                                         "instructions",
                                         advice ? ": " : "", advice ? advice : ""));
    if (function->is_named_code && (!function->file || source_is_no_file(function->file)))
        print_calling_line(printer, annotation->function);
}

void annotate_text(FILE *out, const struct profile *profile, const struct vector *annotations,
                   struct annotate_view view)
{
    enum unit unit = measures[view.measure].unit;
    size_t widest = strlen(amount_text(unit, profile->whole[view.measure]));
    struct printer printer = {
        .out = out,
        .profile = profile,
        .view = view,
        .amount_columns =
            (int)max_u64(widest, unit == UNIT_NS ? sizeof "total s" : sizeof "total bytes")};
    fputs(heading_of(profile, view.measure), out);
    if (!annotations->count)
        fprintf(out, "\n%s in any function, so there is nothing to annotate.\n",
                topic_of(view.measure)->when_empty);
    FOR_EACH (const struct annotation, annotation, annotations)
        print_annotation(&printer, annotation);
}
