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
    uint32_t owner; /* the function that its self goes to, for a measure that goes to own code */
    uint64_t self[SIDE_COUNT], total[SIDE_COUNT];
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
        struct joined_node *sum = PAIR_ITEM(
            &joined->node_index, parent, functions[node->function], &joined->nodes,
            struct joined_node, .parent = parent, .function = functions[node->function],
            .owner = functions[PROFILE_AT(profile, node, node->owner ? node->owner : i)->function]);
        numbers[i] = (uint32_t)(sum - (struct joined_node *)joined->nodes.items);
    }
    struct joined_node *nodes = joined->nodes.items;
    FOR_EACH (const struct profile_tally, tally, &profile->tallies)
        nodes[numbers[tally->node]].self[side] += tally_amount(profile, tally, comparison->measure);
    for (size_t i = joined->nodes.count; i-- > 0;) {
        nodes[i].total[side] += nodes[i].self[side];
        nodes[nodes[i].parent].total[side] += i ? nodes[i].total[side] : 0;
    }
}

static void add_changes(struct text *out, struct joined *joined,
                        const struct comparison *comparison)
{
    json_open(out, "comparison", '{');
    json_open(out, "noise", '[');
    FOR_EACH (const struct joined_node, node, &joined->nodes)
        json_count(out, NULL, comparison_noise(comparison, node->total));
    json_close(out, ']');
    json_open(out, "changes", '[');
    FOR_EACH (const struct change, change, &comparison->changes) {
        json_open(out, NULL, '[');
        json_count(out, NULL, function_number(joined, change->matched, change->matched.name));
        json_counts(out, NULL, change->parts[PART_SELF].amounts, SIDE_COUNT);
        json_counts(out, NULL, change->parts[PART_TOTAL].amounts, SIDE_COUNT);
        json_string(out, NULL, change_direction(comparison, change));
        json_close(out, ']');
    }
    json_close(out, ']');
    json_close(out, '}');
}

static void add_names(struct text *out, const struct joined *joined)
{
    json_open(out, "modules", '[');
    FOR_EACH (const char *const, module, &joined->modules)
        json_string(out, NULL, *module);
    json_close(out, ']');
    json_open(out, "functions", '[');
    FOR_EACH (const struct joined_function, function, &joined->functions) {
        json_open(out, NULL, '[');
        json_string(out, NULL, function->name);
        json_count(out, NULL, function->module);
        json_string(out, NULL, "0");
        json_count(out, NULL, 0);
        if (strcmp(function->full_name, function->name) != 0)
            json_string(out, NULL, function->full_name);
        json_close(out, ']');
    }
    json_close(out, ']');
    json_literal(out, "arcs", "[]");
    json_literal(out, "threads", "[[\"\", 0]]");
    json_literal(out, "phases", "[[\"\", 0]]");
}

static void add_run(struct text *out, const struct joined *joined,
                    const struct comparison *comparison, enum side side)
{
    const char *id = side == OLD ? "old" : "new";
    data_open_measure(out, comparison->measure, id, side == OLD ? "Old run" : "New run",
                      arena_format("%s in the %s run", measures[comparison->measure].noun, id));
    FOR_EACH (const struct joined_node, node, &joined->nodes)
        json_count(out, NULL, node->self[side]);
    json_close(out, ']');
    json_close(out, '}');
}

/* Each node has one tally. */
static void add_stacks(struct text *out, const struct joined *joined,
                       const struct comparison *comparison)
{
    json_open(out, "nodes", '[');
    FOR_EACH (const struct joined_node, node, &joined->nodes)
        JSON_COUNTS(out, NULL, node->parent, node->function, 0);
    json_close(out, ']');
    json_open(out, "tallies", '[');
    for (size_t node = 0; node < joined->nodes.count; node++)
        JSON_COUNTS(out, NULL, 0, 0, node, 0, 0,
                    ((const struct joined_node *)joined->nodes.items)[node].owner, 0, 0);
    json_close(out, ']');
    json_open(out, "measures", '[');
    add_run(out, joined, comparison, NEW);
    add_run(out, joined, comparison, OLD);
    json_close(out, ']');
}

void data_add_comparison(struct text *out, const struct comparison *comparison)
{
    const struct profile *latest = comparison->profiles[NEW];
    struct joined joined = {0};
    function_number(&joined, (struct matched_name){.name = "", .module = ""}, "");
    APPEND(&joined.nodes, struct joined_node);
    join_side(&joined, comparison, OLD);
    join_side(&joined, comparison, NEW);
    json_string(out, "heading", diff_heading(comparison));
    json_string(out, "program", PROFILE_AT(latest, module, latest->main_module)->name);
    json_string(out, "whole", "run");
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
