/* report/html/joined.c: lays each run's stacks over one tree, by the names that match them. */
#include "report/html/joined.h"

#include "support/arena.h"

static uint32_t label_of(struct joined_names *names, struct matched_name matched, bool is_process)
{
    if (!names->labels.count) {
        *APPEND(&names->labels, struct joined_label) = (struct joined_label){"", "", .module = 0};
        *APPEND(&names->modules, const char *) = "";
    }
    uint32_t module = 0;
    if (*matched.module) {
        const char **name = PAIR_ITEM(&names->module_index, hash_string(matched.module), 0,
                                      &names->modules, const char *, matched.module);
        module = (uint32_t)(name - (const char **)names->modules.items);
    }
    const struct joined_label *label =
        PAIR_ITEM(&names->label_index, (uint64_t)module << 1 | is_process,
                  is_process ? record_name_hash(matched.name) : hash_string(matched.name),
                  &names->labels, struct joined_label, matched.name, matched.name, module,
                  is_process, .only_starts_threads = module != 0);
    return (uint32_t)(label - joined_label_at(names, 0));
}

uint32_t joined_function(struct joined_names *names, struct matched_name matched)
{
    return label_of(names, matched, false);
}

bool joined_needs_processes(const struct comparison *comparison)
{
    const char *other_name = NULL;
    for (enum side side = OLD; side < SIDE_COUNT; side++) {
        const struct profile *profile = comparison->profiles[side];
        const struct matched_name *processes = comparison_processes(comparison, side);
        for (size_t i = 0; i < profile->processes.count; i++) {
            if (process_at(profile, i)->is_left_out)
                continue;
            if (other_name && !text_same_caseless(other_name, processes[i].name))
                return true;
            other_name = processes[i].name;
        }
    }
    return false;
}

struct joined_run joined_run_of(struct joined_names *names, const struct comparison *comparison,
                                enum side side, bool with_processes)
{
    const struct profile *profile = comparison->profiles[side];
    const struct matched_name *functions = comparison->names[side];
    struct joined_run run = {
        .profile = profile,
        .functions = arena_alloc(profile->functions.count * sizeof *run.functions),
        .processes = arena_alloc(profile->processes.count * sizeof *run.processes)};
    /* That is what row 0 of a grouping by function stands for. */
    run.functions[0] = joined_function(names, (struct matched_name){.name = CUT_STACK_NAME, ""});
    for (size_t i = 1; i < profile->functions.count; i++) {
        const struct profile_function *function = PROFILE_AT(profile, function, i);
        run.functions[i] = joined_function(names, functions[i]);
        struct joined_label *label = joined_label_at(names, run.functions[i]);
        label->only_starts_threads &= function->only_starts_threads;
        if (functions[i].name == function->name)
            label->full_name = function->full_name;
    }
    const struct matched_name *processes = comparison_processes(comparison, side);
    for (size_t i = 0; with_processes && i < profile->processes.count; i++)
        run.processes[i] = label_of(names, processes[i], true);
    return run;
}

/* Where a place of the run's own tree was last put, and under which process. */
struct placement {
    uint32_t place, base;
    bool is_made;
};

struct joining {
    struct joined *joined;
    const struct joined_run *run;
    const struct groups *source;
    bool skips_starters;
    struct vector placements, missing;
};

static bool is_skipped(const struct joining *joining, uint32_t label)
{
    return joining->skips_starters &&
           joined_label_at(joining->joined->names, label)->only_starts_threads;
}

static uint32_t label_at(const struct joining *joining, uint32_t source_place)
{
    return joining->run->functions[place_at(joining->source, source_place)->row];
}

static uint32_t place_under(struct joining *joining, uint32_t base, uint32_t source_place)
{
    struct placement *placements = joining->placements.items;
    uint32_t at = source_place;
    for (; at && !(placements[at].is_made && placements[at].base == base);
         at = place_at(joining->source, at)->parent)
        *APPEND(&joining->missing, uint32_t) = at;
    uint32_t place = at ? placements[at].place : base;
    while (joining->missing.count) {
        at = ((const uint32_t *)joining->missing.items)[--joining->missing.count];
        if (!is_skipped(joining, label_at(joining, at)))
            place = groups_place(joining->joined->tree, place, label_at(joining, at));
        placements[at] = (struct placement){place, base, true};
    }
    return place;
}

