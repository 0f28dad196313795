/* report/html/data_changes.c: judges every frame and call here, so that the page has no rule of its
   own for noise. A frame that holds all that its parent holds is left out, which keeps either graph
   to about two entries for each stack. */
#include "report/html/data_changes.h"

#include "report/analysis/comparison_sets.h"
#include "support/arena.h"

#include <stdlib.h>
#include <string.h>

static void add_delta(struct text *out, const char *key, const struct comparison *comparison,
                      struct delta delta, bool knows_noise)
{
    const struct change change = {.parts[PART_SELF] = delta};
    json_open(out, key, '[');
    json_count(out, NULL, delta.amounts[OLD]);
    json_count(out, NULL, delta.amounts[NEW]);
    if (knows_noise)
        json_count(out, NULL, delta.noise);
    else
        json_literal(out, NULL, NULL);
    json_string(out, NULL, change_direction(comparison, &change));
    json_count(out, NULL, !delta_is_noise(&delta));
    json_close(out, ']');
}

void data_add_delta(struct text *out, const struct comparison *comparison, struct delta delta)
{
    add_delta(out, NULL, comparison, delta, true);
}

void data_add_whole(struct text *out, const char *key, const struct comparison *comparison,
                    struct delta delta)
{
    add_delta(out, key, comparison, delta,
              delta_is_noise(&delta) ||
                  comparison_knows_noise(comparison, measures[comparison->measure].unit));
}

static void add_amounts(struct text *out, const struct comparison *comparison,
                        const uint64_t *amounts)
{
    data_add_delta(out, comparison, comparison_delta(comparison, amounts));
}

static bool has_any(const struct joined *joined, const uint64_t *amounts)
{
    for (size_t run = 0; run < joined->run_count; run++)
        if (amounts[run])
            return true;
    return false;
}

/* A frame: its depth, and the entry that has its figures. Entry 0 is the root's, and is implied. */
struct frame {
    uint32_t entry, depth;
};

struct entries {
    struct text *out;
    const struct comparison *comparison;
    uint32_t count;
};

static uint32_t add_entry(struct entries *entries, struct frame parent, uint32_t label,
                          const uint64_t *amounts)
{
    json_open(entries->out, NULL, '[');
    json_count(entries->out, NULL, parent.entry);
    json_count(entries->out, NULL, parent.depth);
    json_count(entries->out, NULL, label);
    add_amounts(entries->out, entries->comparison, amounts);
    json_close(entries->out, ']');
    return ++entries->count;
}

void data_add_top_down(struct text *out, const struct joined *joined,
                       const struct comparison *comparison)
{
    struct entries entries = {out, comparison, 0};
    struct vector totals = joined_by_place(joined, PART_TOTAL, comparison->measure, false);
    struct vector list = {0};
    struct frame *frames = must_extend(&list, joined->tree->places.count, sizeof *frames);
    json_open(out, "topDown", '[');
    for (size_t at = 1; at < list.count; at++) {
        const struct place *place = place_at(joined->tree, at);
        const uint64_t *total = joined_amounts(joined, &totals, at);
        struct frame parent = frames[place->parent];
        frames[at] = (struct frame){parent.entry, parent.depth + 1};
        if (has_any(joined, total) && memcmp(total, joined_amounts(joined, &totals, place->parent),
                                             joined->run_count * sizeof *total) != 0)
            frames[at].entry = add_entry(&entries, parent, place->row, total);
    }
    json_close(out, ']');
    vector_free(&list);
    vector_free(&totals);
}

/* The self of `start`, on its way out through the callers. It has reached `place`, of `label`. */
struct walker {
    uint32_t start, place, label;
};

struct branch {
    struct frame frame;
    size_t first, end; /* its walkers */
};

static int by_label(const void *first, const void *second)
{
    uint32_t a = ((const struct walker *)first)->label;
    uint32_t b = ((const struct walker *)second)->label;
    return (a > b) - (a < b);
}

/* Moves a branch's walkers a step, and brings those of one label together. Those that have come to
   the end of their stacks have label 0. */
static void step_out(const struct groups *tree, struct walker *walkers, struct branch branch)
{
    bool are_alike = true;
    for (size_t i = branch.first; i < branch.end; i++) {
        if (branch.frame.depth)
            walkers[i].place = place_at(tree, walkers[i].place)->parent;
        walkers[i].label = place_at(tree, walkers[i].place)->row;
        are_alike &= walkers[i].label == walkers[branch.first].label;
    }
    if (!are_alike)
        qsort(walkers + branch.first, branch.end - branch.first, sizeof *walkers, by_label);
}

