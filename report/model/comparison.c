/* report/model/comparison.c: matches functions across builds, and works out the noise. */
#include "report/model/comparison.h"

#include "base/bytes.h"
#include "base/text.h"
#include "report/model/checks.h"
#include "support/arena.h"

#include <math.h>
#include <string.h>

/* Windows' CPU clock advances in steps of this size, and Wine's in smaller ones. The noise is
   three standard deviations, since many functions are judged at once. */
enum { CLOCK_STEP_NS = 15625000, DEVIATIONS = 3 };

static uint64_t distance(const uint64_t *pair)
{
    return max_u64(pair[OLD], pair[NEW]) - min_u64(pair[OLD], pair[NEW]);
}

bool change_is_noise(const struct change *change)
{
    return distance(change->ns) <= change->noise_ns;
}

double change_seconds(const struct change *change)
{
    return ((double)change->ns[NEW] - (double)change->ns[OLD]) / 1e9;
}

double change_percent(const struct change *change)
{
    return 100 * ((double)change->ns[NEW] - (double)change->ns[OLD]) / (double)change->ns[OLD];
}

/* A total is read from each thread's clock, whose two ends are each off by up to a step. */
static double clock_variance(const struct profile *profile)
{
    uint64_t threads = 0;
    for (size_t i = 0; i < profile->threads.count; i++) {
        struct cost cost = PROFILE_AT(profile, thread, i)->self;
        threads += cost.cpu_ns || cost.samples;
    }
    return (double)max_u64(threads, 1) * CLOCK_STEP_NS * CLOCK_STEP_NS / 6;
}

/* The samples in a function follow a binomial distribution. One hit and one miss are added
   (Laplace), so that a share of 0% or 100% still has some variance. */
static double share_variance(const struct profile *profile, uint64_t ns, double of_clock)
{
    double whole = (double)profile->cost.cpu_ns;
    double samples = (double)profile->cost.samples;
    double share = (percent_of(ns, profile->cost.cpu_ns) / 100 * samples + 1) / (samples + 2);
    return whole * whole * share * (1 - share) / (samples + 2) + share * share * of_clock;
}

static void add_noise(struct comparison *comparison)
{
    const struct profile *const *profiles = comparison->profiles;
    double clocks[] = {clock_variance(profiles[OLD]), clock_variance(profiles[NEW])};
    comparison->total.noise_ns = (uint64_t)(DEVIATIONS * sqrt(clocks[OLD] + clocks[NEW]));
    FOR_EACH (struct change, change, &comparison->changes) {
        double variance = share_variance(profiles[OLD], change->ns[OLD], clocks[OLD]) +
                          share_variance(profiles[NEW], change->ns[NEW], clocks[NEW]);
        change->noise_ns = (uint64_t)(DEVIATIONS * sqrt(variance));
    }
}

/* How the functions of the exes, or of all modules of one name, are matched. */
struct pairing {
    const struct profile_module *first;
    const char *name;   /* the same on both sides: the new one */
    bool folds_all;     /* only one side has names, or neither has */
    bool folds_offsets; /* an offset means nothing in another build */
};

struct pairings {
    struct vector list;
    struct table index;
};

static struct pairing *pairing_of(struct pairings *pairings, const struct profile_module *module)
{
    bool is_exe = module->record->flags & RECORD_MODULE_MAIN;
    return PAIR_ITEM(&pairings->index, is_exe, is_exe ? 0 : record_name_hash(module->name),
                     &pairings->list, struct pairing, .first = module);
}

static void add_pairings(struct pairings *pairings, const struct profile *profile)
{
    for (size_t i = 1; i < profile->modules.count; i++) {
        const struct profile_module *module = PROFILE_AT(profile, module, i);
        struct pairing *pairing = pairing_of(pairings, module);
        const struct profile_module *first = pairing->first;
        pairing->name = module->name;
        pairing->folds_all |= !module->path != !first->path ||
                              module->status.has_symbols != first->status.has_symbols;
        pairing->folds_offsets |= !record_module_same(module->record, first->record);
    }
}

static void add_note(struct comparison *comparison, enum side side, const char *note)
{
    *APPEND(&comparison->notes, const char *) =
        arena_format("%s: %s", side == OLD ? "old" : "new", note);
}