static struct joined_stack stack_of(struct joining *joining, size_t position)
{
    const struct profile *profile = joining->run->profile;
    struct groups *tree = joining->joined->tree;
    uint32_t thread = tally_at(profile, position)->thread;
    uint32_t process = joining->run->processes[PROFILE_AT(profile, thread, thread)->process];
    uint32_t base = process ? groups_place(tree, 0, process) : 0;
    uint32_t source_leaf = ((const uint32_t *)joining->source->leaves.items)[position];
    uint32_t source_owner = place_at(joining->source, source_leaf)->owner;
    uint32_t leaf = place_under(joining, base, source_leaf);
    if (is_skipped(joining, label_at(joining, source_leaf)))
        leaf = groups_place(tree, leaf, label_at(joining, source_leaf));
    return (struct joined_stack){leaf,
                                 source_owner ? place_under(joining, base, source_owner) : leaf};
}

struct joined joined_make(struct joined_names *names, const struct joined_run *runs,
                          size_t run_count, bool skips_starters)
{
    struct joined joined = {.names = names,
                            .runs = runs,
                            .run_count = run_count,
                            .tree = groups_new(runs->profile),
                            .stack_of = arena_alloc(run_count * sizeof *joined.stack_of)};
    struct table index = {0};
    for (uint32_t label = 1; label < names->labels.count; label++)
        groups_add_row(joined.tree, (struct row){.number = label});
    for (size_t run = 0; run < run_count; run++) {
        const struct profile *profile = runs[run].profile;
        struct joining joining = {&joined, &runs[run], groups_by(profile, BY_FUNCTION),
                                  .skips_starters = skips_starters};
        must_extend(&joining.placements, joining.source->places.count, sizeof(struct placement));
        joined.stack_of[run] = arena_alloc(profile->tallies.count * sizeof(uint32_t));
        for (size_t i = 0; i < profile->tallies.count; i++) {
            struct joined_stack stack = stack_of(&joining, i);
            const struct joined_stack *known =
                pair_item(&index, stack.leaf, stack.owner, &joined.stacks, &stack, sizeof stack);
            joined.stack_of[run][i] =
                (uint32_t)(known - (struct joined_stack *)joined.stacks.items);
        }
        vector_free(&joining.placements);
        vector_free(&joining.missing);
    }
    table_free(&index);
    return joined;
}

struct vector joined_by_stack(const struct joined *joined, enum measure measure, bool in_any_module)
{
    struct vector amounts = {0};
    must_extend(&amounts, (joined->stacks.count + 1) * joined->run_count, sizeof(uint64_t));
    for (size_t run = 0; run < joined->run_count; run++) {
        const struct profile *profile = joined->runs[run].profile;
        for (size_t i = 0; i < profile->tallies.count; i++)
            if (in_any_module || tally_counts(tally_at(profile, i), measure))
                joined_amounts(joined, &amounts, joined->stack_of[run][i])[run] +=
                    tally_amount_in_any_module(profile, tally_at(profile, i), measure);
    }
    return amounts;
}

void joined_add(const struct joined *joined, uint64_t *sums, const uint64_t *amounts)
{
    for (size_t run = 0; run < joined->run_count; run++)
        sums[run] += amounts[run];
}

struct vector joined_by_place(const struct joined *joined, enum part part, enum measure measure,
                              bool in_any_module)
{
    struct vector by_stack = joined_by_stack(joined, measure, in_any_module);
    struct vector amounts = {0};
    size_t count = joined->tree->places.count;
    bool goes_to_owner =
        part == PART_OWN || (part == PART_SELF && measures[measure].goes_to_own_code);
    must_extend(&amounts, count * joined->run_count, sizeof(uint64_t));
    for (size_t i = 0; i < joined->stacks.count; i++) {
        struct joined_stack stack = ((const struct joined_stack *)joined->stacks.items)[i];
        joined_add(joined,
                   joined_amounts(joined, &amounts, goes_to_owner ? stack.owner : stack.leaf),
                   joined_amounts(joined, &by_stack, i));
    }
    for (size_t at = count - 1; part == PART_TOTAL && at; at--)
        joined_add(joined, joined_amounts(joined, &amounts, place_at(joined->tree, at)->parent),
                   joined_amounts(joined, &amounts, at));
    vector_free(&by_stack);
    return amounts;
}

void joined_free(struct joined *joined)
{
    vector_free(&joined->stacks);
}

void joined_names_free(struct joined_names *names)
{
    vector_free(&names->modules);
    vector_free(&names->labels);
    table_free(&names->module_index);
    table_free(&names->label_index);
}
