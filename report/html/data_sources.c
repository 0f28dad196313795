/* report/html/data_sources.c: the source text of the costliest functions, for the page. */
#include "report/analysis/annotation.h"
#include "report/html/data.h"
#include "support/arena.h"
#include "support/message.h"

#include <math.h>

enum { MAX_FUNCTIONS = 1000, MAX_BYTES = 8 << 20 };

/* Of rows: the functions that have lines and amounts, by the largest of their shares. */
static struct vector costliest_functions(const struct profile *profile)
{
    struct vector rows = {0};
    for (uint32_t i = 1; i < profile->functions.count; i++) {
        const struct profile_function *function = PROFILE_AT(profile, function, i);
        struct row row = *function_row(profile, i);
        double percent = 0;
        FOR_EACH_MEASURE (measure)
            percent = fmax(percent, percent_of(row_amount(&row, PART_TOTAL, measure),
                                               profile->whole[measure]));
        row.rank = (uint64_t)(fmin(percent, 100) * 1e9);
        row.comes_last = !function->is_own;
        if (function->file && percent > 0 && !row.is_left_out)
            *APPEND(&rows, struct row) = row;
    }
    rows_sort(&rows);
    rows.count = rows.count < MAX_FUNCTIONS ? rows.count : MAX_FUNCTIONS;
    return rows;
}

static void add_file(struct text *out, const struct annotated_file *file, uint32_t number)
{
    json_open(out, NULL, '{');
    json_string(out, "path", file->file);
    json_count(out, "file", number);
    json_string(out, "warning",
                file->is_missing ? "This file was not found."
                : file->is_changed
                    ? "This file has changed since the build, so its text is left out."
                : file->encoding_error ? arena_format("At the export: %s.", file->encoding_error)
                : file->is_too_short   ? "This file is not the one that was compiled."
                : file->is_newer ? "This file is newer than the build, so lines may have moved."
                                 : "");
    json_open(out, "lines", '[');
    FOR_EACH (const struct annotated_line, line, &file->lines) {
        json_open(out, NULL, '[');
        json_count(out, NULL, line->number);
        json_string(out, NULL, line->text ? line->text : "");
        json_close(out, ']');
    }
    json_close(out, ']');
    json_close(out, '}');
}

void data_add_sources(struct text *out, struct profile *profile, struct data_files *files)
{
    struct annotator annotator = annotator_open(profile);
    struct vector rows = costliest_functions(profile);
    size_t limit = out->bytes.count + MAX_BYTES;
    json_open(out, "sources", '{');
    FOR_EACH (const struct row, row, &rows) {
        if (out->bytes.count > limit)
            break;
        struct annotation annotation = annotation_of(&annotator, row->number);
        json_open(out, arena_format("%u", (unsigned)row->number), '[');
        FOR_EACH (const struct annotated_file, file, &annotation.files) {
            if (file->encoding_error && !pair_find(&files->index, (uintptr_t)file->file, 0))
                warn_user("%s: %s", file->file, file->encoding_error);
            add_file(out, file, data_file_number(files, file->file));
        }
        json_close(out, ']');
        annotation_free(&annotation);
    }
    json_close(out, '}');
    vector_free(&rows);
    annotator_close(&annotator);
}
