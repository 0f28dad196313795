/* report/analysis/endings.c: matches the processes of two runs, and compares how they ended. */
#include "report/analysis/comparison.h"

#include "base/bytes.h"
#include "report/model/checks.h"
#include "support/arena.h"

#include <inttypes.h>
#include <string.h>

enum { ABORT_EXIT_STATUS = 3, MAX_COUNT_NOTES = 3 };

/* Counts of one side's processes. A key is a program, or a program with its arguments. */
struct census {
    const struct profile *profile;
    struct table counts; /* by key, and by ALL or an outcome */
};

#define ALL UINT64_MAX

/* An outcome is an exit status, or one of these. */
#define NOT_KNOWN (UINT64_MAX - 1)
#define WENT_ON (UINT64_MAX - 2)

/* A child that still ran when the time of `attach` or --seconds was up might have ended in any way.
   One that `run` left idle did not end. Those that were cut short are checked apart. */
static uint64_t outcome_of(const struct profile *profile, const struct profile_process *process)
{
    const struct profile_process *first = process_at(profile, 0);
    bool was_left_idle =
        process_watches_daemons(first) && !(process->record.flags & RECORD_PROCESS_TIME_WAS_UP);
    if (process->state == PROCESS_DETACHED && (process == first || was_left_idle))
        return WENT_ON;
    return process->state == PROCESS_EXITED ? process->record.status : NOT_KNOWN;
}

static uint64_t program_key(const struct comparison *comparison, enum side side,
                            const struct profile_process *process)
{
    return hash_mix(record_name_hash(comparison_program(comparison, side, process)),
                    process == process_at(comparison->profiles[side], 0));
}

/* The first word is left out, since builds often lie in different folders. */
static uint64_t command_key(uint64_t program, const struct profile_process *process)
{
    const char *line = process->command_line ? process->command_line : "";
    line += *line == '"' ? 1 + strcspn(line + 1, "\"") : 0;
    return hash_mix(program, hash_string(line + strcspn(line, " \t")));
}

static void count_under(struct census *census, uint64_t key, const struct profile_process *process)
{
    ++*pair_value(&census->counts, key, ALL);
    ++*pair_value(&census->counts, key, outcome_of(census->profile, process));
}

static struct census census_of(const struct comparison *comparison, enum side side)
{
    struct census census = {.profile = comparison->profiles[side]};
    FOR_EACH (const struct profile_process, process, &census.profile->processes) {
        uint64_t program = program_key(comparison, side, process);
        count_under(&census, program, process);
        count_under(&census, command_key(program, process), process);
    }
    return census;
}

static uint64_t count_of(const struct census *census, uint64_t key, uint64_t which)
{
    return pair_find(&census->counts, key, which);
}

/* Whether more of these processes have that outcome here than there. Another number of them is no
   difference if every one has it, as with a tool whose success is not 0. */
static bool is_commoner(const struct census *here, const struct census *there, uint64_t key,
                        uint64_t outcome)
{
    uint64_t ours = count_of(here, key, outcome);
    uint64_t theirs = count_of(there, key, outcome);
    bool is_the_rule =
        theirs && ours == count_of(here, key, ALL) && theirs == count_of(there, key, ALL);
    return !is_the_rule && ours > theirs + count_of(there, key, NOT_KNOWN);
}

/* Returns a process that failed, or went on, where its counterpart did not; or NULL. Its arguments
   tell best which that is; but they may hold names that differ from run to run. */
static const struct profile_process *find_failure(const struct comparison *comparison,
                                                  enum side side, const struct census *here,
                                                  const struct census *there)
{
    const struct profile_process *found = NULL;
    FOR_EACH (const struct profile_process, process, &here->profile->processes) {
        uint64_t outcome = outcome_of(here->profile, process);
        if (!outcome || outcome == NOT_KNOWN)
            continue;
        uint64_t program = program_key(comparison, side, process);
        uint64_t command = command_key(program, process);
        uint64_t key = count_of(there, command, ALL) ? command : program;
        /* A new daemon is no sign of work undone. */
        if (is_commoner(here, there, key, outcome) &&
            (outcome != WENT_ON || count_of(there, key, 0)))
            found = process; /* a parent comes first, and often fails only as its child did */
    }
    return found;
}

static void check_statuses(struct comparison *comparison, enum side side, const struct census *here,
                           const struct census *there)
{
    const struct profile_process *failed = find_failure(comparison, side, here, there);
    /* The C runtime's abort leaves only an exit status, which a program may also choose. */
    if (failed)
        comparison_refuse(comparison, side,
                          arena_format("%s%s, unlike in the other run",
                                       process_ending_clause(failed),
                                       failed->record.status == ABORT_EXIT_STATUS
                                           ? ", as after abort or a failed assert"
                                           : ""));
}

