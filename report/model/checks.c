/* report/model/checks.c: finds more CPU time than can have been used, and says what else is in
 * doubt. */
#include "report/model/checks.h"

#include "base/bytes.h"
#include "report/model/keys.h"
#include "report/model/moments.h"
#include "report/model/waits.h"
#include "support/arena.h"
#include "support/message.h"

#include <inttypes.h>

enum {
    ROUNDING_NS = 32000000,        /* two steps of a coarse clock */
    STALE_NS = 150000000,          /* how far a killed process's totals may lag behind a thread's */
    LIFETIME_SLACK_NS = 300000000, /* a thread may be seen late, and short ones pool their time */
    NOTABLE_GAP_NS = 100000000,    /* or a hundredth of the run */
    POOLED_PERIODS = 6,
    NOTABLE_ESTIMATE_PERCENT = 1,
    NOTABLE_OVERHEAD_PERCENT = 10,
    NOTABLE_OVERHEAD_NS = 50000000, /* less may be a stray sample or two */
    FEW_SAMPLES = 50,
    MAX_WARNINGS = 12
};

static uint64_t beyond(uint64_t used_ns, uint64_t limit_ns, uint64_t slack_ns)
{
    return excess_u64(used_ns, limit_ns) > slack_ns ? used_ns - limit_ns : 0;
}

/* A thread's start and end count from the profile's start, but `elapsed_ns` from its last reset. */
static uint64_t beyond_lifetime(const struct record_header *header,
                                const struct record_thread *thread, uint64_t cpu_ns)
{
    uint64_t life_ns = header->elapsed_ns;
    if (thread->end_ns)
        life_ns = min_u64(life_ns, excess_u64(thread->end_ns, thread->start_ns));
    /* A quarter is allowed because the conversion from cycles to time is itself an estimate. */
    return beyond(cpu_ns, life_ns,
                  life_ns / 4 + LIFETIME_SLACK_NS +
                      POOLED_PERIODS * UINT64_C(1000000000) / header->rate_hz);
}

static void add_overhead(struct profile *profile, const struct recording *recording)
{
    for (size_t i = 0; i < recording->tallies.count; i++) {
        const struct record_tally *tally = recording_tally(recording, i);
        uint64_t cpu_ns = tally->flags & RECORD_TALLY_WAITING ? 0 : tally->cpu_ns;
        profile->recorded_ns += cpu_ns;
        profile->overhead_ns += tally->flags & RECORD_TALLY_OVERHEAD ? cpu_ns : 0;
    }
    for (size_t i = 0; i < recording->arcs.count; i++) {
        const struct record_arc *arc = recording_arc(recording, i);
        bool is_patched = arc->import && !arc->to_module;
        profile->has_patched_calls |= arc->count && is_patched;
        profile->has_built_in_calls |= arc->count && !is_patched;
    }
}

void checks_add(struct profile *profile, const struct recording *recording)
{
    const struct record_header *header = recording->header;
    bool totals_are_final = header->flags & RECORD_FINISHED && !header->gap_ns;
    uint64_t lag_ns = totals_are_final ? ROUNDING_NS : STALE_NS;
    struct vector list = {0};
    uint64_t *cpu_ns = must_extend(&list, recording->threads.count + 1, sizeof *cpu_ns);
    for (size_t i = 0; i < recording->tallies.count; i++)
        cpu_ns[recording_tally(recording, i)->thread] += recording_tally(recording, i)->cpu_ns;
    uint64_t total_ns = 0;
    uint64_t slack_ns = 2 * (uint64_t)ROUNDING_NS;
    uint64_t by_threads_ns = 0;
    for (size_t id = 1; id < recording->threads.count; id++) {
        const struct record_thread *thread = recording_thread(recording, id);
        total_ns += cpu_ns[id];
        slack_ns += min_u64(cpu_ns[id], lag_ns);
        /* Short-lived threads share one record, which has no id and so no lifetime to check. */
        uint64_t over_ns =
            thread && thread->system_id ? beyond_lifetime(header, thread, cpu_ns[id]) : 0;
        profile->overbilled_threads += over_ns != 0;
        by_threads_ns += over_ns;
    }
    uint64_t by_process_ns =
        header->flags & RECORD_CYCLE_TIMES ? 0 : beyond(total_ns, header->process_cpu_ns, slack_ns);
    profile->overbilled_ns += max_u64(by_threads_ns, by_process_ns);
    vector_free(&list);
    add_overhead(profile, recording);
    profile->counting_ns += recording->counting_ns;
}

static uint64_t self_ns_of(const struct profile *profile, uint32_t function, enum measure clock)
{
    const struct row *row = function_row(profile, function);
    return row->is_left_out ? 0 : row_amount(row, PART_SELF, clock);
}

