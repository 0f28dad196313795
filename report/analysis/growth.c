/* report/analysis/growth.c: narrows a regression down to a process, then a function, then a line.
 */
#include "report/analysis/growth.h"

#include "base/bytes.h"
#include "report/analysis/moved_lines.h"
#include "support/arena.h"

#include <string.h>

/* When one thread gets slower, each that waits for it does too. So wall-clock time is searched in
   ever wider circles, until one holds half of the growth. */
enum circle { NOT_WAITING, NOT_WAITING_FOR_OTHERS, ALL_TALLIES };

enum step { BY_PROGRAM, BY_OWN_FUNCTION, STEP_COUNT };

/* A tally with some of the measure, and what it is known by in both runs. */
struct share {
    enum side side;
    const struct profile_tally *tally;
    const char *process;
    uint64_t amount;
    enum circle circle; /* the narrowest that holds it */
    uint64_t keys[STEP_COUNT];
};

struct candidate {
    uint64_t key;
    uint64_t sums[SIDE_COUNT];
};

static enum circle circle_of(const struct profile *profile, const struct profile_tally *tally)
{
    static const char *const calls[] = {"WaitFor", "RemoveIoCompletion", "GetMessage"};
    if (!tally_mostly_waits(profile, tally))
        return NOT_WAITING;
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (strstr(node_function(profile, tally->node)->full_name, calls[i]))
            return ALL_TALLIES;
    return NOT_WAITING_FOR_OTHERS;
}

static struct matched_name function_of(const struct comparison *comparison,
                                       const struct share *share)
{
    return comparison
        ->names[share->side][tally_owner(comparison->profiles[share->side], share->tally)];
}

static void add_shares(struct vector *shares, const struct comparison *comparison, enum side side)
{
    const struct profile *profile = comparison->profiles[side];
    const struct matched_name *processes = comparison_processes(comparison, side);
    FOR_EACH (const struct profile_tally, tally, &profile->tallies) {
        struct share share = {side, tally,
                              .amount = tally_amount(profile, tally, comparison->measure)};
        if (!share.amount || !tally->node)
            continue;
        share.circle =
            comparison->measure == MEASURE_WALL ? circle_of(profile, tally) : ALL_TALLIES;
        struct matched_name process =
            processes[PROFILE_AT(profile, thread, tally->thread)->process];
        share.process = process.name;
        share.keys[BY_PROGRAM] = matched_name_hash(process);
        share.keys[BY_OWN_FUNCTION] = matched_name_hash(function_of(comparison, &share));
        *APPEND(shares, struct share) = share;
    }
}

static double increase(const uint64_t *sums)
{
    return (double)sums[NEW] - (double)sums[OLD];
}

static enum circle choose_circle(const struct comparison *comparison, const struct vector *shares)
{
    enum circle circle = NOT_WAITING;
    for (; circle < ALL_TALLIES; circle++) {
        uint64_t sums[SIDE_COUNT] = {0};
        FOR_EACH (const struct share, share, shares)
            sums[share->side] += share->circle <= circle ? share->amount : 0;
        if (2 * increase(sums) >= (double)delta_size(comparison_judged(comparison)))
            break;
    }
    return circle;
}

/* Keeps only the shares of the key that grew most within the circle. */
static void narrow(struct vector *shares, enum circle circle, enum step step)
{
    struct vector candidates = {0};
    struct table index = {0};
    FOR_EACH (const struct share, share, shares)
        if (share->circle <= circle)
            PAIR_ITEM(&index, share->keys[step], 0, &candidates, struct candidate,
                      .key = share->keys[step])
                ->sums[share->side] += share->amount;
    double most = 0;
    uint64_t key = 0;
    FOR_EACH (const struct candidate, candidate, &candidates)
        if (increase(candidate->sums) > most) {
            most = increase(candidate->sums);
            key = candidate->key;
        }
    size_t kept = 0;
    FOR_EACH (const struct share, share, shares)
        if (most > 0 && share->keys[step] == key)
            ((struct share *)shares->items)[kept++] = *share;
    shares->count = kept;
    vector_free(&candidates);
    table_free(&index);
}

static void find_line(struct growth *growth, const struct comparison *comparison,
                      const struct vector *shares, enum circle circle)
{
    struct vector lines[SIDE_COUNT] = {0};
    struct table indexes[SIDE_COUNT] = {0};
    FOR_EACH (const struct share, share, shares) {
        const struct profile *profile = comparison->profiles[share->side];
        uint32_t owner = PROFILE_AT(profile, level, share->tally->level)->owner;
        const struct profile_site *site = level_site(profile, owner ? owner : share->tally->level);
        if (site->file && share->circle <= circle)
            PAIR_ITEM(&indexes[share->side], hash_string(site->file), site->line,
                      &lines[share->side], struct costly_line, site->file, site->line,
                      .first_line = PROFILE_AT(profile, function, site->function)->line)
                ->amount += (double)share->amount;
    }
    /* If the old build has no lines, the costliest new one need not be the one that grew. */
    const struct costly_line *line =
        lines[OLD].count || !growth->delta.amounts[OLD] || lines[NEW].count == 1
            ? moved_lines_most_grown(&lines[OLD], &lines[NEW])
            : NULL;
    growth->file = line ? line->file : NULL;
    growth->line = line ? line->line : 0;
    for (enum side side = OLD; side < SIDE_COUNT; side++) {
        vector_free(&lines[side]);
        table_free(&indexes[side]);
    }
}

const struct growth *growth_find(const struct comparison *comparison)
{
    struct vector shares = {0};
    struct growth *growth = NULL;
    for (enum side side = OLD; side < SIDE_COUNT; side++)
        add_shares(&shares, comparison, side);
    enum circle circle = choose_circle(comparison, &shares);
    for (enum step step = 0; step < STEP_COUNT; step++)
        narrow(&shares, circle, step);
    if (shares.count) {
        const struct share *last = (const struct share *)shares.items + shares.count - 1;
        growth = arena_alloc(sizeof *growth);
        const struct profile *profile = comparison->profiles[last->side];
        uint32_t process = PROFILE_AT(profile, thread, last->tally->thread)->process;
        growth->process = last->process;
        growth->program = comparison_program(comparison, last->side, process_at(profile, process));
        growth->function = function_of(comparison, last);
        FOR_EACH (const struct share, share, &shares)
            growth->delta.amounts[share->side] += share->amount;
        find_line(growth, comparison, &shares, circle);
    }
    vector_free(&shares);
    return growth;
}
