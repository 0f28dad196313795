/* report/analysis/stalls.c: joins each thread's intervals into single waits, and gathers its runs
 * and stays. */
#include "report/analysis/stalls.h"

#include "report/analysis/idle_waits.h"
#include "report/analysis/long_stays.h"
#include "report/analysis/streaks.h"
#include "report/analysis/timed_stalls.h"
#include "report/analysis/unbroken_runs.h"
#include "report/model/timeline.h"
#include "support/arena.h"

enum { BLOCKING_SHARE = 4 }; /* a system call with less of its time on a core is a wait */

/* An interval. The search passes over all several times, so it has copies in their order. */
struct sample {
    const struct profile_tally *tally;
    uint64_t start_ns, length_ns;
    uint32_t error_us;
    bool goes_on; /* in the system call of the one before */
};

struct search {
    const struct profile *profile;
    struct vector waits; /* of struct stall, however short */
    struct vector blind_spots;
    struct run_finder runs;
    struct stay_finder stays;
    struct streak_path path;
    struct table exiting_threads;
    struct vector last_rounds; /* of uint64_t: when each process was last sampled whole */
    const struct sample *end;  /* of all samples */
};

static uint64_t end_of(const struct sample *sample)
{
    return sample->start_ns + sample->length_ns;
}

/* Those intervals that say where their thread was at that moment, by thread and then by start. */
static struct vector list_samples(const struct profile *profile)
{
    struct vector entries = timeline_in_order(profile);
    struct vector list = {0};
    struct sample *samples = must_extend(&list, entries.count, sizeof *samples);
    list.count = 0;
    FOR_EACH (const struct timeline_entry, entry, &entries) {
        timeline_prefetch(profile, &entries, entry);
        const struct profile_tally *tally = tally_at(profile, entry->tally);
        const struct profile_interval *interval = PROFILE_AT(profile, interval, entry->interval);
        const struct profile_node *node = PROFILE_AT(profile, node, tally->node);
        bool has_stack = node->parent || node->function == FUNCTION_UNKNOWN ||
                         node->function > FUNCTION_NOT_SAMPLED;
        if (!has_stack || interval->is_summary)
            continue;
        struct sample *sample = &samples[list.count++];
        *sample = (struct sample){
            tally, interval->start_ns, interval->length_ns, interval->error_us,
            interval->goes_on && sample != samples && tally->thread == sample[-1].tally->thread &&
                interval->start_ns <= end_of(sample - 1) + 2 * RECORD_STEP_NS};
    }
    vector_free(&entries);
    return list;
}

/* The part in which the sampler was held up, and so saw nothing. */
static uint64_t unseen_ns(const struct profile *profile, const struct sample *sample)
{
    return sample->tally->flags & RECORD_TALLY_LATE
               ? excess_u64(sample->length_ns, streak_tally_period_ns(profile, sample->tally))
               : 0;
}

static struct stall wait_of(const struct search *search, const struct sample *first,
                            const struct sample *last)
{
    const struct profile *profile = search->profile;
    const struct profile_tally *tally = last->tally;
    const struct profile_thread *thread = PROFILE_AT(profile, thread, tally->thread);
    uint32_t own_level = PROFILE_AT(profile, level, tally->level)->owner;
    struct stall wait = {
        .start_ns = first->start_ns,
        .error_ns = max_u64(last->error_us * UINT64_C(1000), RECORD_STEP_NS),
        .thread = tally->thread,
        .phase = tally->phase,
        .function = tally_owner(profile, tally),
        .waits_in = tally->call ? tally->call : PROFILE_AT(profile, node, tally->node)->function,
        .call = own_level ? *level_site(profile, own_level) : (struct profile_site){0}};
    wait.length_ns = end_of(last) - wait.start_ns;
    bool is_threads_last = last + 1 == search->end || last[1].tally->thread != wait.thread;
    uint64_t last_round_ns = ((const uint64_t *)search->last_rounds.items)[thread->process];
    wait.is_unfinished =
        is_threads_last && thread->end_ns >= process_to_ns(process_at(profile, thread->process)) &&
        stall_end_ns(&wait) + wait.error_ns + streak_period_ns(profile, wait.thread) >=
            last_round_ns &&
        !pair_find(&search->exiting_threads, 0, wait.thread);
    return wait;
}

