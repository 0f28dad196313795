/* report/model/profile.c: a profile's life, and its sums. */
#include "report/model/profile.h"

#include "base/bytes.h"
#include "report/model/classify.h"
#include "report/model/waits.h"
#include "support/arena.h"
#include "symbols/pdb.h"

static void begin(struct profile *profile)
{
    static const char *const stand_ins[] = {
        "", [FUNCTION_UNKNOWN] = "[unknown]", [FUNCTION_PROFILER] = "[profiler]",
        [FUNCTION_NOT_SAMPLED] = "[not sampled]"};
    *profile = (struct profile){0};
    for (size_t i = 0; i < COUNT_OF(stand_ins); i++)
        APPEND(&profile->functions, struct profile_function)->name = stand_ins[i];
    APPEND(&profile->modules, struct profile_module)->name = "";
    APPEND(&profile->threads, struct profile_thread)->name = "[unknown]";
    APPEND(&profile->phases, struct profile_phase)->name = "";
    APPEND(&profile->nodes, struct profile_node);
}

/* Only a function's outermost node on each path counts, so recursion is counted once. */
static void sum_totals(struct profile *profile)
{
    const struct profile_node *nodes = profile->nodes.items;
    struct vector list = {0};
    uint32_t *depths = store_extend(&list, profile->functions.count, sizeof *depths);
    for (uint32_t at = nodes[0].first_child; at;) {
        if (depths[nodes[at].function]++ == 0)
            cost_add(&PROFILE_AT(profile, function, nodes[at].function)->total, nodes[at].total);
        uint32_t next = nodes[at].first_child;
        for (; at && !next; at = nodes[at].parent) {
            depths[nodes[at].function]--;
            next = nodes[at].next_sibling;
        }
        at = next;
    }
    vector_free(&list);
}

static void clear_sums(struct profile *profile)
{
    const struct cost none = {0};
    for (size_t i = 0; i < profile->functions.count; i++) {
        struct profile_function *function = PROFILE_AT(profile, function, i);
        function->self = function->total = function->own = none;
        function->calls = function->wait_ns = 0;
        function->longest_wait = 0;
    }
    for (size_t i = 0; i < profile->threads.count; i++) {
        PROFILE_AT(profile, thread, i)->self = none;
        PROFILE_AT(profile, thread, i)->wait_ns = 0;
        PROFILE_AT(profile, thread, i)->longest_wait = 0;
    }
    for (size_t i = 0; i < profile->nodes.count; i++)
        PROFILE_AT(profile, node, i)->total = none;
    for (size_t i = 0; i < profile->modules.count; i++)
        PROFILE_AT(profile, module, i)->self = none;
    for (size_t i = 0; i < profile->phases.count; i++)
        PROFILE_AT(profile, phase, i)->self = none;
    profile->waits.count = 0;
    profile->wait_ns = profile->cut_samples = 0;
}

void profile_sum(struct profile *profile)
{
    clear_sums(profile);
    const struct profile_tally *tallies = profile->tallies.items;
    struct profile_node *nodes = profile->nodes.items;
    for (size_t i = 0; i < profile->tallies.count; i++) {
        struct profile_tally tally = tallies[i];
        struct profile_function *function =
            PROFILE_AT(profile, function, nodes[tally.node].function);
        cost_add(&nodes[tally.node].total, tally.cost);
        cost_add(&function->self, tally.cost);
        cost_add(&PROFILE_AT(profile, module, function->module)->self, tally.cost);
        cost_add(&PROFILE_AT(profile, thread, tally.thread)->self, tally.cost);
        cost_add(&PROFILE_AT(profile, phase, tally.phase)->self, tally.cost);
        if (tally.flags & RECORD_TALLY_CUT)
            profile->cut_samples += tally.cost.samples;
    }
    for (size_t i = profile->nodes.count - 1; i > 0; i--)
        cost_add(&nodes[nodes[i].parent].total, nodes[i].total);
    profile->cost = nodes[0].total;
    sum_totals(profile);
    for (size_t i = 0; i < profile->arcs.count; i++) {
        const struct profile_arc *arc = PROFILE_AT(profile, arc, i);
        PROFILE_AT(profile, function, arc->callee)->calls += arc->count;
    }
    roles_assign(profile);
    waits_sum(profile);
}

/* All at once, since it may take another program. */
static void demangle_microsoft(struct profile *profile)
{
    struct vector names = {0};
    for (size_t i = 1; i < profile->functions.count; i++) {
        struct profile_function *function = PROFILE_AT(profile, function, i);
        if (function->symbol && function->name[0] == '?')
            *APPEND(&names, const char **) = &function->name;
    }
    if (names.count)
        pdb_demangle(names.items, names.count);
    vector_free(&names);
}

void profile_load(struct profile *profile, const char *const *paths, size_t count)
{
    profile_load_with(profile, paths, count, 0);
}

void profile_load_with(struct profile *profile, const char *const *paths, size_t count,
                       uint32_t flags)
{
    begin(profile);
    profile->flags = flags;
    for (size_t i = 0; i < count; i++) {
        struct input input;
        input_open(&input, paths[i]);
        profile_add(profile, &input);
        profile->recording_count++;
        input_close(&input);
    }
    demangle_microsoft(profile);
    profile_sum(profile);
}

void profile_free(struct profile *profile)
{
    struct vector *vectors[] = {&profile->modules, &profile->functions, &profile->nodes,
                                &profile->threads, &profile->phases,    &profile->tallies,
                                &profile->arcs,    &profile->waits};
    for (size_t i = 1; i < profile->modules.count; i++)
        symbols_close(PROFILE_AT(profile, module, i)->symbols);
    for (size_t i = 0; i < COUNT_OF(vectors); i++)
        vector_free(vectors[i]);
    table_free(&profile->module_index);
    table_free(&profile->function_index);
    table_free(&profile->node_index);
    table_free(&profile->arc_index);
    table_free(&profile->phase_index);
}

bool profile_shows(const struct profile *profile, uint32_t function)
{
    uint32_t module = PROFILE_AT(profile, function, function)->module;
    return !PROFILE_AT(profile, module, module)->is_left_out;
}

uint64_t profile_unexplained_ns(const struct profile *profile)
{
    return excess_u64(profile->header.process_cpu_ns,
                      profile->cost.cpu_ns + profile->left_out_ns + profile->header.sampler_cpu_ns);
}

uint64_t profile_unattributed_ns(const struct profile *profile)
{
    return PROFILE_AT(profile, function, FUNCTION_UNKNOWN)->self.cpu_ns +
           PROFILE_AT(profile, function, FUNCTION_NOT_SAMPLED)->self.cpu_ns;
}

double profile_achieved_hz(const struct profile *profile)
{
    const struct record_header *header = &profile->header;
    return header->elapsed_ns ? (double)header->rounds / seconds_of(header->elapsed_ns) : 0;
}
