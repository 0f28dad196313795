/* report/analysis/annotation.c: joins the costs of a function's lines to their text. */
#include "report/analysis/annotation.h"

#include "report/analysis/source_lines.h"
#include "support/arena.h"
#include "symbols/files/moved_files.h"

enum { CONTEXT_LINES = 3 };

struct annotator annotator_open(struct profile *profile)
{
    const struct groups *lines = groups_by(profile, BY_LINE);
    struct annotator annotator = {.profile = profile,
                                  .first_lines =
                                      arena_alloc(profile->functions.count * sizeof(uint32_t)),
                                  .next_lines = arena_alloc(lines->rows.count * sizeof(uint32_t))};
    for (uint32_t i = (uint32_t)lines->rows.count - 1; i; i--) {
        annotator.next_lines[i] = annotator.first_lines[row_at(lines, i)->number];
        annotator.first_lines[row_at(lines, i)->number] = i;
    }
    return annotator;
}

void annotated_cost_add(struct annotated_cost *sum, const struct row *row)
{
    FOR_EACH_MEASURE (measure) {
        sum->self[measure] =
            measure_combine(measure, sum->self[measure], row_amount(row, PART_SELF, measure));
        sum->total[measure] =
            measure_combine(measure, sum->total[measure], row_amount(row, PART_TOTAL, measure));
    }
    sum->calls += row->calls;
}

bool annotated_cost_is_zero(const struct annotated_cost *cost)
{
    FOR_EACH_MEASURE (measure)
        if (cost->total[measure])
            return false;
    return !cost->calls;
}

void annotator_close(struct annotator *annotator)
{
    FOR_EACH (struct source_lines, text, &annotator->texts)
        vector_free(&text->lines);
    vector_free(&annotator->texts);
    table_free(&annotator->text_index);
}

static struct source_text source_of(struct annotator *annotator, uint32_t function,
                                    const char *file)
{
    struct profile *profile = annotator->profile;
    uint32_t module = PROFILE_AT(profile, function, function)->module;
    return listings_source(&profile->listings, PROFILE_AT(profile, module, module)->record, file);
}

static struct source_lines text_of(struct annotator *annotator, uint32_t function, const char *file)
{
    struct source_lines *text =
        PAIR_ITEM(&annotator->text_index, (uintptr_t)file, 0, &annotator->texts,
                  struct source_lines, .encoding_error = NULL);
    struct source_text source = source_of(annotator, function, file);
    if (!text->lines.count && !text->encoding_error && source.bytes)
        *text = source_lines_of(source.bytes, source.size, annotator->profile->listings.code_page);
    return *text;
}

static const char *line_in(struct vector text, uint64_t number)
{
    return number && number <= text.count ? ((const char *const *)text.items)[number - 1] : NULL;
}

const char *annotator_text(struct annotator *annotator, uint32_t function, const char *file,
                           uint32_t line)
{
    return file ? line_in(text_of(annotator, function, file).lines, line) : NULL;
}

bool annotator_has_file(struct annotator *annotator, uint32_t function, const char *file)
{
    return file && source_of(annotator, function, file).size;
}

/* In most code, a brace in the first column ends a function. */
static bool ends_function(struct vector text, uint64_t number)
{
    return line_in(text, number) && *line_in(text, number) == '}';
}

static bool number_before(const void *a, const void *b)
{
    return ((const struct annotated_line *)a)->number < ((const struct annotated_line *)b)->number;
}

static void add_plain_lines(struct vector *lines, struct vector text, uint64_t first, uint64_t end)
{
    for (uint64_t number = first; number < end && number <= text.count; number++)
        *APPEND(lines, struct annotated_line) =
            (struct annotated_line){.number = (uint32_t)number, .text = line_in(text, number)};
}

