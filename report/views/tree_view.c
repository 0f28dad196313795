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
    struct text_table table;
    struct vector path;      /* levels, from the root */
    uint32_t *times_on_path; /* by function */
    size_t max_indents;
    bool flattens_chains; /* an only child is marked, and not indented */
    bool has_chain, has_depth;
};

/* As a key of CSV or JSON ends. */
static const char *unit_of(const struct view *view)
{
    static const char *const units[] = {"seconds", "allocated_bytes", "allocations", "peak_bytes",
                                        "leaked_bytes"};
    return units[view->heap];
}

static void add_amount(struct text_table *table, const struct view *view, uint64_t amount)
{
    (view->heap ? text_table_add_grouped : text_table_add_seconds)(table, amount);
}

static void add_share(struct text_table *table, const struct view *view, uint64_t part,
                      uint64_t whole)
{
    text_table_add(table, arena_format("%.*f", table->layout.csv ? 3 : 1, percent_of(part, whole)));
    add_amount(table, view, part);
}

static void json_amount(FILE *out, const struct view *view, const char *name, uint64_t amount)
{
    (view->heap ? json_count : json_seconds)(out, arena_format("%s_%s", name, unit_of(view)),
                                             amount);
}

static bool shows_pruned(const struct tree *tree, const struct tree_row *row)
{
    return row->pruned_count && row->pruned_ns >= tree->min_ns;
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
static size_t add_line(struct printer *printer, const char *text, uint64_t total_ns,
                       const uint64_t *self_ns)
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
    add_share(&printer->table, printer->view, total_ns, printer->tree->root.total_ns);
    if (self_ns)
        add_amount(&printer->table, printer->view, *self_ns);
    else
        text_table_add(&printer->table, "");
    int spaces = (int)min_u64(indents, printer->max_indents) * INDENT_COLUMNS;
    text_table_add(&printer->table, arena_format("%*s%s%s", spaces, "", mark, text));
    return indents + 1;
}

static void enter(struct printer *printer, struct level level)
{
    *APPEND(&printer->path, struct level) = level;
    printer->times_on_path[level.row->function]++;
}

static void leave_until(struct printer *printer, size_t level_count)
{
    for (; printer->path.count > level_count; printer->path.count--) {
        const struct tree_row *row = innermost(printer)->row;
        if (shows_pruned(printer->tree, row))
            add_line(printer, arena_format("[%" PRIu32 " more]", row->pruned_count), row->pruned_ns,
                     NULL);
        printer->times_on_path[row->function]--;
    }
}

/* How many rows from this one on only repeat functions above them, with no branch between. */
static size_t repeated_levels(const struct printer *printer, const struct tree_row *row)
{
    size_t count = 0;
    while (has_only_child(printer->tree, row + count) &&
           printer->times_on_path[row[count].function] &&
           row[count].self_ns < printer->tree->min_ns)
        count++;
    return count;
}

/* Adds one line, and returns how many rows it stands for. */
static size_t add_rows(struct printer *printer, const struct tree_row *row)
{
    leave_until(printer, row->depth + 1);
    struct level level = {.module = innermost(printer)->module};
    size_t count = repeated_levels(printer, row);
    const char *text = arena_format("%s%s", row->name, row->is_recursive ? "  (recursive)" : "");
    uint32_t module = PROFILE_AT(printer->profile, function, row->function)->module;
    if (count >= MIN_FOLDED_LEVELS) {
        text = arena_format("[%zu more levels of recursion]", count);
    } else {
        count = 1;
        if (module && module != level.module) {
            text =
                arena_format("%s  in %s", text, rows_module_name(printer->profile, row->function));
            level.module = module;
        }
    }
    uint64_t self_ns = 0;
    for (size_t i = 0; i < count; i++)
        self_ns += row[i].self_ns;
    level.indents = add_line(printer, text, row->total_ns, &self_ns);
    for (level.row = row; level.row < row + count; level.row++)
        enter(printer, level);
    return count;
}

static void print_notes(FILE *out, const struct printer *printer)
{
    const struct tree *tree = printer->tree;
    uint64_t count = tree->root.pruned_count;
    uint64_t ns = tree->root.pruned_ns;
    FOR_EACH (const struct tree_row, row, &tree->rows) {
        count += row->pruned_count;
        ns += row->pruned_ns;
    }
    if (count || printer->has_chain || printer->has_depth)
        fputc('\n', out);
    if (printer->has_chain)
        fputs("A row with > is the only one under the row above it.\n", out);
    if (printer->has_depth)
        fputs("A row with N: is at depth N, too deep to indent.\n", out);
    if (count)
        fprintf(out, "Pruned: %" PRIu64 " %s %s, %.1f%% in all; %s shows more.\n", count,
                count == 1 ? "branch" : "branches",
                tree->max_rows ? arena_format("past %zu rows", tree->max_rows)
                               : arena_format("under %g%%", TREE_MIN_PERCENT),
                percent_of(ns, tree->root.total_ns),
                arena_format("--top %zu", tree->rows.count * 2));
}