/* A thread that has ended its process had come out of its last wait. Of the others, nothing is
   known after the last round of samples, however much later the process ended. */
static void find_endings(struct search *search, const struct vector *list)
{
    const struct profile *profile = search->profile;
    uint64_t *last_rounds =
        must_extend(&search->last_rounds, profile->processes.count, sizeof *last_rounds);
    FOR_EACH (const struct profile_tally, tally, &profile->tallies)
        if (tally->flags & RECORD_TALLY_SHUT_DOWN)
            *pair_value(&search->exiting_threads, 0, tally->thread) = 1;
    FOR_EACH (const struct sample, sample, list) {
        const struct profile_tally *tally = sample->tally;
        uint64_t *last_ns = &last_rounds[PROFILE_AT(profile, thread, tally->thread)->process];
        if (!(tally->flags & RECORD_TALLY_SHUT_DOWN))
            *last_ns = max_u64(*last_ns, end_of(sample));
    }
}

static uint64_t shortest_run_ns(const struct profile *profile, uint32_t thread)
{
    return RUN_MIN_PERIODS * streak_period_ns(profile, thread);
}

static void add_blind_spot(struct search *search, uint32_t thread, uint64_t start_ns,
                           uint64_t length_ns)
{
    if (length_ns > shortest_run_ns(search->profile, thread))
        *APPEND(&search->blind_spots, struct stall) =
            (struct stall){.start_ns = start_ns, .length_ns = length_ns, .thread = thread};
}

static void add_step(struct search *search, struct streak_step step)
{
    step.period_ns = streak_period_ns(search->profile, step.tally->thread);
    step.own_period_ns = streak_tally_period_ns(search->profile, step.tally);
    streak_path_move(&search->path, step.tally);
    stay_finder_add(&search->stays, &step);
    run_finder_add(&search->runs, &step);
}

static bool is_blocking(const struct profile *profile, const struct profile_tally *tally)
{
    if (!(tally->flags & TALLY_MAY_WAIT))
        return false;
    struct times times = tally_times(profile, tally);
    return times.cpu_ns < times.wall_ns / BLOCKING_SHARE;
}

/* Takes the intervals of one system call, or a single one. */
static void add_chain(struct search *search, const struct sample *first, const struct sample *end)
{
    const struct profile *profile = search->profile;
    const struct sample *last_waiting = NULL;
    for (const struct sample *sample = first; sample < end; sample++)
        if (sample->tally->flags & RECORD_TALLY_WAITING)
            last_waiting = sample;
    for (const struct sample *sample = first; sample < end && !last_waiting; sample++)
        add_step(search, (struct streak_step){sample->tally, sample->start_ns, sample->length_ns,
                                              unseen_ns(profile, sample),
                                              .is_wait = is_blocking(profile, sample->tally)});
    if (!last_waiting)
        return;
    struct stall wait = wait_of(search, first, last_waiting);
    add_step(search, (struct streak_step){last_waiting->tally, wait.start_ns,
                                          excess_u64(end_of(end - 1), wait.start_ns), wait.error_ns,
                                          .is_wait = true});
    if (search->runs.found)
        *APPEND(&search->waits, struct stall) = wait;
}

static void make_pass(struct search *search, const struct vector *list, struct vector *found)
{
    const struct sample *samples = list->items;
    search->runs.found = search->stays.found = found;
    for (size_t first = 0, end = 1; first < list->count; first = end++) {
        while (end < list->count && samples[end].goes_on)
            end++;
        add_chain(search, samples + first, samples + end);
    }
    run_finder_end_pass(&search->runs);
    stay_finder_end_pass(&search->stays);
}

/* Where the sampler was held up, or a thread has no samples. A coarse axis has its own note. */
static void find_gaps(struct search *search, const struct vector *list)
{
    const struct profile *profile = search->profile;
    uint32_t thread = 0;
    uint64_t seen_ns = 0;
    FOR_EACH (const struct sample, sample, list) {
        const struct profile_tally *tally = sample->tally;
        const struct profile_process *process =
            process_at(profile, PROFILE_AT(profile, thread, tally->thread)->process);
        uint64_t from_ns = tally->thread == thread ? seen_ns : sample->start_ns;
        uint64_t to_ns = sample->start_ns + unseen_ns(profile, sample);
        if (!process->group_samples || to_ns < process->start_ns + process->coarse_ns)
            add_blind_spot(search, tally->thread, from_ns, excess_u64(to_ns, from_ns));
        thread = tally->thread;
        seen_ns = max_u64(from_ns, end_of(sample));
    }
}