uint64_t checks_unattributed_ns(const struct profile *profile, enum measure clock)
{
    return self_ns_of(profile, FUNCTION_UNKNOWN, clock) +
           self_ns_of(profile, FUNCTION_NOT_SAMPLED, clock);
}

static double overhead_percent_of(uint64_t overhead_ns, uint64_t cpu_ns)
{
    return overhead_ns < NOTABLE_OVERHEAD_NS ? 0 : percent_of(overhead_ns, cpu_ns);
}

/* Of what is shown, or else of the whole: a selection can hide the row, but not its effect. */
static double overhead_percent(const struct profile *profile)
{
    uint64_t shown_ns =
        profile->functions.count ? self_ns_of(profile, FUNCTION_PROFILER, MEASURE_CPU) : 0;
    double shown = overhead_percent_of(shown_ns, profile->whole[MEASURE_CPU]);
    return shown > NOTABLE_OVERHEAD_PERCENT
               ? shown
               : overhead_percent_of(profile->overhead_ns, profile->recorded_ns);
}

static const char *overhead_advice(const struct profile *profile)
{
    if (profile->has_wrappers)
        return "profile time in a run without --heap, --locks, --waits and --io";
    if (profile->has_built_in_calls)
        return "build without -pg or counting import libraries";
    if (profile->has_patched_calls)
        return "use --calls none, or TICKPROF_CALLS=none for a linked program";
    return "take fewer snapshots and dumps";
}

/* Names the first process that ended so, and counts the others. NULL if there is none. */
static const char *ending_warning(const struct profile *profile, enum process_state state)
{
    const struct profile_process *first = NULL;
    size_t count = 0;
    FOR_EACH (const struct profile_process, process, &profile->processes)
        if (process->state == state && !process->is_left_out && !count++)
            first = process;
    if (count > 1)
        return arena_format("%s, and %zu more ended early too; see report --by process",
                            process_ending_clause(first), count - 1);
    return first ? arena_format("%s; its profile ends there", process_ending_clause(first)) : NULL;
}

const char *checks_lost_children(const struct profile *profile)
{
    uint64_t count = 0;
    FOR_EACH (const struct profile_process, process, &profile->processes)
        count += process->lost_children;
    return count ? arena_format(
                       "the time of %s is missing, as the profiler could not be loaded there",
                       count_text(count, "child process"))
                 : NULL;
}

const char **checks_run_warnings(const struct profile *profile)
{
    const char **warnings = arena_alloc((MAX_WARNINGS + 1) * sizeof *warnings);
    size_t count = 0;
    for (enum process_state state = PROCESS_CRASHED; state <= PROCESS_INTERRUPTED; state++) {
        warnings[count] = ending_warning(profile, state);
        count += warnings[count] != NULL;
    }
    warnings[count] = checks_lost_children(profile);
    count += warnings[count] != NULL;
    warnings[count] = profile->other_runtime;
    count += warnings[count] != NULL;
    if (profile->unreadable)
        warnings[count] = arena_format(
            "%s may be of this run, but cannot be read and is left out; report on it to see why",
            profile->unreadable);
    return warnings;
}

const char *const *checks_warnings(const struct profile *profile)
{
    const struct record_header *header = &profile->header;
    const char **warnings = checks_run_warnings(profile);
    size_t count = 0;
    while (warnings[count])
        count++;
    if (profile->selection.critical_path && path_warning(profile->waits))
        warnings[count++] = path_warning(profile->waits);
    if (profile->overbilled_ns)
        warnings[count++] = arena_format(
            "the times are at least %.3f s too high: %s; a clock was misread, so profile again",
            seconds_of(profile->overbilled_ns),
            profile->overbilled_threads ? "a thread has more CPU time than it lived"
                                        : "the threads have more CPU time than the process");
    if (header->gap_ns >= min_u64(NOTABLE_GAP_NS, header->elapsed_ns / 100 + 1))
        warnings[count++] = arena_format(
            "sampling stopped for %.3f s, as the profiler's thread was killed or suspended; no "
            "function has that time, so shares cover only the rest",
            seconds_of(header->gap_ns));
    if (percent_of(header->estimated_ns, header->process_cpu_ns) >= NOTABLE_ESTIMATE_PERCENT)
        warnings[count++] = arena_format(
            "%.3f s is estimated from samples, as a thread's clock could not be read; under Wine, "
            "keep line breaks out of thread names",
            seconds_of(header->estimated_ns));
    if (overhead_percent(profile) > NOTABLE_OVERHEAD_PERCENT)
        warnings[count++] = arena_format(
            "[profiler] holds %.1f%% of the CPU time, so shares are distorted; for truer ones, %s",
            overhead_percent(profile), overhead_advice(profile));
    else if (overhead_percent_of(profile->counting_ns, profile->recorded_ns) >
             NOTABLE_OVERHEAD_PERCENT)
        warnings[count++] = arena_format(
            "counting calls added about %.0f%% to the CPU time; that is taken out, but the shares "
            "of very short functions and their callers may be off by several points",
            percent_of(profile->counting_ns, profile->recorded_ns));
    warnings[count] = NULL;
    return warnings;
}

