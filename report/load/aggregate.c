/* report/load/aggregate.c: builds the call tree, and sums the time and the calls. */
#include "report/load/aggregate.h"

#include "base/bytes.h"
#include "report/load/interpreter.h"
#include "report/load/merge.h"
#include "report/load/merge_waits.h"
#include "report/load/uncounted.h"
#include "report/load/wall_time.h"
#include "report/model/checks.h"
#include "report/model/classify.h"
#include "report/model/group.h"
#include "report/model/timeline.h"
#include "support/arena.h"

#include <string.h>

#define READ_AHEAD ((size_t)16)

static const struct topic_loader *const loaders[] = {&heap_loader, &locks_loader, &io_loader};

static const struct named_frame *named_frame(const struct merge *merge, uint32_t id)
{
    return (const struct named_frame *)merge->names->frames.items + id;
}

uint32_t aggregate_node(struct profile *profile, uint32_t parent, uint32_t function,
                        bool is_inlined)
{
    uint32_t *number = pair_value(&profile->node_index, parent, function);
    if (!*number) {
        *number = (uint32_t)profile->nodes.count;
        *APPEND(&profile->nodes, struct profile_node) =
            (struct profile_node){.parent = parent, .function = function, .is_inlined = true};
    }
    PROFILE_AT(profile, node, *number)->is_inlined &= is_inlined;
    return *number;
}

static struct stack push(struct profile *profile, struct stack stack, uint32_t site)
{
    const struct profile_site *place = PROFILE_AT(profile, site, site);
    stack.node = aggregate_node(profile, stack.node, place->function, place->outer != 0);
    if (profile->flags & PROFILE_LINES) {
        *APPEND(&profile->levels, struct profile_level) =
            (struct profile_level){.parent = stack.level, .site = site};
        stack.level = (uint32_t)profile->levels.count - 1;
    }
    return stack;
}

/* A .part clone that its own function called is no new call: the function is now at `site`. */
static struct stack move_to(struct profile *profile, struct stack stack, uint32_t site)
{
    if (profile->flags & PROFILE_LINES) {
        uint32_t parent = PROFILE_AT(profile, level, stack.level)->parent;
        stack.level = (uint32_t)profile->levels.count;
        *APPEND(&profile->levels, struct profile_level) =
            (struct profile_level){.parent = parent, .site = site};
    }
    return stack;
}

static void add_nodes(struct merge *merge)
{
    struct profile *profile = merge->profile;
    const struct profile_site *sites = profile->sites.items;
    for (uint32_t id = 1; id < merge->recording->frames.count; id++) {
        const struct named_frame *frame = named_frame(merge, id);
        if (!frame->site)
            continue;
        uint32_t function = sites[frame->site].function;
        const struct record_frame *record = recording_frame(merge->recording, id);
        enum interpreter_part part = profile->selection.interpreter
                                         ? INTERPRETER_NONE
                                         : interpreter_part_of(merge->recording, record);
        struct stack stack = merge->stacks[id] = merge->stacks[record->caller];
        if (part == INTERPRETER_INSIDE)
            continue;
        if (frame->import_site && sites[frame->import_site].function != function)
            stack = push(profile, stack, frame->import_site);
        stack = frame->is_part && PROFILE_AT(profile, node, stack.node)->function == function
                    ? move_to(profile, stack, frame->site)
                    : push(profile, stack, frame->site);
        for (uint32_t site = frame->site + 1; !part && site <= frame->last_site; site++)
            stack = push(profile, stack, site);
        merge->stacks[id] = stack;
    }
}

static struct profile_tally *add_tally(struct merge *merge, const struct record_tally *record)
{
    struct profile *profile = merge->profile;
    struct stack stack = merge->stacks[record->frame];
    if (record->flags & RECORD_TALLY_OVERHEAD)
        stack = push(profile, stack, FUNCTION_PROFILER);
    else if (!recording_frame(merge->recording, record->frame))
        stack = push(profile, stack,
                     record->flags & RECORD_TALLY_START_UP    ? FUNCTION_START_UP
                     : record->flags & RECORD_TALLY_SHUT_DOWN ? FUNCTION_SHUT_DOWN
                                                              : FUNCTION_NOT_SAMPLED);
    struct profile_tally *tally =
        tally_add(profile, (struct profile_tally){.thread = merge->threads[record->thread],
                                                  .phase = merge->phases[record->phase],
                                                  .node = stack.node,
                                                  .level = stack.level,
                                                  .flags = record->flags & (TALLY_MAY_WAIT - 1)});
    tally_set_times(
        profile, tally,
        record->flags & RECORD_TALLY_WAITING
            ? (struct times){.wall_ns = record->wall_ns}
            : (struct times){record->samples, record->cpu_ns, .wall_ns = record->wall_ns});
    return tally;
}