void data_add_bottom_up(struct text *out, const struct joined *joined,
                        const struct comparison *comparison)
{
    struct entries entries = {out, comparison, 0};
    struct vector selves = joined_by_place(joined, PART_SELF, comparison->measure, false);
    struct vector list = {0};
    struct vector waiting = {0};
    uint64_t *sums = arena_alloc(joined->run_count * sizeof *sums);
    for (uint32_t at = 1; at < joined->tree->places.count; at++)
        if (has_any(joined, joined_amounts(joined, &selves, at)))
            *APPEND(&list, struct walker) = (struct walker){.start = at, .place = at};
    struct walker *walkers = list.items;
    if (walkers)
        APPEND(&waiting, struct branch)->end = list.count;
    json_open(out, "bottomUp", '[');
    while (waiting.count) {
        struct branch parent = ((const struct branch *)waiting.items)[--waiting.count];
        step_out(joined->tree, walkers, parent);
        for (size_t first = parent.first, end; first < parent.end; first = end) {
            uint32_t label = walkers[first].label;
            memset(sums, 0, joined->run_count * sizeof *sums);
            for (end = first; end < parent.end && walkers[end].label == label; end++)
                joined_add(joined, sums, joined_amounts(joined, &selves, walkers[end].start));
            struct branch child = {{parent.frame.entry, parent.frame.depth + 1}, first, end};
            if (label && end - first < parent.end - parent.first)
                child.frame.entry = add_entry(&entries, parent.frame, label, sums);
            if (label && end - first > 1)
                *APPEND(&waiting, struct branch) = child;
        }
    }
    json_close(out, ']');
    vector_free(&waiting);
    vector_free(&list);
    vector_free(&selves);
}

/* What a function's amounts are divided by. */
enum division { IN_ALL, BY_CALLER, IN_PROCESS, DIVISION_COUNT };

/* The same tree, with a row to each function (`number`) and caller or process (`call`). */
static struct groups *divide(const struct joined *joined, enum division division)
{
    struct groups *parts = groups_derive(joined->tree);
    struct vector list = {0};
    uint32_t *processes = must_extend(&list, parts->places.count, sizeof *processes);
    for (size_t at = 1; at < list.count; at++) {
        const struct place *place = place_at(joined->tree, at);
        uint32_t caller = place_at(joined->tree, place->parent)->row;
        bool is_process = joined_label_at(joined->names, place->row)->is_process;
        uint32_t process = processes[at] = is_process ? place->row : processes[place->parent];
        const uint32_t others[] = {[BY_CALLER] =
                                       caller == process || caller == place->row ? 0 : caller,
                                   [IN_PROCESS] = process};
        if (!is_process && (others[division] || division == IN_ALL))
            place_at(parts, at)->row =
                groups_row(parts, (struct row){.number = place->row, .call = others[division]});
    }
    vector_free(&list);
    groups_link(parts);
    return parts;
}

static struct vector sum_rows(const struct joined *joined, const struct groups *parts,
                              const struct vector *by_place, enum part part)
{
    struct vector sums = {0};
    must_extend(&sums, parts->rows.count * joined->run_count, sizeof(uint64_t));
    for (size_t at = 1; at < parts->places.count; at++)
        if (part == PART_SELF || place_at(parts, at)->is_outermost)
            joined_add(joined, joined_amounts(joined, &sums, place_at(parts, at)->row),
                       joined_amounts(joined, by_place, at));
    return sums;
}

static void add_processes(struct text *out, const struct joined *joined,
                          const struct comparison *comparison)
{
    struct vector totals = joined_by_place(joined, PART_TOTAL, comparison->measure, false);
    json_open(out, "processes", '[');
    for (size_t at = 1; at < joined->tree->places.count; at++) {
        uint32_t label = place_at(joined->tree, at)->row;
        if (!joined_label_at(joined->names, label)->is_process)
            continue;
        json_open(out, NULL, '[');
        json_count(out, NULL, label);
        add_amounts(out, comparison, joined_amounts(joined, &totals, at));
        json_close(out, ']');
    }
    json_close(out, ']');
    vector_free(&totals);
}

void data_add_parts(struct text *out, const struct joined *joined,
                    const struct comparison *comparison)
{
    static const char *const keys[] = {
        [IN_ALL] = "inAll", [BY_CALLER] = "byCaller", [IN_PROCESS] = "inProcess"};
    add_processes(out, joined, comparison);
    struct vector selves = joined_by_place(joined, PART_SELF, comparison->measure, true);
    struct vector totals = joined_by_place(joined, PART_TOTAL, comparison->measure, true);
    for (enum division division = 0; division < DIVISION_COUNT; division++) {
        const struct groups *parts = divide(joined, division);
        struct vector self = sum_rows(joined, parts, &selves, PART_SELF);
        struct vector total = sum_rows(joined, parts, &totals, PART_TOTAL);
        json_open(out, keys[division], '[');
        for (size_t i = 1; i < parts->rows.count; i++) {
            if (!has_any(joined, joined_amounts(joined, &total, i)))
                continue;
            json_open(out, NULL, '[');
            json_count(out, NULL, row_at(parts, i)->number);
            json_count(out, NULL, row_at(parts, i)->call);
            add_amounts(out, comparison, joined_amounts(joined, &total, i));
            if (division != BY_CALLER)
                add_amounts(out, comparison, joined_amounts(joined, &self, i));
            json_close(out, ']');
        }
        json_close(out, ']');
        vector_free(&self);
        vector_free(&total);
    }
    vector_free(&selves);
    vector_free(&totals);
}
