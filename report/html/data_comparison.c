/* report/html/data_comparison.c: two runs for the page, as one profile with a measure to each. */
#include "report/html/data.h"
#include "report/views/views.h"
#include "support/arena.h"

#include <string.h>

struct joined_function {
    const char *name, *full_name;
    uint32_t module;
};

struct joined_node {
    uint32_t parent, function;
    uint64_t self_ns[SIDE_COUNT], total_ns[SIDE_COUNT];
};

/* The call trees of both runs as one. Item 0 of each list stands for "none". */
struct joined {
    struct vector modules, functions, nodes;
    struct table module_index, function_index, node_index;
};

static uint32_t function_number(struct joined *joined, struct matched_name matched,
                                const char *full_name)
{
    const char **module = PAIR_ITEM(&joined->module_index, hash_string(matched.module), 0,
                                    &joined->modules, const char *, matched.module);
    const struct joined_function *function =
        PAIR_ITEM(&joined->function_index, hash_string(matched.module), hash_string(matched.name),
                  &joined->functions, struct joined_function, matched.name, full_name,
                  (uint32_t)(module - (const char **)joined->modules.items));
    return (uint32_t)(function - (const struct joined_function *)joined->functions.items);
}

static void join_side(struct joined *joined, const struct comparison *comparison, enum side side)
{
    const struct profile *profile = comparison->profiles[side];
    uint32_t *functions = arena_alloc(profile->functions.count * sizeof *functions);
    for (size_t i = 1; i < profile->functions.count; i++) {
        const struct profile_function *function = PROFILE_AT(profile, function, i);
        struct matched_name matched = comparison->names[side][i];
        functions[i] = function_number(
            joined, matched, matched.name == function->name ? function->full_name : matched.name);
    }
    uint32_t *numbers = arena_alloc(profile->nodes.count * sizeof *numbers);
    for (size_t i = 1; i < profile->nodes.count; i++) {
        const struct profile_node *node = PROFILE_AT(profile, node, i);
        uint32_t parent = numbers[node->parent];
        struct joined_node *sum =
            PAIR_ITEM(&joined->node_index, parent, functions[node->function], &joined->nodes,
                      struct joined_node, .parent = parent, .function = functions[node->function]);
        sum->total_ns[side] += cost_ns(node->total, comparison->wall);
        numbers[i] = (uint32_t)(sum - (struct joined_node *)joined->nodes.items);
    }
    struct joined_node *nodes = joined->nodes.items;
    nodes[0].total_ns[side] = cost_ns(profile->cost, comparison->wall);
    FOR_EACH (const struct profile_tally, tally, &profile->tallies)
        nodes[numbers[tally->node]].self_ns[side] += cost_ns(tally->cost, comparison->wall);
}

static void add_changes(struct text *out, struct joined *joined,
                        const struct comparison *comparison)
{
    data_open(out, "comparison", "{");
    data_open(out, "noise", "[");
    FOR_EACH (const struct joined_node, node, &joined->nodes)
        data_number(out, comparison_noise_ns(comparison, node->total_ns));
    data_close(out, "]");
    data_open(out, "changes", "[");
    FOR_EACH (const struct change, change, &comparison->changes) {
        struct matched_name matched = {change->name, change->module};
        data_open(out, NULL, "[");
        data_number(out, function_number(joined, matched, change->name));
        DATA_ROW(out, change->self.ns[OLD], change->self.ns[NEW]);
        DATA_ROW(out, change->total.ns[OLD], change->total.ns[NEW]);
        data_string(out, NULL, change_direction(comparison, change));
        data_close(out, "]");
    }
    data_close(out, "]");
    data_close(out, "}");
}

static void add_names(struct text *out, const struct joined *joined)
{
    data_open(out, "modules", "[");
    FOR_EACH (const char *const, module, &joined->modules)
        data_string(out, NULL, *module);
    data_close(out, "]");
    data_open(out, "functions", "[");
    FOR_EACH (const struct joined_function, function, &joined->functions) {
        data_open(out, NULL, "\n[");
        data_string(out, NULL, function->name);
        data_number(out, function->module);
        data_string(out, NULL, "0");
        data_number(out, 0);
        if (strcmp(function->full_name, function->name) != 0)
            data_string(out, NULL, function->full_name);
        data_close(out, "]");
    }
    data_close(out, "]");
    text_add(out, "\"arcs\":[],\"threads\":[[\"\",0,\"\"]],\"phases\":[[\"\",0]],");
}

static void add_run(struct text *out, const struct joined *joined,
                    const struct comparison *comparison, enum side side)
{
    data_open_measure(out, side == OLD ? "old" : "new", side == OLD ? "Old run" : "New run",
                      arena_format("%s in the %s run",
                                   comparison->heap   ? "allocated"
                                   : comparison->wall ? "wall-clock time"
                                                      : "CPU time",
                                   side == OLD ? "old" : "new"),
                      comparison->heap ? "bytes" : "ns");
    FOR_EACH (const struct joined_node, node, &joined->nodes)
        data_number(out, node->self_ns[side]);
    data_close(out, "]");
    data_close(out, "}");
}

/* Each node has one tally. */
static void add_stacks(struct text *out, const struct joined *joined,
                       const struct comparison *comparison)
{
    data_open(out, "nodes", "[");
    FOR_EACH (const struct joined_node, node, &joined->nodes)
        DATA_ROW(out, node->parent, node->function, 0);
    data_close(out, "]");
    data_open(out, "tallies", "[");
    for (size_t node = 0; node < joined->nodes.count; node++)
        DATA_ROW(out, 0, 0, node, 0, 0, 0, 0, 0);
    data_close(out, "]");
    data_open(out, "measures", "[");
    add_run(out, joined, comparison, NEW);
    add_run(out, joined, comparison, OLD);
    data_close(out, "]");
}

void data_add_comparison(struct text *out, const struct comparison *comparison)
{
    const struct profile *latest = comparison->profiles[NEW];
    struct joined joined = {0};
    function_number(&joined, (struct matched_name){"", ""}, "");
    APPEND(&joined.nodes, struct joined_node);
    join_side(&joined, comparison, OLD);
    join_side(&joined, comparison, NEW);
    data_string(out, "heading", diff_heading(comparison));
    data_string(out, "program", PROFILE_AT(latest, module, latest->main_module)->name);
    data_string(out, "whole", "run");
    add_changes(out, &joined, comparison);
    add_names(out, &joined);
    add_stacks(out, &joined, comparison);
    vector_free(&joined.modules);
    vector_free(&joined.functions);
    vector_free(&joined.nodes);
    table_free(&joined.module_index);
    table_free(&joined.function_index);
    table_free(&joined.node_index);
}