/* Gives text to the lines that the file has, and adds those between and around them. */
static void fill_in(struct annotator *annotator, uint32_t function, struct annotated_file *file)
{
    struct source_text source = source_of(annotator, function, file->file);
    struct source_lines decoded = text_of(annotator, function, file->file);
    struct vector text = decoded.lines;
    struct vector known = file->lines;
    need_memory(vector_sort(&known, sizeof(struct annotated_line), number_before));
    *file = (struct annotated_file){.file = file->file,
                                    .found_path = source.found_path,
                                    .encoding_error = decoded.encoding_error,
                                    .is_missing = !source.bytes && !source.is_changed,
                                    .is_changed = source.is_changed,
                                    .is_newer = source.is_newer};
    uint64_t next = ((const struct annotated_line *)known.items)->number;
    for (int i = 0; i < CONTEXT_LINES && next > 1 && !ends_function(text, next - 1); i++)
        next--;
    FOR_EACH (struct annotated_line, line, &known) {
        line->text = line_in(text, line->number);
        file->is_too_short |= source.bytes && !decoded.encoding_error && !line->text;
        if (line->number < next || (!line->text && annotated_cost_is_zero(&line->cost)))
            continue;
        add_plain_lines(&file->lines, text, next, line->number);
        *APPEND(&file->lines, struct annotated_line) = *line;
        next = line->number + UINT64_C(1);
    }
    for (int i = 0; i < CONTEXT_LINES && !ends_function(text, next - 1); i++, next++)
        add_plain_lines(&file->lines, text, next, next + 1);
    vector_free(&known);
}

static void add_line(struct annotation *annotation, struct table *files, const char *path,
                     struct annotated_line line)
{
    struct annotated_file *file = PAIR_ITEM(files, (uintptr_t)path, 0, &annotation->files,
                                            struct annotated_file, .file = path);
    *APPEND(&file->lines, struct annotated_line) = line;
}

struct annotation annotation_of(struct annotator *annotator, uint32_t function)
{
    const struct profile_function *start = PROFILE_AT(annotator->profile, function, function);
    struct annotation annotation = {.function = function};
    struct table files = {0};
    bool has_start = start->file && start->line;
    if (has_start)
        PAIR_ITEM(&files, (uintptr_t)start->file, 0, &annotation.files, struct annotated_file,
                  .file = start->file);
    for (uint32_t at = annotator->first_lines[function]; at; at = annotator->next_lines[at]) {
        const struct row *row = row_at(groups_by(annotator->profile, BY_LINE), at);
        struct annotated_line line = {.number = row->line};
        annotated_cost_add(row->file && row->line ? &line.cost : &annotation.lineless, row);
        if (!annotated_cost_is_zero(&line.cost))
            add_line(&annotation, &files, row->file, line);
    }
    /* Last, so that it gives way to the same line with a cost. */
    if (has_start)
        add_line(&annotation, &files, start->file, (struct annotated_line){.number = start->line});
    table_free(&files);
    FOR_EACH (struct annotated_file, file, &annotation.files)
        fill_in(annotator, function, file);
    return annotation;
}

const struct row *annotation_calling_line(const struct profile *profile, uint32_t function,
                                          enum measure measure)
{
    const struct groups *lines = groups_by(profile, BY_LINE);
    uint64_t *amounts = arena_alloc(lines->rows.count * sizeof *amounts);
    uint32_t most = 0;
    FOR_EACH (const struct profile_tally, tally, &profile->tallies) {
        bool is_outside = false;
        for (uint32_t at = tally->level; at; at = place_at(lines, at)->parent) {
            uint32_t number = place_at(lines, at)->row;
            const struct row *row = row_at(lines, number);
            if (is_outside && row->file && !source_is_no_file(row->file) &&
                PROFILE_AT(profile, function, row->number)->is_own) {
                amounts[number] += tally_amount_in_any_module(profile, tally, measure);
                most = amounts[number] > amounts[most] ? number : most;
                break;
            }
            is_outside |= row->number == function;
        }
    }
    return most ? row_at(lines, most) : NULL;
}

void annotation_free(struct annotation *annotation)
{
    FOR_EACH (struct annotated_file, file, &annotation->files)
        vector_free(&file->lines);
    vector_free(&annotation->files);
    vector_free(&annotation->instructions);
}
