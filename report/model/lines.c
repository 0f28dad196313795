/* report/model/lines.c: groups sites into lines, and sums the stacks that pass through each. */
#include "report/model/lines.h"

#include "report/model/waits.h"
#include "support/arena.h"

static struct line_sums group_sites(const struct profile *profile, bool by_address)
{
    struct line_sums lines = {0};
    struct table files = {0};
    struct table index = {0};
    uint32_t *positions = must_extend(&lines.of_site, profile->sites.count, sizeof *positions);
    APPEND(&lines.sums, struct line_sum);
    for (size_t i = 1; i < profile->sites.count; i++) {
        const struct profile_site *site = PROFILE_AT(profile, site, i);
        /* Sites come in the order of their addresses, so neighbours often share a line. */
        if (!by_address && site->function == site[-1].function && site->line == site[-1].line &&
            site->file == site[-1].file) {
            positions[i] = positions[i - 1];
            continue;
        }
        uint32_t *file = pair_value(&files, (uintptr_t)site->file, 0);
        if (!*file)
            *file = (uint32_t)files.count;
        const struct line_sum *sum = PAIR_ITEM(
            &index, (uint64_t)*file << 32 | (by_address ? site->rva : 0),
            (uint64_t)site->function << 32 | site->line, &lines.sums, struct line_sum,
            .function = site->function, .line = site->line, .file = site->file, .rva = site->rva);
        positions[i] = (uint32_t)(sum - (const struct line_sum *)lines.sums.items);
    }
    table_free(&files);
    table_free(&index);
    return lines;
}

struct branch {
    uint32_t first_child, next_sibling;
    struct cost total;
};

/* Only a line's outermost level on each stack counts, so recursion is counted once. */
static void sum_totals(const struct profile *profile, const struct line_sums *lines,
                       const struct branch *tree)
{
    const struct profile_level *levels = profile->levels.items;
    const uint32_t *positions = lines->of_site.items;
    struct vector list = {0};
    uint32_t *depths = must_extend(&list, lines->sums.count, sizeof *depths);
    for (uint32_t at = tree[0].first_child; at;) {
        if (depths[positions[levels[at].site]]++ == 0)
            cost_add(&lines_of_site(lines, levels[at].site)->total, tree[at].total);
        uint32_t next = tree[at].first_child;
        for (; at && !next; at = levels[at].parent) {
            depths[positions[levels[at].site]]--;
            next = tree[at].next_sibling;
        }
        at = next;
    }
    vector_free(&list);
}

struct vector lines_own_levels(const struct profile *profile)
{
    struct vector list = {0};
    uint32_t *own_levels = must_extend(&list, profile->levels.count, sizeof *own_levels);
    for (uint32_t i = 1; i < profile->levels.count; i++)
        own_levels[i] = PROFILE_AT(profile, function, lines_site(profile, i)->function)->is_own
                            ? i
                            : own_levels[PROFILE_AT(profile, level, i)->parent];
    return list;
}

static void sum_selves(const struct profile *profile, const struct line_sums *lines)
{
    const struct profile_level *levels = profile->levels.items;
    struct vector own_levels = lines_own_levels(profile);
    FOR_EACH (const struct profile_tally, tally, &profile->tallies) {
        uint32_t level = ((const uint32_t *)own_levels.items)[tally->level];
        struct line_sum *owner = lines_of_site(lines, levels[level ? level : tally->level].site);
        cost_add(&lines_of_site(lines, levels[tally->level].site)->self, tally->cost);
        cost_add(&owner->own, tally->cost);
        if (tally->cost.wall_ns > tally->cost.cpu_ns && waits_include(profile, tally))
            owner->wait_ns += tally->cost.wall_ns - tally->cost.cpu_ns;
    }
    vector_free(&own_levels);
}

static struct line_sums sum(const struct profile *profile, bool by_address)
{
    struct line_sums lines = group_sites(profile, by_address);
    const struct profile_level *levels = profile->levels.items;
    struct vector list = {0};
    struct branch *tree = must_extend(&list, profile->levels.count, sizeof *tree);
    sum_selves(profile, &lines);
    const struct vector *all = profile->tallies_of_all_modules.count
                                   ? &profile->tallies_of_all_modules
                                   : &profile->tallies;
    FOR_EACH (const struct profile_tally, tally, all)
        cost_add(&tree[tally->level].total, tally->cost);
    for (uint32_t i = (uint32_t)profile->levels.count - 1; i > 0; i--) {
        struct branch *parent = &tree[levels[i].parent];
        cost_add(&parent->total, tree[i].total);
        tree[i].next_sibling = parent->first_child;
        parent->first_child = i;
    }
    sum_totals(profile, &lines, tree);
    vector_free(&list);
    FOR_EACH (const struct profile_arc, arc, &profile->arcs)
        lines_of_site(&lines, arc->site)->calls += arc->count;
    return lines;
}

struct line_sums lines_sum(const struct profile *profile)
{
    return sum(profile, false);
}

struct line_sums lines_sum_by_address(const struct profile *profile)
{
    return sum(profile, true);
}

void lines_free(struct line_sums *lines)
{
    vector_free(&lines->sums);
    vector_free(&lines->of_site);
}
