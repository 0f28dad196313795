/* report/load/merge_waits.c: copies each recording's waits, then finds their wakers and the threads
   that were started. */
#include "report/load/merge_waits.h"

#include "base/search.h"
#include "report/load/sampled_waits.h"
#include "report/model/waits.h"
#include "support/arena.h"

/* A wait whose moments and waker are still as its recording has them. */
struct loose_wait {
    struct profile_wait wait;
    uint32_t waker_process, waker_thread, waker_frame;
    bool is_sum;
};

/* What is kept of one recording. */
struct loose_process {
    struct vector waits;
    struct vector starts;  /* of struct record_start, with the profile's number for `thread` */
    struct vector threads; /* of uint32_t, by the id of a backtrace's thread */
    struct vector stacks;  /* of struct stack, by the id of a backtrace's frame */
};

static uint32_t thread_of(const struct merge *merge, uint32_t id)
{
    return merge->threads[recording_backtrace_thread(merge->recording, id)];
}

static uint32_t stack_of(struct merge *merge, struct table *index, const struct record_wait *record)
{
    struct profile *profile = merge->profile;
    uint32_t *number =
        pair_value(index, (uint64_t)record->thread << 32 | record->frame,
                   (uint64_t)record->phase << 1 | !(record->flags & RECORD_TALLY_CUT));
    if (!*number) {
        struct profile_tally tally =
            *merge_backtrace(merge, record->thread, record->frame, record->phase, record->flags);
        profile->tallies.count--; /* it gets time only if the critical path runs through it */
        tally.flags |= RECORD_TALLY_WAITING | TALLY_MAY_WAIT;
        APPEND(&profile->waits->stacks, struct wait_stack)->tally = tally;
        *number = (uint32_t)profile->waits->stacks.count;
    }
    return *number - 1;
}

/* It takes a copy, as the record of a running program may change. */
static void add_wait(struct merge *merge, struct loose_process *process, struct table *index,
                     struct record_wait record)
{
    const struct recording *recording = merge->recording;
    uint32_t thread = thread_of(merge, record.thread);
    if (!thread || record.kind >= RECORD_WAIT_KINDS || record.outcome >= RECORD_WAIT_OUTCOMES ||
        (record.phase && !recording_phase(recording, record.phase)))
        return;
    bool is_sum = record.flags & RECORD_WAIT_SUMMED;
    uint64_t end_ns = record.outcome == RECORD_WAIT_UNENDED
                          ? PROFILE_AT(merge->profile, thread, thread)->end_ns
                          : min_u64(record.end_ns, process_end_ns(recording));
    struct profile_wait wait = {
        .thread = thread,
        .range = {max_u64(record.start_ns, process_reset_ns(recording)), end_ns},
        .count = is_sum ? record.count : 1,
        .kind = (enum record_wait_kind)record.kind,
        .outcome = (enum record_wait_outcome)record.outcome,
        .waker = {.system_id = record.waker_system_id, .moment_ns = record.wake_ns}};
    wait.waited_ns = min_u64(is_sum ? record.waited_ns : UINT64_MAX, range_ns(wait.range));
    if (!wait.waited_ns)
        return;
    wait.stack = stack_of(merge, index, &record);
    *APPEND(&process->waits, struct loose_wait) = (struct loose_wait){
        wait, record.waker_process, record.waker_thread, record.waker_frame, is_sum};
}

void waits_merge(struct merge *merge)
{
    const struct recording *recording = merge->recording;
    struct profile *profile = merge->profile;
    struct profile_waits *waits = profile->waits;
    if (!recording->waits)
        return;
    waits->recording_count++;
    waits->lost_waits += recording->waits->lost_waits;
    waits->lost_ns += recording->waits->lost_ns;
    waits->lost_starts += recording->waits->lost_starts;
    waits->shortest_ns = max_u64(waits->shortest_ns, recording->waits->shortest_ns);
    if (!(profile->flags & PROFILE_WAITS))
        return;
    must_extend(&waits->loading, profile->processes.count + 1 - waits->loading.count,
                sizeof(struct loose_process));
    struct loose_process *process =
        (struct loose_process *)waits->loading.items + profile->processes.count;
    struct table index = {0};
    for (size_t i = 0; i < recording->wait_spans.count; i++)
        add_wait(merge, process, &index, *recording_wait(recording, i));
    table_free(&index);
    for (size_t i = 0; i < recording->starts.count; i++) {
        struct record_start *start = APPEND(&process->starts, struct record_start);
        *start = *recording_start(recording, i);
        start->thread = thread_of(merge, start->thread);
    }
    for (uint32_t id = 0; id < recording->backtrace_threads.ids.count; id++)
        *APPEND(&process->threads, uint32_t) = thread_of(merge, id);
    for (uint32_t id = 0; id < recording_backtrace_frame_end(recording); id++)
        *APPEND(&process->stacks, struct stack) =
            merge->stacks[recording_backtrace_frame(recording, id)];
}

