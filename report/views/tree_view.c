/* report/views/tree_view.c: the call tree as indented text, CSV or JSON. */
#include "base/bytes.h"
#include "report/views/views.h"
#include "support/arena.h"
#include "support/json.h"

#include <inttypes.h>

enum {
    INDENT_COLUMNS = 2,
    RESERVED_COLUMNS = 56, /* of a terminal, for the figures and the name */
    MIN_INDENTS = 4,
    MAX_INDENTS = 32,
    MIN_FOLDED_LEVELS = 4,
};

/* A row whose children are being printed. */
struct level {
    const struct tree_row *row;
    size_t indents; /* of its children, unless there is only one */
    uint32_t module;
};

struct printer {
    const struct profile *profile;
    const struct view *view;
    const struct tree *tree;
    struct sheet sheet;
    struct vector path;      /* levels, from the root */
    uint32_t *times_on_path; /* by row */
    const char *title;
    size_t max_indents;
    bool flattens_chains; /* an only child is marked, and not indented */
    bool has_chain, has_depth;
};

static uint32_t position_of(const struct tree_row *row)
{
    return row->row ? row->row->position : 0;
}

/* 0 where it is not in a function. */
static uint32_t function_of(const struct view *view, const struct tree_row *row)
{
    return key_is_in_function(view->key) ? row->row->number : 0;
}

static bool shows_pruned(const struct tree *tree, const struct tree_row *row)
{
    return row->pruned_count && row->pruned >= tree->least;
}

static bool has_only_child(const struct tree *tree, const struct tree_row *row)
{
    return row != &tree->root && row->child_count == 1 && !shows_pruned(tree, row);
}

static struct level *innermost(const struct printer *printer)
{
    return (struct level *)printer->path.items + printer->path.count - 1;
}

/* Adds a line under the innermost level, and returns the indentation for its own children. */
static size_t add_line(struct printer *printer, const char *text, uint64_t total,
                       const uint64_t *self)
{
    const struct level *above = innermost(printer);
    bool is_chained = printer->flattens_chains && has_only_child(printer->tree, above->row);
    size_t indents = above->indents - is_chained;
    const char *mark = is_chained ? "> " : "";
    if (indents > printer->max_indents) {
        mark = arena_format("%zu: ", printer->path.count - 1);
        printer->has_depth = true;
    } else {
        printer->has_chain |= is_chained;
    }
    const struct measure_info *info = &measures[printer->view->measure];
    bool is_top_down = printer->view->tree == TREE_TOP_DOWN;
    bool is_cpu = printer->view->measure == MEASURE_CPU;
    int spaces = (int)min_u64(indents, printer->max_indents) * INDENT_COLUMNS;
    struct sheet *sheet = &printer->sheet;
    bool is_whole = is_top_down || printer->view->focus;
    sheet_row(sheet);
    cell_share(sheet,
               printer->view->measure == MEASURE_WALL ? "wall %"
               : is_whole                             ? "total %"
                                                      : "self %",
               NULL, total, printer->profile->whole[printer->view->measure]);
    cell_amount(sheet,
                !is_cpu    ? info->title
                : is_whole ? "total s"
                           : "self s",
                NULL, info->unit, total);
    cell_number(sheet,
                !is_top_down            ? NULL
                : info->unit == UNIT_NS ? "self s"
                                        : "self",
                NULL, self ? amount_text(info->unit, *self) : "");
    cell_name(sheet, printer->title, NULL, arena_format("%*s%s%s", spaces, "", mark, text));
    return indents + 1;
}

static void enter(struct printer *printer, struct level level)
{
    *APPEND(&printer->path, struct level) = level;
    printer->times_on_path[position_of(level.row)]++;
}

static void leave_until(struct printer *printer, size_t level_count)
{
    for (; printer->path.count > level_count; printer->path.count--) {
        const struct tree_row *row = innermost(printer)->row;
        if (shows_pruned(printer->tree, row))
            add_line(printer, arena_format("[%" PRIu32 " more]", row->pruned_count), row->pruned,
                     NULL);
        printer->times_on_path[position_of(row)]--;
    }
}

/* How many rows from this one on only repeat functions above them, with no branch between. */
static size_t repeated_levels(const struct printer *printer, const struct tree_row *row)
{
    size_t count = 0;
    while (has_only_child(printer->tree, row + count) &&
           printer->times_on_path[position_of(row + count)] &&
           row[count].self < printer->tree->least)
        count++;
    return count;
}

/* Adds one line, and returns how many rows it stands for. */
static size_t add_rows(struct printer *printer, const struct tree_row *row)
{
    leave_until(printer, row->depth + 1);
    struct level level = {.module = innermost(printer)->module};
    size_t count = repeated_levels(printer, row);
    const char *text = arena_format(
        "%s%s%s%s", row->row->name, row->row->file ? "  " : "",
        row->row->file ? file_and_line(row->row->file, row->row->line) : "",
        row->is_recursive && key_is_in_function(printer->view->key) ? "  (recursive)" : "");
    uint32_t function = function_of(printer->view, row);
    uint32_t module = PROFILE_AT(printer->profile, function, function)->module;
    if (count >= MIN_FOLDED_LEVELS) {
        text = arena_format("[%zu more levels of recursion]", count);
    } else {
        count = 1;
        if (module && module != level.module) {
            text = arena_format("%s  in %s", text, module_name_of(printer->profile, function));
            level.module = module;
        }
    }
    uint64_t self = 0;
    for (size_t i = 0; i < count; i++)
        self += row[i].self;
    level.indents = add_line(printer, text, row->total, &self);
    for (level.row = row; level.row < row + count; level.row++)
        enter(printer, level);
    return count;
}