struct profile_tally *merge_backtrace(struct merge *merge, uint32_t thread, uint32_t frame,
                                      uint32_t phase, uint32_t flags)
{
    const struct recording *recording = merge->recording;
    struct profile *profile = merge->profile;
    struct record_tally record = {.thread = recording_backtrace_thread(recording, thread),
                                  .frame = recording_backtrace_frame(recording, frame),
                                  .phase = phase,
                                  .flags = flags & RECORD_TALLY_CUT};
    struct profile_tally *tally = add_tally(merge, &record);
    if (!record.thread && !merge->later_threads) {
        merge->later_threads = (uint32_t)profile->threads.count;
        *APPEND(&profile->threads, struct profile_thread) =
            (struct profile_thread){.name = "[later threads]",
                                    .process_id = recording->header->process_id,
                                    .end_ns = process_end_ns(recording)};
    }
    tally->thread = record.thread ? tally->thread : merge->later_threads;
    return tally;
}

bool merge_ended_before_reset(const struct merge *merge, uint32_t thread)
{
    uint32_t id = recording_backtrace_thread(merge->recording, thread);
    uint64_t reset_ns = process_reset_ns(merge->recording);
    return id && reset_ns &&
           PROFILE_AT(merge->profile, thread, merge->threads[id])->end_ns <= reset_ns;
}

void merge_loss(struct merge *merge, enum topic topic, struct profile_loss loss)
{
    struct vector *losses = &merge->profile->topics[topic].losses;
    FOR_EACH (struct profile_loss, known, losses) {
        if (strcmp(known->key, loss.key) == 0) {
            known->count += loss.count;
            return;
        }
    }
    *APPEND(losses, struct profile_loss) = loss;
}

/* `positions` has, for each of the recording's tallies, its position in the profile + 1, or 0. */
static void add_kernel_time(struct merge *merge, const uint32_t *positions)
{
    const struct recording *recording = merge->recording;
    struct profile *profile = merge->profile;
    uint64_t page_faults = recording->kernel ? recording->kernel->page_faults : 0;
    profile->lacks_kernel_time |= !recording->kernel;
    profile->lacks_page_faults |= !page_faults;
    profile->page_faults += min_u64(page_faults, ~profile->page_faults);
    for (size_t i = 0; i < recording->kernel_tallies.count; i++) {
        const struct record_kernel_tally *record = recording_item(&recording->kernel_tallies, i);
        uint32_t index = record->tally - 1;
        if (index >= recording->tallies.count || !positions[index])
            continue;
        const struct profile_tally *tally = tally_at(profile, positions[index] - 1);
        struct times times = tally_times(profile, tally);
        tally_set(profile, tally, MEASURE_KERNEL,
                  times.kernel_ns + min_u64(record->kernel_ns, times.cpu_ns - times.kernel_ns));
    }
}

/* A counting sort puts them in the order of their frames, so that this and every later pass finds
   its nodes and functions in the processor's cache. */