/* The system uses ids again, so a thread or a process is found by its id and a moment. */
struct life {
    uint64_t key; /* its process, or its run's first; then its id */
    struct time_range range;
    uint32_t number; /* of a thread; for a process, its position + 1 */
};

struct linker {
    struct profile *profile;
    struct vector threads, processes; /* of struct life, in order */
};

static bool life_before(const void *first, const void *second)
{
    const struct life *a = first;
    const struct life *b = second;
    return a->key != b->key ? a->key < b->key : a->range.from_ns < b->range.from_ns;
}

static uint64_t key_of(uint32_t scope, uint32_t id)
{
    return (uint64_t)scope << 32 | id;
}

/* Returns the number of the one whose life, or with `by_start` whose start, is nearest; or 0. */
static uint32_t nearest(const struct vector *list, uint64_t key, uint64_t moment_ns, bool by_start)
{
    const struct life *lives = list->items;
    struct life wanted = {.key = key, .range.from_ns = moment_ns};
    size_t next = COUNT_WHILE(i, list->count, life_before(&lives[i], &wanted));
    const struct life *earlier = next && lives[next - 1].key == key ? &lives[next - 1] : NULL;
    const struct life *later = next < list->count && lives[next].key == key ? &lives[next] : NULL;
    if (by_start && earlier && earlier->range.to_ns <= moment_ns)
        earlier = NULL;
    if (!earlier || !later)
        return earlier ? earlier->number : later ? later->number : 0;
    uint64_t since_ns =
        excess_u64(moment_ns, by_start ? earlier->range.from_ns : earlier->range.to_ns);
    return since_ns <= later->range.from_ns - moment_ns ? earlier->number : later->number;
}

static struct linker linker_of(struct profile *profile)
{
    struct linker linker = {.profile = profile};
    for (uint32_t i = 1; i < profile->threads.count; i++) {
        const struct profile_thread *thread = PROFILE_AT(profile, thread, i);
        if (thread->system_id)
            *APPEND(&linker.threads, struct life) = (struct life){
                key_of(thread->process, thread->system_id), {thread->start_ns, thread->end_ns}, i};
    }
    for (uint32_t i = 0; i < profile->processes.count; i++) {
        const struct profile_process *process = process_at(profile, i);
        *APPEND(&linker.processes, struct life) =
            (struct life){key_of(process->first, process->id),
                          {process_from_ns(process), process_to_ns(process)},
                          i + 1};
    }
    need_memory(vector_sort(&linker.threads, sizeof(struct life), life_before));
    need_memory(vector_sort(&linker.processes, sizeof(struct life), life_before));
    return linker;
}

static struct loose_process *loose_at(const struct profile *profile, size_t position)
{
    return (struct loose_process *)profile->waits->loading.items + position;
}

/* Of two threads, the one that is likelier to be the main one; `best` may be 0. */
static uint32_t elder(const struct profile *profile, uint32_t best, uint32_t thread)
{
    const struct profile_thread *threads = profile->threads.items;
    return !best || threads[thread].start_ns < threads[best].start_ns ? thread : best;
}

/* A process is ended by the thread that runs its shut-down. Failing that, take the eldest that
   lived to the end. */
static void find_ends(const struct profile *profile)
{
    enum rank { ANY, LIVED_ON, SHUT_DOWN };
    struct vector list = {0};
    enum rank *ranks = must_extend(&list, profile->threads.count, sizeof *ranks);
    struct process_threads *ends =
        must_extend(&profile->waits->processes, profile->processes.count, sizeof *ends);
    for (uint32_t i = 1; i < profile->threads.count; i++) {
        const struct profile_thread *thread = PROFILE_AT(profile, thread, i);
        const struct profile_process *process = process_at(profile, thread->process);
        if (thread->end_ns + process->period_ns >= process_to_ns(process))
            ranks[i] = LIVED_ON;
    }
    FOR_EACH (const struct profile_tally, tally, &profile->tallies)
        if (tally->flags & RECORD_TALLY_SHUT_DOWN)
            ranks[tally->thread] = SHUT_DOWN;
    for (uint32_t i = 1; i < profile->threads.count; i++) {
        const struct profile_thread *thread = PROFILE_AT(profile, thread, i);
        struct process_threads *end = &ends[thread->process];
        if (!thread->system_id)
            continue;
        end->first = elder(profile, end->first, i);
        if (ranks[i] >= ranks[end->last])
            end->last = elder(profile, ranks[i] == ranks[end->last] ? end->last : 0, i);
    }
    vector_free(&list);
}