void checks_warn_user(const struct profile *profile)
{
    const struct record_header *header = &profile->header;
    if (header->lost_samples || header->lost_calls)
        warn_user("the recording lost %s and %s, so the export lacks them; see tickprof report",
                  count_text(header->lost_samples, "sample"),
                  count_text(header->lost_calls, "call"));
    else if (record_has_losses(header))
        warn_user("the recording lost some data, so the export lacks it; see tickprof report");
    for (const char *const *warning = checks_warnings(profile); *warning; warning++)
        warn_user("%s", *warning);
}

const char *checks_rate_setting(const struct profile *profile)
{
    FOR_EACH (const struct profile_process, process, &profile->processes)
        if (process->record.flags & RECORD_PROCESS_LAUNCHED)
            return "--rate";
    return "TICKPROF_RATE";
}

bool checks_rate_is_under(const struct profile *profile, uint32_t percent)
{
    double due_rounds = seconds_of(record_sampled_ns(&profile->header)) * profile->min_rate_hz;
    return profile->header.rounds && due_rounds >= RECORD_TRIAL_ROUNDS &&
           profile_achieved_hz(profile) * 100 < (double)profile->min_rate_hz * percent;
}

const char *checks_sample_advice(const struct profile *profile)
{
    if (profile->whole[MEASURE_SAMPLES] >= FEW_SAMPLES)
        return NULL;
    if (profile->left_out[MEASURE_CPU] > profile->whole[MEASURE_CPU])
        return "too few samples to trust the CPU times; widen the filter, or run longer";
    if (profile->header.elapsed_ns > 1000000000 &&
        profile->whole[MEASURE_WAITED] > profile->whole[MEASURE_WALL] / 10 * 9)
        return "too few samples to trust the CPU times; it mostly waited: see --wall";
    if (checks_rate_is_under(profile, 50))
        return "too few samples to trust the CPU times; run longer, as a higher rate is out of "
               "reach";
    return arena_format("too few samples to trust the CPU times; run longer or raise %s",
                        checks_rate_setting(profile));
}

void checks_need(const struct profile *profile, enum measure measure, const char *source)
{
    const struct topic_info *topic = topic_of(measure);
    if (!profile_has(profile, measure) && profile->topics[measures[measure].topic].lacks_times)
        fail("%s was made by an older tickprof, whose %s is not recorded by time; leave out --from "
             "and --to, or profile the program again",
             source, topic->profile_name);
    if (!profile_has(profile, measure))
        fail("%s holds no %s; make one with 'tickprof run --%s', or set %s=on for a linked program",
             source, topic->profile_name, topic->name, topic->variable);
}

const char *const *checks_losses(const struct profile *profile, enum measure measure)
{
    const struct profile_topic *topic = &profile->topics[measures[measure].topic];
    const char **losses = (const char **)arena_alloc((topic->losses.count + 2) * sizeof *losses);
    size_t count = 0;
    FOR_EACH (const struct profile_loss, loss, &topic->losses)
        if (loss->count)
            losses[count++] = arena_format("%" PRIu64 " %s", loss->count, loss->what);
    if (topic->recording_count && topic->recording_count < profile->recording_count)
        losses[count] = arena_format("%zu of the %zu recordings, made with no %s",
                                     profile->recording_count - topic->recording_count,
                                     profile->recording_count, topic_of(measure)->profile_name);
    return losses;
}

const char *checks_commits_left_out(const struct profile *profile, enum measure measure)
{
    return measure == MEASURE_BYTES && profile->whole[MEASURE_COMMITTED]
               ? arena_format("%s from VirtualAlloc are not among the bytes allocated; --sort "
                              "committed goes by those",
                              amount_with_unit(UNIT_BYTES, profile->whole[MEASURE_COMMITTED]))
               : NULL;
}

void checks_warn_of_topic(const struct profile *profile, enum measure measure)
{
    for (const char *const *loss = checks_losses(profile, measure); *loss; loss++)
        warn_user("the %s lacks %s", topic_of(measure)->profile_name, *loss);
    if (moments_coarseness(profile, measures[measure].topic))
        warn_user("%s", moments_coarseness(profile, measures[measure].topic));
    if (profile->topics[measures[measure].topic].unseen)
        warn_user("%s", profile->topics[measures[measure].topic].unseen);
}