static void check_cuts(struct comparison *comparison, enum side side)
{
    const struct profile *profile = comparison->profiles[side];
    size_t cut_count = 0;
    FOR_EACH (const struct profile_process, process, &profile->processes)
        if (process_is_cut_short(process) && cut_count++ == 0)
            comparison_refuse(comparison, side, process_ending_clause(process));
    if (cut_count > 1)
        comparison_note(comparison, side,
                        arena_format("%zu processes were cut short in all", cut_count));
    if (profile->unreadable)
        comparison_refuse(comparison, side, "one of its recordings may be damaged");
}

static const char *started_by(const struct profile_process *parent)
{
    return arena_format("started by %s (process %" PRIu32 ")", parent->name, parent->id);
}

static uint64_t missing_children(const struct census *census)
{
    uint64_t started = 0;
    FOR_EACH (const struct profile_process, process, &census->profile->processes)
        started += process->record.child_count;
    return excess_u64(started, census->profile->processes.count - 1);
}

/* Of a profile that lacks some children's recordings. */
static const struct profile_process *parent_of_missing(const struct profile *profile)
{
    uint64_t *found = arena_alloc((profile->processes.count + 1) * sizeof *found);
    FOR_EACH (const struct profile_process, process, &profile->processes)
        found[process->parent]++;
    size_t at = profile->processes.count - 1;
    while (at && process_at(profile, at)->record.child_count <= found[at + 1])
        at--;
    return process_at(profile, at);
}

/* Runs that lack as many recordings as each other can still be compared, by what is left. */
static void check_recordings(struct comparison *comparison, enum side side,
                             const struct census *here, const struct census *there)
{
    FOR_EACH (const struct profile_process, process, &here->profile->processes)
        if (process->lost_children && !comparison->cut_short) /* a warning is among the notes */
            comparison->cut_short =
                arena_format("%s: %s; %s", side_names[side], checks_lost_children(here->profile),
                             started_by(process));
    uint64_t missing = missing_children(here);
    if (missing)
        (missing > missing_children(there) ? comparison_refuse : comparison_note)(
            comparison, side,
            arena_format("child processes whose recordings are missing: %" PRIu64
                         ", %s; keep the run's whole folder",
                         missing, started_by(parent_of_missing(here->profile))));
}

/* Whether the old run's processes of one program had enough of the measure to sway a verdict. */
static bool is_notable(const struct comparison *comparison, uint64_t program)
{
    const struct profile *old = comparison->profiles[OLD];
    uint64_t amount = 0;
    FOR_EACH (const struct row, row, &groups_by(old, BY_PROCESS)->rows)
        if (row->position && program_key(comparison, OLD, process_at(old, row->number)) == program)
            amount += row_amount(row, PART_SELF, comparison->measure);
    return percent_of(amount, old->whole[comparison->measure]) >= NOTABLE_MODULE_PERCENT;
}

/* A new build may start a program more or less often. But if it never does, work may be undone. */
static void check_programs(struct comparison *comparison, const struct census *new,
                           const struct census *old)
{
    struct table seen = {0};
    size_t note_count = 0;
    FOR_EACH (const struct profile_process, process, &old->profile->processes) {
        uint64_t program = program_key(comparison, OLD, process);
        uint64_t before = count_of(old, program, ALL);
        uint64_t after = count_of(new, program, ALL);
        if (before == after || (*pair_value(&seen, program, 0))++)
            continue;
        if (!after && is_notable(comparison, program))
            comparison_refuse(
                comparison, NEW,
                arena_format("it has no child process %s, unlike the old run", process->name));
        else if (note_count++ < MAX_COUNT_NOTES)
            comparison_note(comparison, NEW,
                            arena_format("child processes named %s: %" PRIu64
                                         ", where the old run had %" PRIu64,
                                         process->name, after, before));
    }
    table_free(&seen);
}

void comparison_check_endings(struct comparison *comparison, enum side side)
{
    struct census here = census_of(comparison, side);
    struct census there = census_of(comparison, side == OLD ? NEW : OLD);
    check_cuts(comparison, side);
    check_statuses(comparison, side, &here, &there);
    check_recordings(comparison, side, &here, &there);
    if (side == NEW)
        check_programs(comparison, &here, &there);
    table_free(&here.counts);
    table_free(&there.counts);
}