/* A wait that is left out may have been longer by its error. In one that is kept, the time between
   two samples, at either end, is twice the error at most. */
static void list_waits(struct search *search, struct vector *found)
{
    FOR_EACH (const struct stall, wait, &search->waits) {
        if (stall_is_sure(wait))
            *APPEND(found, struct stall) = *wait;
        add_blind_spot(search, wait->thread, wait->start_ns,
                       wait->error_ns + (stall_is_sure(wait) ? wait->error_ns : wait->length_ns));
    }
}

static bool is_longer(const void *a, const void *b)
{
    return ((const struct stall *)a)->length_ns > ((const struct stall *)b)->length_ns;
}

struct stalls stalls_find(const struct profile *profile)
{
    timeline_need(profile, "--stalls");
    struct vector list = list_samples(profile);
    struct search search = {.profile = profile, .path = streak_path_open(profile)};
    search.runs.path = search.stays.path = &search.path;
    search.end = list.count ? (const struct sample *)list.items + list.count : NULL;
    struct stalls stalls = {0};
    find_endings(&search, &list);
    find_gaps(&search, &list);
    make_pass(&search, &list, NULL);
    make_pass(&search, &list, &stalls.list);
    timed_stalls_add(profile, &search.waits);
    idle_waits_mark(profile, &search.waits);
    timed_stalls_trim(profile, &search.waits);
    list_waits(&search, &stalls.list);
    stalls.blind_spots = search.blind_spots;
    need_memory(vector_sort(&stalls.list, sizeof(struct stall), is_longer));
    run_finder_free(&search.runs);
    stay_finder_free(&search.stays);
    table_free(&search.exiting_threads);
    vector_free(&search.last_rounds);
    streak_path_free(&search.path);
    vector_free(&search.waits);
    vector_free(&list);
    stalls.busy = profile->waits->singles.count ? busy_index_open(profile)
                                                : (struct busy_index){.profile = profile};
    return stalls;
}

static bool is_in_thread_and_range(const struct profile *profile, const struct stall *stall)
{
    return !PROFILE_AT(profile, thread, stall->thread)->is_left_out &&
           stall->start_ns < profile->range.to_ns && stall_end_ns(stall) > profile->range.from_ns &&
           (!profile->selection.critical_path ||
            path_touches(&profile->waits->path, stall_stretch(stall)));
}

static bool is_selected(const struct profile *profile, const struct stall *stall)
{
    return is_in_thread_and_range(profile, stall) &&
           !PROFILE_AT(profile, phase, stall->phase)->is_left_out &&
           profile_shows(profile, stall->function);
}

static void choose_missable(struct stalls *stalls, const struct profile *profile)
{
    struct stall *missable = &stalls->missable;
    for (uint32_t thread = 1; thread < profile->threads.count; thread++)
        if (!PROFILE_AT(profile, thread, thread)->is_left_out)
            missable->length_ns = max_u64(missable->length_ns, shortest_run_ns(profile, thread));
    FOR_EACH (const struct stall, spot, &stalls->blind_spots)
        if (spot->length_ns > missable->length_ns && is_in_thread_and_range(profile, spot))
            *missable = *spot;
    vector_free(&stalls->blind_spots);
}

void stalls_select(struct stalls *stalls, const struct profile *profile)
{
    choose_missable(stalls, profile);
    struct stall *kept = stalls->list.items;
    size_t count = 0;
    FOR_EACH (const struct stall, stall, &stalls->list) {
        if (!is_selected(profile, stall))
            continue;
        if (!stall->is_idle || stalls->keeps_idle || profile->selection.threads.count)
            kept[count++] = *stall;
        else if (!stalls->idle_count++)
            stalls->idlest_thread = stall->thread;
    }
    stalls->list.count = count;
}
