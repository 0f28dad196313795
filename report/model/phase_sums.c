/* report/model/phase_sums.c: sums tallies up the tree of phases. */
#include "report/model/phase_sums.h"

#include "support/arena.h"

#include <string.h>

const char *phase_path(const struct profile *profile, uint32_t phase)
{
    static const char separator[] = " > ";
    const size_t gap = sizeof separator - 1;
    const struct profile_phase *phases = profile->phases.items;
    if (!phase)
        return "[no phase]";
    size_t end = 0;
    for (uint32_t at = phase; at; at = phases[at].parent)
        end += strlen(phases[at].name) + (phases[at].parent ? gap : 0);
    char *path = arena_alloc(end + 1);
    for (uint32_t at = phase; at; at = phases[at].parent) {
        size_t length = strlen(phases[at].name);
        end -= length;
        memcpy(path + end, phases[at].name, length);
        if (phases[at].parent) {
            end -= gap;
            memcpy(path + end, separator, gap);
        }
    }
    return path;
}

struct sums {
    struct vector list;
    struct table index;
};

static struct phase_sum *sum_of(struct sums *sums, uint32_t phase, uint32_t thread)
{
    return PAIR_ITEM(&sums->index, phase, thread, &sums->list, struct phase_sum, .phase = phase,
                     .thread = thread);
}

/* For each phase, the one that it is summed under. */
static const uint32_t *keys_of(const struct profile *profile, bool by_name)
{
    uint32_t *keys = arena_alloc(profile->phases.count * sizeof *keys);
    struct table firsts = {0};
    for (uint32_t i = 1; i < profile->phases.count; i++) {
        const char *name = PROFILE_AT(profile, phase, i)->name;
        uint32_t *first = pair_value(&firsts, by_name ? 0 : i, hash_string(name));
        keys[i] = *first = *first ? *first : i;
    }
    table_free(&firsts);
    return keys;
}

static bool costs_more(const void *a, const void *b)
{
    return ((const struct phase_sum *)a)->total.cpu_ns >
           ((const struct phase_sum *)b)->total.cpu_ns;
}

struct vector phases_sum(const struct profile *profile, uint32_t split)
{
    const struct profile_phase *phases = profile->phases.items;
    const struct profile_tally *tallies = profile->tallies.items;
    bool by_name = split & PHASES_BY_NAME;
    bool by_thread = split & PHASES_BY_THREAD;
    const uint32_t *keys = keys_of(profile, by_name);
    size_t *counted_for = arena_alloc(profile->phases.count * sizeof *counted_for);
    struct sums sums = {0};
    for (uint32_t i = 1; i < profile->phases.count && !by_thread; i++)
        if (!phases[i].is_left_out)
            sum_of(&sums, keys[i], 0);
    for (size_t i = 0; i < profile->tallies.count; i++) {
        if (by_name && !tallies[i].phase)
            continue;
        uint32_t thread = by_thread ? tallies[i].thread : 0;
        uint32_t at = tallies[i].phase;
        cost_add(&sum_of(&sums, keys[at], thread)->self, tallies[i].cost);
        do {
            if (counted_for[keys[at]] != i + 1) {
                struct phase_sum *sum = sum_of(&sums, keys[at], thread);
                cost_add(&sum->total, tallies[i].cost);
                heap_cost_add(&sum->heap, profile_heap_cost(profile, &tallies[i]));
            }
            counted_for[keys[at]] = i + 1;
            at = phases[at].parent;
        } while (at && !phases[at].is_left_out);
    }
    table_free(&sums.index);
    need_memory(vector_sort(&sums.list, sizeof(struct phase_sum), costs_more));
    return sums.list;
}