static void print_text(FILE *out, const struct profile *profile, const struct view *view,
                       const struct tree *tree)
{
    bool is_top_down = view->tree == TREE_TOP_DOWN;
    static const char *const heap_titles[] = {"", "bytes", "allocs", "peak", "leaked"};
    const struct column columns[] = {
        {view->wall    ? "wall %"
         : is_top_down ? "total %"
                       : "self %",
         NULL, 6},
        {view->heap    ? heap_titles[view->heap]
         : view->wall  ? "wall s"
         : is_top_down ? "total s"
                       : "self s",
         NULL, 8},
        {!is_top_down ? NULL
         : view->heap ? "self"
                      : "self s",
         NULL, 8},
        {is_top_down ? "function, and what it called" : "function, and what called it", NULL, 0},
        {0}};
    size_t width = view->layout.terminal_columns;
    size_t room = width ? (size_t)excess_u64(width, RESERVED_COLUMNS) / INDENT_COLUMNS : SIZE_MAX;
    struct printer printer = {
        .profile = profile,
        .view = view,
        .tree = tree,
        .table = {.columns = columns, .layout.terminal_columns = width},
        .times_on_path = arena_alloc(profile->functions.count * sizeof *printer.times_on_path),
        .max_indents = (size_t)min_u64(max_u64(room, MIN_INDENTS), MAX_INDENTS)};
    const struct tree_row *rows = tree->rows.items;
    for (size_t i = 0; i < tree->rows.count; i++)
        printer.flattens_chains |= rows[i].depth > printer.max_indents;
    enter(&printer, (struct level){.row = &tree->root});
    for (size_t i = 0; i < tree->rows.count;)
        i += add_rows(&printer, rows + i);
    leave_until(&printer, 0);
    text_table_print(out, &printer.table);
    print_notes(out, &printer);
    vector_free(&printer.path);
}

/* Bottom-up, a stack's own time is in the row at depth 0. */
static uint64_t self_ns_of(const struct view *view, const struct tree_row *row)
{
    return view->tree == TREE_TOP_DOWN ? row->self_ns : row->depth ? 0 : row->total_ns;
}

static void print_csv(FILE *out, const struct profile *profile, const struct view *view,
                      const struct tree *tree)
{
    const struct column columns[] = {{NULL, "depth", 1},
                                     {NULL, "total_percent", 1},
                                     {NULL, arena_format("total_%s", unit_of(view)), 1},
                                     {NULL, arena_format("self_%s", unit_of(view)), 1},
                                     {NULL, arena_format("pruned_%s", unit_of(view)), 1},
                                     {NULL, "module", 0},
                                     {NULL, "name", 0},
                                     {0}};
    struct text_table table = {.columns = columns, .layout.csv = true};
    FOR_EACH (const struct tree_row, row, &tree->rows) {
        text_table_add_count(&table, row->depth);
        add_share(&table, view, row->total_ns, tree->root.total_ns);
        add_amount(&table, view, self_ns_of(view, row));
        add_amount(&table, view, row->pruned_ns);
        text_table_add(&table, rows_module_name(profile, row->function));
        text_table_add(&table, row->name);
    }
    text_table_print(out, &table);
}

void tree_view(FILE *out, const struct profile *profile, const struct view *view)
{
    struct tree tree = tree_of(profile, view->tree, view->wall, view->heap, view->layout.max_rows);
    if (view->layout.csv)
        print_csv(out, profile, view, &tree);
    else if (tree.rows.count)
        print_text(out, profile, view, &tree);
    else
        fputs(view->heap ? "No allocation has any of that, so there is no tree.\n" : NO_ROWS, out);
    vector_free(&tree.rows);
}

/* A list with depths, since readers of JSON limit nesting to less than a stack's depth. */
void tree_json(FILE *out, const struct profile *profile, const struct view *view)
{
    struct tree tree = tree_of(profile, view->tree, view->wall, view->heap, view->layout.max_rows);
    fputs(",\n ", out);
    json_amount(out, view, "tree_pruned", tree.root.pruned_ns);
    fputs("\"tree\": [", out);
    FOR_EACH (const struct tree_row, row, &tree.rows) {
        const struct profile_function *function = PROFILE_AT(profile, function, row->function);
        fputs(row != tree.rows.items ? ",\n  {" : "\n  {", out);
        json_count(out, "depth", row->depth);
        json_string(out, "name", row->name);
        json_string(out, "short_name", row->function ? function->short_name : row->name);
        json_string(out, "module", rows_module_name(profile, row->function));
        json_amount(out, view, "total", row->total_ns);
        json_amount(out, view, "self", self_ns_of(view, row));
        json_amount(out, view, "pruned", row->pruned_ns);
        fprintf(out, "\"is_recursive\": %s}", row->is_recursive ? "true" : "false");
    }
    fputc(']', out);
    vector_free(&tree.rows);
}
