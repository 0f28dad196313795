/* report/model/profile.c: keeps the tallies' amounts, and derives a profile's overall figures. */
#include "report/model/profile.h"

#include "base/bytes.h"
#include "support/arena.h"

#include <string.h>

void tallies_reserve(struct profile *profile, size_t count)
{
    must_extend(&profile->tallies, count, sizeof(struct profile_tally));
    profile->tallies.count -= count;
    for (enum measure measure = MEASURE_CPU; measure <= MEASURE_WALL; measure++) {
        struct vector *column = &profile->columns[measure];
        must_extend(column, (size_t)excess_u64(profile->slot_count + count, column->count),
                    sizeof(uint64_t));
    }
}

struct profile_tally *tally_add(struct profile *profile, struct profile_tally tally)
{
    struct profile_tally *added = APPEND(&profile->tallies, struct profile_tally);
    *added = tally;
    added->slot = profile->slot_count++;
    return added;
}

void tally_set(struct profile *profile, const struct profile_tally *tally, enum measure measure,
               uint64_t amount)
{
    struct vector *column = &profile->columns[measure];
    if (amount && tally->slot >= column->count)
        must_extend(column, profile->slot_count - column->count, sizeof amount);
    if (tally->slot < column->count)
        ((uint64_t *)column->items)[tally->slot] = amount;
}

struct times tally_times(const struct profile *profile, const struct profile_tally *tally)
{
    return (struct times){tally_amount_in_any_module(profile, tally, MEASURE_SAMPLES),
                          tally_amount_in_any_module(profile, tally, MEASURE_CPU),
                          tally_amount_in_any_module(profile, tally, MEASURE_WALL),
                          tally_amount_in_any_module(profile, tally, MEASURE_KERNEL)};
}

void tally_set_times(struct profile *profile, const struct profile_tally *tally, struct times times)
{
    tally_set(profile, tally, MEASURE_SAMPLES, times.samples);
    tally_set(profile, tally, MEASURE_CPU, times.cpu_ns);
    tally_set(profile, tally, MEASURE_WALL, times.wall_ns);
    tally_set(profile, tally, MEASURE_KERNEL, times.kernel_ns);
    if (tally->flags & TALLY_MAY_WAIT)
        tally_set(profile, tally, MEASURE_WAITED, excess_u64(times.wall_ns, times.cpu_ns));
}

bool tally_mostly_waits(const struct profile *profile, const struct profile_tally *tally)
{
    struct times times = tally_times(profile, tally);
    return tally->flags & TALLY_MAY_WAIT && times.cpu_ns <= times.wall_ns / 2;
}

bool profile_shows(const struct profile *profile, uint32_t function)
{
    uint32_t module = PROFILE_AT(profile, function, function)->module;
    return !PROFILE_AT(profile, module, module)->is_left_out;
}

bool function_is_of_system(const struct profile *profile, const struct profile_function *function)
{
    const struct record_module *module = PROFILE_AT(profile, module, function->module)->record;
    return module &&
           (module->flags & (RECORD_MODULE_SYSTEM | RECORD_MODULE_MAIN)) == RECORD_MODULE_SYSTEM;
}

const char *function_marked(const struct profile_function *function, const char *name)
{
    return function->mark && *function->mark ? arena_format("%s%s", name, function->mark) : name;
}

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

uint64_t profile_unexplained_ns(const struct profile *profile)
{
    return excess_u64(profile->header.process_cpu_ns,
                      profile->whole[MEASURE_CPU] + profile->left_out[MEASURE_CPU] +
                          profile->counting_ns + profile->header.sampler_cpu_ns);
}

bool profile_kernel_is_notable(const struct profile *profile)
{
    enum { NOTABLE_NS = 100000000, NOTABLE_PERCENT = 20 };
    uint64_t kernel_ns = profile->whole[MEASURE_KERNEL];
    return profile_has(profile, MEASURE_KERNEL) && kernel_ns >= NOTABLE_NS &&
           percent_of(kernel_ns, profile->whole[MEASURE_CPU]) >= NOTABLE_PERCENT;
}

double profile_achieved_hz(const struct profile *profile)
{
    const struct record_header *header = &profile->header;
    uint64_t samples = profile->whole[MEASURE_SAMPLES];
    /* Where threads may have queued for cores, a round samples only some of them. */
    if (header->process_cpu_ns > header->elapsed_ns / 2 * 3 && samples &&
        profile->whole[MEASURE_CPU])
        return (double)samples / seconds_of(profile->whole[MEASURE_CPU]);
    uint64_t sampled_ns = record_sampled_ns(header);
    return sampled_ns ? (double)header->rounds / seconds_of(sampled_ns) : 0;
}
