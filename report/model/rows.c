/* report/model/rows.c: selects and sorts a report's lines. */
#include "report/model/rows.h"

#include "report/model/lines.h"
#include "support/arena.h"

#include <string.h>

struct listing {
    struct vector rows;
    bool wall;
};

static struct row *add(struct listing *listing, const char *name, uint32_t number, struct cost self)
{
    struct row *row = APPEND(&listing->rows, struct row);
    *row = (struct row){
        .name = name, .number = number, .self = self, .rank_ns = cost_ns(self, listing->wall)};
    return row;
}

static bool counts(const struct listing *listing, struct cost cost)
{
    return cost.cpu_ns || cost.samples || (listing->wall && cost.wall_ns);
}

static void add_functions(struct listing *listing, const struct profile *profile)
{
    for (uint32_t i = 1; i < profile->functions.count; i++) {
        const struct profile_function *function = PROFILE_AT(profile, function, i);
        if (!profile_shows(profile, i) || (!counts(listing, function->total) && !function->calls))
            continue;
        struct row *row = add(listing, function->name, i, function->self);
        row->total = function->total;
        row->calls = function->calls;
        if (listing->wall)
            row->rank_ns = function->own.wall_ns;
        row->comes_last = function->only_starts_threads && !row->rank_ns;
    }
}

static void add_threads(struct listing *listing, const struct profile *profile)
{
    for (uint32_t i = 0; i < profile->threads.count; i++) {
        const struct profile_thread *thread = PROFILE_AT(profile, thread, i);
        if (!thread->is_left_out && (i || counts(listing, thread->self)))
            add(listing, thread->name, i, thread->self);
    }
}

static void add_modules(struct listing *listing, const struct profile *profile)
{
    for (uint32_t i = 1; i < profile->modules.count; i++) {
        const struct profile_module *module = PROFILE_AT(profile, module, i);
        if (!module->is_left_out)
            add(listing, module->name, i, module->self);
    }
    for (uint32_t i = FUNCTION_UNKNOWN; i <= FUNCTION_NOT_SAMPLED; i++) {
        const struct profile_function *function = PROFILE_AT(profile, function, i);
        if (counts(listing, function->self))
            add(listing, function->name, 0, function->self);
    }
}

static void add_lines(struct listing *listing, const struct profile *profile)
{
    struct line_sums lines = lines_sum(profile);
    FOR_EACH (const struct line_sum, sum, &lines.sums) {
        if (!sum->function || !counts(listing, sum->total) ||
            !profile_shows(profile, sum->function))
            continue;
        struct row *row = add(listing, PROFILE_AT(profile, function, sum->function)->name,
                              sum->function, sum->self);
        row->total = sum->total;
        row->calls = sum->calls;
        row->file = sum->file;
        row->line = sum->line;
        row->own = sum->own;
        row->wait_ns = sum->wait_ns;
        if (listing->wall)
            row->rank_ns = sum->own.wall_ns;
        row->comes_last =
            PROFILE_AT(profile, function, sum->function)->only_starts_threads && !row->rank_ns;
    }
    lines_free(&lines);
}

static bool row_before(const void *first, const void *second)
{
    const struct row *a = first;
    const struct row *b = second;
    if (a->comes_last != b->comes_last)
        return b->comes_last;
    if (a->rank_ns != b->rank_ns)
        return a->rank_ns > b->rank_ns;
    if (a->total.cpu_ns != b->total.cpu_ns)
        return a->total.cpu_ns > b->total.cpu_ns;
    return a->calls != b->calls ? a->calls > b->calls : strcmp(a->name, b->name) < 0;
}

void rows_sort(struct vector *rows)
{
    need_memory(vector_sort(rows, sizeof(struct row), row_before));
}

struct vector rows_of(const struct profile *profile, enum grouping grouping, bool wall)
{
    static void (*const adders[])(struct listing *,
                                  const struct profile *) = {[BY_FUNCTION] = add_functions,
                                                             [BY_THREAD] = add_threads,
                                                             [BY_MODULE] = add_modules,
                                                             [BY_LINE] = add_lines};
    struct listing listing = {.wall = wall};
    adders[grouping](&listing, profile);
    rows_sort(&listing.rows);
    return listing.rows;
}

struct vector rows_of_own_lines(const struct profile *profile)
{
    struct listing listing = {0};
    add_lines(&listing, profile);
    struct row *kept = listing.rows.items;
    size_t count = 0;
    FOR_EACH (struct row, row, &listing.rows) {
        row->rank_ns = row->own.cpu_ns;
        if (row->rank_ns && row->file && PROFILE_AT(profile, function, row->number)->is_own)
            kept[count++] = *row;
    }
    listing.rows.count = count;
    rows_sort(&listing.rows);
    return listing.rows;
}

const char *rows_module_name(const struct profile *profile, uint32_t function)
{
    return PROFILE_AT(profile, module, PROFILE_AT(profile, function, function)->module)->name;
}