static void print_notes(FILE *out, const struct printer *printer)
{
    const struct tree *tree = printer->tree;
    uint64_t count = tree->root.pruned_count;
    uint64_t amount = tree->root.pruned;
    FOR_EACH (const struct tree_row, row, &tree->rows) {
        count += row->pruned_count;
        amount += row->pruned;
    }
    if (count || printer->has_chain || printer->has_depth)
        fputc('\n', out);
    if (printer->has_chain)
        fputs("A row with > is the only one under the row above it.\n", out);
    if (printer->has_depth)
        fputs("A row with N: is at depth N, too deep to indent.\n", out);
    if (count)
        fprintf(out, "%s%s, %.1f%% in all, %s not shown; use --top %zu.\n",
                count_text(count, "more branch"),
                tree->max_rows ? "" : arena_format(" under %g%%", TREE_MIN_PERCENT),
                percent_of(amount, printer->profile->whole[printer->view->measure]),
                one_or_many(count, "is", "are"), tree->rows.count * 2);
}

static void print_text(const struct profile *profile, const struct view *view,
                       const struct tree *tree, size_t row_count)
{
    bool is_top_down = view->tree == TREE_TOP_DOWN;
    const char *remark = view->key == BY_PHASE ? ""
                         : is_top_down         ? ", and what it called"
                                               : ", and what called it";
    size_t width = view->layout.terminal_columns;
    size_t room = width ? (size_t)excess_u64(width, RESERVED_COLUMNS) / INDENT_COLUMNS : SIZE_MAX;
    struct printer printer = {
        .profile = profile,
        .view = view,
        .tree = tree,
        .sheet = sheet_open(view->layout, NULL),
        .title = arena_format("%s%s", key_names[view->key], remark),
        .times_on_path = arena_alloc(row_count * sizeof *printer.times_on_path),
        .max_indents = (size_t)min_u64(max_u64(room, MIN_INDENTS), MAX_INDENTS)};
    const struct tree_row *rows = tree->rows.items;
    printer.sheet.layout.max_rows = 0;
    for (size_t i = 0; i < tree->rows.count; i++)
        printer.flattens_chains |= rows[i].depth > printer.max_indents;
    enter(&printer, (struct level){.row = &tree->root});
    for (size_t i = 0; i < tree->rows.count;)
        i += add_rows(&printer, rows + i);
    leave_until(&printer, 0);
    sheet_close(&printer.sheet);
    print_notes(view->layout.out, &printer);
    vector_free(&printer.path);
}

static void add_cells(struct sheet *sheet, const struct view *view, const struct tree_row *row)
{
    const struct profile *profile = row->row->groups->profile;
    const char *ending = measure_key_ending(view->measure);
    enum unit unit = measures[view->measure].unit;
    /* Bottom-up, a stack's self is in the row at depth 0. */
    uint64_t self = view->tree == TREE_TOP_DOWN ? row->self
                    : row->depth
                        ? 0
                        : min_u64(row_amount(row->row, PART_SELF, view->measure), row->total);
    cell_count(sheet, NULL, "depth", row->depth);
    cell_share(sheet, NULL, "total_percent", row->total, profile->whole[view->measure]);
    cell_amount(sheet, NULL, arena_format("total_%s", ending), unit, row->total);
    cell_amount(sheet, NULL, arena_format("self_%s", ending), unit, self);
    cell_amount(sheet, NULL, arena_format("pruned_%s", ending), unit, row->pruned);
    if (view->key == BY_LINE)
        cell_source(sheet, NULL, row->row->file, row->row->line);
    cell_name(sheet, NULL, "module", module_name_of(profile, function_of(view, row)));
    cell_name(sheet, NULL, "name", row->row->name);
    if (sheet->layout.notation != AS_JSON)
        return;
    json_string(sheet->layout.json, "short_name",
                function_of(view, row) ? PROFILE_AT(profile, function, row->row->number)->short_name
                                       : row->row->name);
    json_flag(sheet->layout.json, "is_recursive", row->is_recursive);
}

/* A list with depths, since readers of JSON limit nesting to less than a stack's depth. */
static void print_list(const struct view *view, const struct tree *tree, const struct row *none)
{
    if (view->layout.notation == AS_JSON)
        json_amount(view->layout.json,
                    arena_format("tree_pruned_%s", measure_key_ending(view->measure)),
                    measures[view->measure].unit, tree->root.pruned);
    struct sheet sheet = sheet_open(view->layout, "tree");
    FOR_EACH (const struct tree_row, row, &tree->rows)
        if (sheet_row(&sheet))
            add_cells(&sheet, view, row);
    if (sheet_blank_row(&sheet))
        add_cells(&sheet, view, &(struct tree_row){.row = none});
    sheet_close(&sheet);
}

void tree_view(const struct profile *profile, const struct view *view)
{
    struct groups *groups = view->focus ? view->focus->functions : groups_by(profile, view->key);
    struct tree tree =
        tree_of(groups, view->tree, view->measure,
                view->focus ? &view->focus->rows : &(struct vector){0}, view->layout.max_rows);
    if (view->layout.notation != AS_TEXT)
        print_list(view, &tree, row_at(groups, 0));
    else if (tree.rows.count)
        print_text(profile, view, &tree, groups->rows.count);
    else
        print_no_rows(profile, view, "tree");
    vector_free(&tree.rows);
}