static void find_waker(const struct linker *linker, uint32_t position, struct loose_wait *loose)
{
    const struct profile *profile = linker->profile;
    struct waker *waker = &loose->wait.waker;
    uint32_t number = position + 1;
    waker->process_id = process_at(profile, position)->id;
    if (loose->waker_process) {
        waker->process_id = loose->waker_process;
        number = nearest(&linker->processes,
                         key_of(process_at(profile, position)->first, loose->waker_process),
                         excess_u64(waker->moment_ns, 1), false);
    }
    if (!number--)
        return;
    if (loose->wait.outcome == RECORD_WAIT_PROCESS_ENDED) {
        if (number != position)
            *waker = waker_at_end_of(profile, number, waker->moment_ns);
        return;
    }
    const struct loose_process *process = loose_at(profile, number);
    if (loose->waker_thread < process->threads.count)
        waker->thread = ((const uint32_t *)process->threads.items)[loose->waker_thread];
    if (!waker->thread)
        waker->thread = nearest(&linker->threads, key_of(number, waker->system_id),
                                excess_u64(waker->moment_ns, 1), false);
    if (waker->thread)
        waker->system_id = PROFILE_AT(profile, thread, waker->thread)->system_id;
    if (loose->waker_frame < process->stacks.count) {
        struct stack stack = ((const struct stack *)process->stacks.items)[loose->waker_frame];
        waker->node = stack.node;
        waker->level = stack.level;
    }
}

static void link_wait(const struct linker *linker, uint32_t position, struct loose_wait *loose)
{
    struct profile_waits *waits = linker->profile->waits;
    struct profile_wait *wait = &loose->wait;
    uint64_t start_ns = process_at(linker->profile, position)->start_ns;
    wait->range = (struct time_range){wait->range.from_ns + start_ns, wait->range.to_ns + start_ns};
    wait->waker.moment_ns = min_u64(wait->waker.moment_ns + start_ns, wait->range.to_ns);
    if (wait_has_waker(wait))
        find_waker(linker, position, loose);
    else
        wait->waker = (struct waker){.moment_ns = wait->range.to_ns};
    wait->waker.moment_ns = max_u64(wait->waker.moment_ns, wait->range.from_ns);
    *APPEND(loose->is_sum ? &waits->sums : &waits->singles, struct profile_wait) = *wait;
}

/* A thread runs at once. A process takes long to make, and that is its creator's time. */
static void link_start(const struct linker *linker, uint32_t position,
                       const struct record_start *start)
{
    const struct profile *profile = linker->profile;
    const struct profile_process *process = process_at(profile, position);
    struct thread_origin origin = {start->thread, start->moment_ns + process->start_ns, 0};
    bool is_thread = start->kind == RECORD_STARTED_THREAD;
    uint32_t number = nearest(is_thread ? &linker->threads : &linker->processes,
                              key_of(is_thread ? position : process->first, start->system_id),
                              origin.moment_ns, true);
    if (number && !is_thread) {
        origin.moment_ns = process_from_ns(process_at(profile, number - 1));
        number = process_threads_at(profile, number - 1)->first;
    }
    struct thread_origin *known = (struct thread_origin *)profile->waits->origins.items + number;
    /* An earlier holder of the id may have been too short for a record. */
    if (number && number != origin.creator && origin.moment_ns >= known->moment_ns &&
        (!known->creator || origin.moment_ns <= PROFILE_AT(profile, thread, number)->start_ns))
        *known = origin;
}

static bool ends_before(const void *first, const void *second)
{
    const struct profile_wait *a = first;
    const struct profile_wait *b = second;
    return a->thread != b->thread ? a->thread < b->thread : a->range.to_ns < b->range.to_ns;
}

/* A wait that another ran inside, as in an APC, counts from the end of that one. */
static void separate(struct vector *singles)
{
    need_memory(vector_sort(singles, sizeof(struct profile_wait), ends_before));
    struct profile_wait *kept = singles->items;
    size_t count = 0;
    FOR_EACH (struct profile_wait, wait, singles) {
        if (count && kept[count - 1].thread == wait->thread)
            wait->range.from_ns = max_u64(wait->range.from_ns, kept[count - 1].range.to_ns);
        wait->waker.moment_ns = max_u64(wait->waker.moment_ns, wait->range.from_ns);
        wait->waited_ns = range_ns(wait->range);
        if (wait->waited_ns)
            kept[count++] = *wait;
    }
    singles->count = count;
}

void waits_link(struct profile *profile)
{
    struct profile_waits *waits = profile->waits;
    if (!waits->loading.count)
        return;
    struct linker linker = linker_of(profile);
    must_extend(&waits->loading, profile->processes.count - waits->loading.count,
                sizeof(struct loose_process));
    must_extend(&waits->origins, profile->threads.count, sizeof(struct thread_origin));
    find_ends(profile);
    for (uint32_t i = 0; i < profile->processes.count; i++) {
        FOR_EACH (struct loose_wait, loose, &loose_at(profile, i)->waits)
            link_wait(&linker, i, loose);
        FOR_EACH (const struct record_start, start, &loose_at(profile, i)->starts)
            link_start(&linker, i, start);
        vector_free(&loose_at(profile, i)->waits);
        vector_free(&loose_at(profile, i)->starts);
    }
    FOR_EACH (struct loose_process, process, &waits->loading) {
        vector_free(&process->threads);
        vector_free(&process->stacks);
    }
    vector_free(&waits->loading);
    vector_free(&linker.threads);
    vector_free(&linker.processes);
    separate(&waits->singles);
    waits_sort(&waits->singles);
    waits_sort(&waits->sums);
    sampled_waits_match(profile);
}