static const struct pairing *pair_modules(struct comparison *comparison, enum side side,
                                          struct pairings *all)
{
    const struct profile *profile = comparison->profiles[side];
    struct pairing *pairings = arena_alloc(profile->modules.count * sizeof *pairings);
    pairings[0].name = "";
    for (size_t i = 1; i < profile->modules.count; i++) {
        const struct profile_module *module = PROFILE_AT(profile, module, i);
        pairings[i] = *pairing_of(all, module);
        if (module->record->flags & RECORD_MODULE_SYSTEM ||
            percent_of(module->self.cpu_ns, profile->cost.cpu_ns) < NOTABLE_MODULE_PERCENT)
            continue;
        if (!module->path)
            add_note(comparison, side,
                     arena_format("the %s that was profiled is gone, so its functions cannot be "
                                  "named; keep it beside the recording, or pass --symbols DIR",
                                  module->name));
        else if (!module->status.has_symbols &&
                 (pairings[i].folds_all || pairings[i].folds_offsets))
            add_note(comparison, side,
                     arena_format("%s has no symbols, so its functions cannot all be matched",
                                  module->name));
    }
    return pairings;
}

static void add_side(struct comparison *comparison, enum side side, struct table *index,
                     struct pairings *all)
{
    const struct profile *profile = comparison->profiles[side];
    const struct pairing *pairings = pair_modules(comparison, side, all);
    comparison->total.ns[side] = profile->cost.cpu_ns;
    for (size_t i = 1; i < profile->functions.count; i++) {
        const struct profile_function *function = PROFILE_AT(profile, function, i);
        const struct pairing *pairing = &pairings[function->module];
        if (!function->self.cpu_ns && !function->calls)
            continue;
        const char *name = function->name;
        if (pairing->folds_all)
            name = "[all functions]";
        else if (pairing->folds_offsets && !function->symbol)
            name = "[unnamed functions]";
        struct change *change =
            PAIR_ITEM(index, hash_string(pairing->name), hash_string(name), &comparison->changes,
                      struct change, .name = name, .module = pairing->name);
        change->ns[side] += function->self.cpu_ns;
        change->calls[side] += name == function->name ? function->calls : 0;
    }
    if (profile->unfinished_count)
        add_note(comparison, side,
                 "unfinished recording; the program was killed or is still running");
    if (record_has_losses(&profile->header))
        add_note(comparison, side, "some data was lost; tickprof report says how much");
    for (const char *const *warning = checks_warnings(profile); *warning; warning++)
        add_note(comparison, side, *warning);
    if (!(profile->header.flags & RECORD_ALL_THREADS))
        add_note(comparison, side, "only threads that called moncontrol(1) were profiled");
    if (checks_sample_advice(profile))
        add_note(comparison, side, checks_sample_advice(profile));
}

static bool matters_more(const void *first, const void *second)
{
    const struct change *a = first;
    const struct change *b = second;
    if (change_is_noise(a) != change_is_noise(b))
        return change_is_noise(b);
    if (distance(a->ns) != distance(b->ns))
        return distance(a->ns) > distance(b->ns);
    if (distance(a->calls) != distance(b->calls))
        return distance(a->calls) > distance(b->calls);
    return strcmp(a->name, b->name) < 0;
}

void comparison_make(struct comparison *comparison)
{
    struct table index = {0};
    struct pairings all = {0};
    for (enum side side = OLD; side < SIDE_COUNT; side++)
        add_pairings(&all, comparison->profiles[side]);
    for (enum side side = OLD; side < SIDE_COUNT; side++)
        add_side(comparison, side, &index, &all);
    vector_free(&all.list);
    table_free(&all.index);
    table_free(&index);
    add_noise(comparison);
    need_memory(vector_sort(&comparison->changes, sizeof(struct change), matters_more));
}

void comparison_free(struct comparison *comparison)
{
    vector_free(&comparison->changes);
    vector_free(&comparison->notes);
}

bool comparison_regressed(const struct comparison *comparison)
{
    const struct change *total = &comparison->total;
    return comparison->has_limit && total->ns[NEW] > total->ns[OLD] && !change_is_noise(total) &&
           (!total->ns[OLD] || change_percent(total) > comparison->limit_percent);
}