static void add_tallies(struct merge *merge)
{
    const struct recording *recording = merge->recording;
    struct vector list = {0};
    uint32_t *ends = must_extend(&list, recording->frames.count + 1 + 2 * recording->tallies.count,
                                 sizeof *ends);
    uint32_t *order = ends + recording->frames.count + 1;
    for (size_t i = 0; i < recording->tallies.count; i++)
        ends[recording_tally(recording, i)->frame + 1]++;
    for (size_t id = 1; id < recording->frames.count; id++)
        ends[id] += ends[id - 1];
    for (uint32_t i = 0; i < recording->tallies.count; i++)
        order[ends[recording_tally(recording, i)->frame]++] = i;
    struct vector *tallies = &merge->profile->tallies;
    size_t first = tallies->count;
    tallies_reserve(merge->profile, recording->tallies.count);
    uint32_t *positions = order + recording->tallies.count;
    for (size_t i = 0; i < recording->tallies.count; i++) {
        /* The records are read out of their order, so each is a miss in the processor's cache. */
        if (i + 2 * READ_AHEAD < recording->tallies.count) {
            __builtin_prefetch((const void **)recording->tallies.items + order[i + 2 * READ_AHEAD]);
            __builtin_prefetch(recording_tally(recording, order[i + READ_AHEAD]));
        }
        if (tally_is_empty(recording_tally(recording, order[i])))
            continue;
        add_tally(merge, recording_tally(recording, order[i]));
        positions[order[i]] = (uint32_t)tallies->count;
    }
    add_kernel_time(merge, positions);
    wall_time_correct(merge->profile, first, recording, positions);
    if (merge->profile->flags & PROFILE_TIMELINE)
        timeline_load(merge->profile, recording, positions);
    vector_free(&list);
}

static void add_threads(struct merge *merge)
{
    uint64_t end_ns = process_end_ns(merge->recording);
    uint64_t reset_ns = process_reset_ns(merge->recording);
    for (size_t id = 1; id < merge->recording->threads.count; id++) {
        const struct record_thread *thread = recording_thread(merge->recording, id);
        if (!thread)
            continue;
        merge->threads[id] = (uint32_t)merge->profile->threads.count;
        *APPEND(&merge->profile->threads, struct profile_thread) = (struct profile_thread){
            .name = arena_string(thread->name, sizeof thread->name),
            .system_id = thread->system_id,
            .process_id = merge->recording->header->process_id,
            .start_ns = min_u64(max_u64(thread->start_ns, reset_ns), end_ns),
            .end_ns = thread->end_ns ? min_u64(max_u64(thread->end_ns, reset_ns), end_ns) : end_ns};
    }
}

static void add_phases(struct merge *merge)
{
    struct profile *profile = merge->profile;
    for (size_t id = 1; id < merge->recording->phases.count; id++) {
        const struct record_phase *phase = recording_phase(merge->recording, id);
        if (!phase)
            continue;
        const char *name = arena_string(phase->name, sizeof phase->name);
        uint32_t parent = merge->phases[phase->parent];
        uint32_t *number = pair_value(&profile->phase_index, parent, hash_string(name));
        if (!*number) {
            *number = (uint32_t)profile->phases.count;
            *APPEND(&profile->phases, struct profile_phase) =
                (struct profile_phase){.name = name, .parent = parent};
        }
        merge->phases[id] = *number;
    }
}

void aggregate_header(struct profile *profile, const struct recording *recording)
{
    /* A sum has one of these only if each part does, and any other flag if one part does. */
    const uint32_t of_all = RECORD_FINISHED | RECORD_ALL_THREADS | RECORD_HAS_STACKS;
    const struct record_header *header = recording->header;
    struct record_header *sum = &profile->header;
    profile->unfinished_count += !(header->flags & RECORD_FINISHED);
    profile->has_wrappers |=
        recording->heap || recording->locks || recording->io || recording->waits;
    profile->has_i686 |= header->machine == PE_MACHINE_I386;
    profile->max_rate_hz =
        (uint32_t)max_u64(profile->max_rate_hz, max_u64(header->rate_hz, header->top_rate_hz));
    checks_add(profile, recording);
    if (!sum->version) {
        profile->min_rate_hz = header->rate_hz;
        *sum = *header;
        return;
    }
    profile->min_rate_hz = (uint32_t)min_u64(profile->min_rate_hz, header->rate_hz);
    sum->start_filetime = min_u64(sum->start_filetime, header->start_filetime);
    sum->elapsed_ns += header->elapsed_ns;
    sum->process_cpu_ns += header->process_cpu_ns;
    sum->sampler_cpu_ns += header->sampler_cpu_ns;
    sum->rounds += header->rounds;
    sum->lost_samples += header->lost_samples;
    sum->lost_calls += header->lost_calls;
    sum->lost_modules += header->lost_modules;
    sum->lost_threads += header->lost_threads;
    sum->lost_imports += header->lost_imports;
    sum->doubtful_imports += header->doubtful_imports;
    sum->late_rounds += header->late_rounds;
    sum->gap_ns += header->gap_ns;
    sum->unsampled_ns += header->unsampled_ns;
    sum->earlier_heap_bytes += header->earlier_heap_bytes;
    sum->earlier_heap_blocks += header->earlier_heap_blocks;
    sum->estimated_ns += header->estimated_ns;
    sum->flags = (sum->flags & header->flags) | ((sum->flags | header->flags) & ~of_all);
}

