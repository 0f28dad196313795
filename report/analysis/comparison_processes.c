/* report/analysis/comparison_processes.c: the names by which processes are known in both runs. */
#include "report/analysis/comparison.h"

#include "base/text.h"
#include "support/arena.h"

const char *comparison_program(const struct comparison *comparison, enum side side,
                               const struct profile_process *process)
{
    const struct profile_process *first = process_at(comparison->profiles[side], 0);
    bool is_renamed = process == first || (comparison->renames_children &&
                                           text_same_caseless(process->name, first->name));
    return is_renamed ? process_at(comparison->profiles[NEW], 0)->name : process->name;
}

static bool starts_program(const struct profile *profile, const char *name)
{
    for (size_t i = 1; i < profile->processes.count; i++)
        if (text_same_caseless(process_at(profile, i)->name, name))
            return true;
    return false;
}

static bool is_first_program(const struct comparison *comparison, enum side side,
                             const struct profile_process *process)
{
    return text_same_caseless(comparison_program(comparison, side, process),
                              process_at(comparison->profiles[NEW], 0)->name);
}

static bool first_has_namesakes(const struct comparison *comparison, enum side side)
{
    const struct profile_process *first = process_at(comparison->profiles[side], 0);
    FOR_EACH (const struct profile_process, process, &comparison->profiles[side]->processes)
        if (process != first && !process->is_left_out && !first->is_left_out &&
            is_first_program(comparison, side, process))
            return true;
    return false;
}

const struct matched_name *comparison_processes(const struct comparison *comparison, enum side side)
{
    const struct profile *profile = comparison->profiles[side];
    struct matched_name *names = arena_alloc(profile->processes.count * sizeof *names);
    for (size_t i = 0; i < profile->processes.count; i++) {
        const char *name = comparison_program(comparison, side, process_at(profile, i));
        if (comparison->keeps_first_apart &&
            is_first_program(comparison, side, process_at(profile, i)))
            name = arena_format("%s [%s]", name, i ? "children" : "first process");
        names[i] = (struct matched_name){.name = name, "", .is_caseless = true};
    }
    return names;
}

void comparison_pair_processes(struct comparison *comparison)
{
    const char *old_name = process_at(comparison->profiles[OLD], 0)->name;
    comparison->renames_children = !starts_program(comparison->profiles[NEW], old_name);
    comparison->keeps_first_apart =
        first_has_namesakes(comparison, OLD) || first_has_namesakes(comparison, NEW);
}