void aggregate_call(struct profile *profile, struct profile_arc call)
{
    uint64_t rva = PROFILE_AT(profile, site, call.site)->rva;
    PAIR_ITEM(&profile->arc_index, rva << 32 | call.caller,
              (uint64_t)call.thread << 32 | call.callee, &profile->arcs, struct profile_arc,
              call.caller, call.callee, 0, call.site, call.thread)
        ->count += call.count;
}

/* A thread that made calls may have no record: one that had just begun, or the short ones. */
static uint32_t thread_by_system_id(struct merge *merge, struct table *living, uint32_t system_id)
{
    uint32_t *number = pair_value(living, 0, system_id);
    if (!*number) {
        uint64_t end_ns = process_end_ns(merge->recording);
        *number = (uint32_t)merge->profile->threads.count;
        *APPEND(&merge->profile->threads, struct profile_thread) =
            (struct profile_thread){.name = system_id ? "" : RECORD_SHORT_THREADS_NAME,
                                    .system_id = system_id,
                                    .process_id = merge->recording->header->process_id,
                                    .start_ns = end_ns,
                                    .end_ns = end_ns};
    }
    return *number;
}

static void add_calls(struct merge *merge)
{
    const struct recording *recording = merge->recording;
    const struct record_owner *owners = merge->names->owners.items;
    struct table living = {0};
    struct table settled = {0};
    FOR_EACH (const struct record_owner, owner, &merge->names->owners)
        *pair_value(&settled, 0, owner->thread) = 1;
    /* A thread that ended just before its process may not have had its calls put under its id. */
    for (size_t id = 1; id < recording->threads.count; id++) {
        const struct record_thread *thread = recording_thread(recording, id);
        if (thread && (!thread->end_ns || !pair_find(&settled, 0, id)))
            *pair_value(&living, 0, thread->system_id) = merge->threads[id];
    }
    table_free(&settled);
    FOR_EACH (const struct profile_arc, named, &merge->names->calls) {
        struct record_owner owner = owners[named->thread];
        struct profile_arc call = *named;
        if (owner.thread == RECORD_SHORT_THREADS)
            call.thread = thread_by_system_id(merge, &living, 0);
        else if (!owner.thread && owner.system_id)
            call.thread = thread_by_system_id(merge, &living, owner.system_id);
        else
            call.thread =
                recording_thread(recording, owner.thread) ? merge->threads[owner.thread] : 0;
        aggregate_call(merge->profile, call);
    }
    table_free(&living);
}

void aggregate_recording(struct profile *profile, const struct recording *recording,
                         const struct names *names)
{
    struct vector stacks = {0};
    struct merge merge = {profile,
                          recording,
                          names,
                          must_extend(&stacks, recording->frames.count + 1, sizeof(struct stack)),
                          id_map_for(&recording->threads),
                          id_map_for(&recording->phases),
                          0};
    if (!profile->recording_count++)
        profile->main_module = names->main_module;
    aggregate_header(profile, recording);
    add_threads(&merge);
    add_phases(&merge);
    interpreter_mark_modules(profile, recording);
    add_nodes(&merge);
    add_tallies(&merge);
    for (size_t i = 0; i < COUNT_OF(loaders); i++)
        if (profile->flags & PROFILE_TOPIC(loaders[i]->topic))
            profile->topics[loaders[i]->topic].recording_count += loaders[i]->load(&merge);
    waits_merge(&merge);
    vector_free(&stacks);
    uncounted_mark(profile, recording, names);
    add_calls(&merge);
}

void aggregate_finish(struct profile *profile)
{
    classify_functions(profile);
    for (size_t i = 0; i < COUNT_OF(loaders); i++)
        if (profile->topics[loaders[i]->topic].recording_count && loaders[i]->finish)
            loaders[i]->finish(profile);
    classify_waits(profile);
    waits_link(profile);
    profile_sum(profile);
}
