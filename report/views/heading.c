/* report/views/heading.c: writes a report's heading. */
#include "report/views/heading.h"

#include "base/bytes.h"
#include "base/text.h"
#include "report/load/selection.h"
#include "report/model/checks.h"
#include "report/model/classify.h"
#include "report/model/keys.h"
#include "report/model/moments.h"
#include "report/model/timeline.h"
#include "report/views/memory_view.h"
#include "report/views/waits_view.h"
#include "support/arena.h"
#include "support/escape.h"

#include <inttypes.h>

enum { NOTABLE_LATE_PERCENT = 5, NOTABLE_CUT_PERCENT = 5, NOTABLE_SYSTEM_PERCENT = 5 };

/* Of several runs, it names the first that was given. */
static void add_program(struct text *out, const struct profile *profile)
{
    const struct profile_process *process = profile->processes.items;
    if (!process)
        return;
    text_add(out, "Program:  ");
    escape_add_text(out, process->name, "");
    text_printf(out, ", run at %s\n", process_time_text(process->start_filetime, false));
}

static void add_lost(struct text *out, uint64_t count, const char *what)
{
    if (count)
        text_printf(out, "Lost:     %" PRIu64 " %s, which the figures leave out\n", count, what);
}

/* The time of cut stacks that hold some of the program's own code. No rebuild helps the others. */
static uint64_t cut_in_own_code(const struct profile *profile, enum measure measure)
{
    uint64_t ns = 0;
    FOR_EACH (const struct profile_tally, tally, &profile->tallies)
        if (tally->flags & RECORD_TALLY_CUT && PROFILE_AT(profile, node, tally->node)->has_own_code)
            ns += tally_amount(profile, tally, measure);
    return ns;
}

static void add_scope(struct text *out, const struct profile *profile, enum measure measure)
{
    const struct selection *selection = &profile->selection;
    if (profile->recording_count > 1)
        text_printf(out, "Summed:   %zu recordings\n", profile->recording_count);
    if (profile->set_size)
        text_printf(out,
                    "Set:      run %zu of %zu; a set shows its fastest run, unless one failed\n",
                    profile->set_position + 1, profile->set_size);
    if (profile->other_run_count)
        text_printf(out, "Run:      the latest; %zu recording%s of earlier runs left out\n",
                    profile->other_run_count, profile->other_run_count == 1 ? "" : "s");
    if (!*selection_describe(selection))
        return;
    text_add(out, "Only:     ");
    escape_add_text(out, selection_describe(selection), "");
    enum measure lead = topic_of(measure)->lead;
    if (!measure_is_sampled(measure)) {
        text_add(out, "\n");
        return;
    }
    text_printf(out, "; %.1f%% of the profiled %s\n",
                percent_of(profile->whole[lead], profile->whole[lead] + profile->left_out[lead]),
                measures[lead].noun);
    if (profile->ownerless_calls)
        text_printf(
            out, "Note:     %" PRIu64 " calls are not recorded by thread, so they are left out\n",
            profile->ownerless_calls);
    else if (selection_drops_calls(selection))
        text_printf(out, "Note:     calls are not recorded by %s, so none are shown\n",
                    selection->phases.count ? "phase" : "time");
}

static void add_own(struct text *out, const struct profile *profile, enum measure measure)
{
    uint64_t ownerless = 0;
    if (!profile->selection.own)
        return;
    FOR_EACH (const struct profile_tally, tally, &profile->tallies)
        if (!PROFILE_AT(profile, node, tally->node)->owner)
            ownerless += tally_amount(profile, tally, measure);
    text_printf(out, "Own:      library time is given to your code; %.1f%% has no caller there\n",
                percent_of(ownerless, profile->whole[measure]));
}

static void add_unattributed(struct text *out, const struct profile *profile, enum measure measure)
{
    enum measure clock = measure == MEASURE_WALL ? MEASURE_WALL : MEASURE_CPU;
    uint64_t ns = checks_unattributed_ns(profile, clock);
    if (ns)
        text_printf(out, "Unplaced: %.3f s (%.1f%%) was not sampled, or was outside every module\n",
                    seconds_of(ns), percent_of(ns, profile->whole[clock]));
}

/* Hardly anyone has symbols for Windows' own DLLs, so those are named only where it matters. */
static void add_missing_symbols(struct text *out, const struct profile *profile, uint32_t number)
{
    const struct profile_module *module = PROFILE_AT(profile, module, number);
    double percent = module_percent(profile, number, MEASURE_CPU);
    bool lacks_lines = profile->flags & PROFILE_LINES && !module->status.has_lines &&
                       !classify_is_library_module(module);
    /* An import that the runtime redirects leads into its DLL, which holds none of the program. */
    bool is_ours = text_same_caseless(module->name, "tickprof.dll");
    if (!module->status.advice || is_ours || module->is_left_out ||
        (module->status.has_symbols && !lacks_lines) || percent < NOTABLE_MODULE_PERCENT ||
        (module->record->flags & RECORD_MODULE_SYSTEM && percent < NOTABLE_SYSTEM_PERCENT))
        return;
    text_add(out, "Symbols:  ");
    escape_add_text(out, module->name, "");
    text_printf(out, " (%.1f%% of the time) has no %s; ", percent,
                module->status.has_symbols ? "line numbers" : "symbols");
    escape_add_text(out, module->status.advice, "");
    text_add(out, "\n");
}

static void add_unfinished(struct text *out, const struct profile *profile)
{
    size_t count = 0;
    FOR_EACH (const struct profile_process, process, &profile->processes)
        count += process->state == PROCESS_UNFINISHED && !process->is_left_out;
    if (count && profile->recording_count == 1)
        text_add(out,
                 "Note:     unfinished recording; the program was killed or is still running\n");
    else if (count)
        text_printf(out,
                    "Note:     unfinished recording; %zu of %zu processes killed or still running "
                    "(see --by process)\n",
                    count, profile->recording_count);
}

static void add_delay(struct text *out, const struct profile *profile)
{
    size_t shown = 0;
    size_t left_out = 0;
    FOR_EACH (const struct profile_process, process, &profile->processes)
        *(process->is_left_out ? &left_out : &shown) += process_is_in_delay(process);
    if (shown)
        text_add(out, "Note:     this recording ends before --delay was over, so nothing is left "
                      "out of it\n");
    else if (left_out)
        text_printf(out, "Note:     %zu process%s that ended during --delay %s left out\n",
                    left_out, left_out == 1 ? "" : "es", left_out == 1 ? "is" : "are");
}

static void add_missing_children(struct text *out, const struct profile *profile)
{
    uint64_t started = 0;
    uint64_t present = 0;
    FOR_EACH (const struct profile_process, process, &profile->processes) {
        started += process->record.child_count;
        present += process->parent && process->record.ancestor_id;
    }
    if (started > present)
        text_printf(out,
                    "Note:     %" PRIu64
                    " child process%s not included; for the whole tree, report on "
                    "the folder that holds their recordings\n",
                    started - present, started - present == 1 ? " is" : "es are");
}

static void add_warnings(struct text *out, const char *const *warning)
{
    for (; *warning; warning++) {
        text_add(out, "Warning:  ");
        escape_add_text(out, *warning, "");
        text_add(out, "\n");
    }
}

static void add_omissions(struct text *out, const struct profile *profile)
{
    FOR_EACH (const struct profile_module, module, &profile->modules) {
        if (!module->record || !(module->record->flags & RECORD_MODULE_OTHER_RELEASE))
            continue;
        text_add(out, "Note:     ");
        escape_add_text(out, module->name, "");
        text_add(out, " links another release of tickprof, so its calls were not counted\n");
    }
    if (!(profile->header.flags & RECORD_ALL_THREADS))
        text_add(out, "Note:     only threads that called moncontrol(1) were profiled\n");
    add_unfinished(out, profile);
    add_delay(out, profile);
    add_missing_children(out, profile);
}

static void add_kernel(struct text *out, const struct profile *profile)
{
    uint64_t kernel_ns = profile->whole[MEASURE_KERNEL];
    uint64_t cpu_ns = profile->whole[MEASURE_CPU];
    if (profile_kernel_is_notable(profile))
        text_printf(
            out, "Kernel:   %.3f s (%.1f%%) of the profiled CPU time; %.3f s is user time\n",
            seconds_of(kernel_ns), percent_of(kernel_ns, cpu_ns), seconds_of(cpu_ns - kernel_ns));
    if (profile->page_faults && !profile->lacks_page_faults)
        text_printf(out, "Faults:   %s page faults in the whole process\n",
                    amount_text(UNIT_COUNT, profile->page_faults));
}

static void add_time(struct text *out, const struct profile *profile, enum measure measure)
{
    const struct record_header *header = &profile->header;
    text_printf(out, "Profiled: %.3f s of CPU time in %.3f s; %" PRIu64 " samples at %.0f Hz",
                seconds_of(profile->whole[MEASURE_CPU]), seconds_of(profile->elapsed_ns),
                profile->whole[MEASURE_SAMPLES], profile_achieved_hz(profile));
    text_printf(out, " (%" PRIu32, profile->min_rate_hz);
    if (profile->max_rate_hz != profile->min_rate_hz)
        text_printf(out, " to %" PRIu32, profile->max_rate_hz);
    text_add(out, " asked for)\n");
    text_printf(out, "Process:  %.3f s of CPU time; %.3f s in the sampler, %.3f s unexplained\n",
                seconds_of(header->process_cpu_ns), seconds_of(header->sampler_cpu_ns),
                seconds_of(profile_unexplained_ns(profile)));
    add_kernel(out, profile);
    if (profile->counting_ns)
        text_printf(out,
                    "Counting: %.3f s more is [profiler], the cost of counting calls; times and "
                    "shares leave it out\n",
                    seconds_of(profile->counting_ns));
    add_warnings(out, checks_warnings(profile));
    add_scope(out, profile, measure);
    waits_heading(out, profile);
    if (timeline_coarseness(profile))
        text_printf(out, "Note:     %s\n", timeline_coarseness(profile));
    add_own(out, profile, measure);
    add_unattributed(out, profile, measure);
    if (!(header->flags & RECORD_HAS_STACKS))
        text_add(out, "Stacks:   not recorded, so totals leave out what a function called\n");
    else if (profile->whole[MEASURE_SAMPLES] || profile->cut[measure])
        text_printf(out, "Stacks:   %.1f%% cut short%s\n",
                    percent_of(profile->cut[measure], profile->whole[measure]),
                    profile->cut[measure] ? "; outer callers' totals leave those out" : "");
    if (profile->has_i686 && percent_of(cut_in_own_code(profile, measure),
                                        profile->whole[measure]) >= NOTABLE_CUT_PERCENT)
        text_add(out,
                 "Note:     stacks skip callers; build 32-bit code with -fno-omit-frame-pointer or "
                 "/Oy-\n");
    add_lost(out, header->lost_samples, "samples");
    add_lost(out, header->lost_calls, "calls");
    add_lost(out, header->lost_modules, "modules");
    add_lost(out, header->lost_threads, "threads");
    add_lost(out, header->lost_imports, "imports' calls");
    if (header->doubtful_imports)
        text_printf(out,
                    "Note:     imports whose calls are not counted, as they may be data: %" PRIu64
                    "\n",
                    header->doubtful_imports);
    if (header->flags & RECORD_ON_ARM)
        text_add(
            out,
            "Note:     on Windows on Arm, stacks are cut short and system DLLs show offsets\n");
    if (percent_of(header->late_rounds, header->rounds) >= NOTABLE_LATE_PERCENT &&
        !checks_sample_advice(profile))
        text_printf(out,
                    "Note:     %.0f%% of samples waited for a core, so time in "
                    "short bursts leans late\n",
                    percent_of(header->late_rounds, header->rounds));
    if (header->flags & RECORD_SHORT_OF_MEMORY)
        text_add(out, "Note:     the profiler ran out of memory, so the figures may be too low\n");
    for (uint32_t i = 1; i < profile->modules.count; i++)
        add_missing_symbols(out, profile, i);
    add_omissions(out, profile);
    if (checks_sample_advice(profile))
        text_printf(out, "Note:     %s\n", checks_sample_advice(profile));
    if (measure == MEASURE_WALL)
        text_printf(out, "Wall:     %.3f s summed over all threads, %.3f s of it waiting\n",
                    seconds_of(profile->whole[MEASURE_WALL]),
                    seconds_of(profile->whole[MEASURE_WAITED]));
    if (measure == MEASURE_WALL && profile->idle_pool_ns)
        text_printf(
            out, "Idle:     %.3f s more in Windows' own threads, which ran none of the program\n",
            seconds_of(profile->idle_pool_ns));
}

static const char *whole_of(const struct profile *profile, enum measure measure)
{
    return amount_text(measures[measure].unit, profile->whole[measure]);
}

static void add_heap(struct text *out, const struct profile *profile)
{
    const struct profile_topic *heap = &profile->topics[TOPIC_HEAP];
    bool in_range = selection_has_range(&profile->selection);
    bool is_one = profile->whole[MEASURE_LEAKED_BLOCKS] == 1;
    text_printf(out, "Heap:     %s allocations of %s bytes in %s\n",
                whole_of(profile, MEASURE_ALLOCATIONS), whole_of(profile, MEASURE_BYTES),
                in_range ? "the range" : "all");
    text_printf(out, "Peak:     %s bytes%s%s\n", whole_of(profile, MEASURE_PEAK),
                in_range ? " of those were live at the peak of the whole run" : "",
                heap->recording_count > 1 ? ", adding up each process's own peak" : "");
    text_printf(out, "Leaked:   %s bytes in %s block%s, which %s not freed when the %s\n",
                whole_of(profile, MEASURE_LEAKS), whole_of(profile, MEASURE_LEAKED_BLOCKS),
                is_one ? "" : "s", is_one ? "was" : "were",
                in_range ? "range ended, but may have been later" : "profile ended");
    if (profile->whole[MEASURE_RUNTIME])
        text_printf(out, "Runtime:  %s bytes more are no leak: the language's runtime keeps them\n",
                    whole_of(profile, MEASURE_RUNTIME));
    memory_heading(out, profile);
    if (profile->header.earlier_heap_blocks)
        text_printf(out,
                    "Start-up: %s bytes in %s blocks were in use before the profile began, and are "
                    "not counted\n",
                    amount_text(UNIT_BYTES, profile->header.earlier_heap_bytes),
                    amount_text(UNIT_COUNT, profile->header.earlier_heap_blocks));
    if (heap->is_estimated)
        text_printf(out, "Sampled:  %s of busy sites are estimates; --heap exact counts them\n",
                    in_range ? "in a range, all figures" : "the peak, leaks and stacks");
    if (heap->peak_error_bytes)
        text_printf(out, "          the peak%s may be off by %s\n",
                    *selection_describe(&profile->selection) ? " of the whole" : "",
                    amount_with_unit(UNIT_BYTES, heap->peak_error_bytes));
}

static void add_locks(struct text *out, const struct profile *profile)
{
    size_t count = 0;
    FOR_EACH (const struct row, lock, &groups_by(profile, BY_LOCK)->rows)
        count += row_has(lock, PART_SELF, TOPIC_LOCKS);
    text_printf(out, "Locks:    %zu contended; %s wait%s %s %s s in all, in %.3f s\n", count,
                whole_of(profile, MEASURE_LOCK_WAITS),
                profile->whole[MEASURE_LOCK_WAITS] == 1 ? "" : "s",
                selection_has_range(&profile->selection) ? "began, and threads waited" : "of",
                whole_of(profile, MEASURE_LOCK_WAIT), seconds_of(profile->elapsed_ns));
}

static void add_io(struct text *out, const struct profile *profile)
{
    text_printf(out, "I/O:      %s s in %s opens, %s reads and %s writes; %s failed\n",
                whole_of(profile, MEASURE_IO_TIME), whole_of(profile, MEASURE_OPENS),
                whole_of(profile, MEASURE_READS), whole_of(profile, MEASURE_WRITES),
                whole_of(profile, MEASURE_FAILURES));
    text_printf(out, "Bytes:    %s read, %s written\n", whole_of(profile, MEASURE_READ_BYTES),
                whole_of(profile, MEASURE_WRITTEN_BYTES));
}

const char *heading_of_topic(const struct profile *profile, enum topic topic)
{
    static void (*const adders[TOPIC_COUNT])(struct text *, const struct profile *) = {
        [TOPIC_HEAP] = add_heap, [TOPIC_LOCKS] = add_locks, [TOPIC_IO] = add_io};
    struct text text = {0};
    if (!profile->topics[topic].recording_count)
        return "";
    adders[topic](&text, profile);
    for (const char *const *loss = checks_losses(profile, topics[topic].lead); *loss; loss++)
        text_printf(&text, "Lost:     %s\n", *loss);
    if (moments_coarseness(profile, topic))
        text_printf(&text, "Note:     %s\n", moments_coarseness(profile, topic));
    if (profile->topics[topic].unseen) {
        text_add(&text, "Note:     ");
        escape_add_text(&text, profile->topics[topic].unseen, "");
        text_add(&text, "\n");
    }
    return arena_take(&text);
}

const char *heading_of(const struct profile *profile, enum measure measure)
{
    struct text text = {0};
    add_program(&text, profile);
    if (measure_is_sampled(measure)) {
        add_time(&text, profile, measure);
        return arena_take(&text);
    }
    text_add(&text, heading_of_topic(profile, measures[measure].topic));
    const struct profile_module *exe = PROFILE_AT(profile, module, profile->main_module);
    add_warnings(&text, checks_run_warnings(profile));
    add_scope(&text, profile, measure);
    add_lost(&text, profile->header.lost_modules, "modules");
    add_lost(&text, profile->header.lost_threads, "threads");
    if (exe->status.advice && !exe->status.has_lines && !classify_is_library_module(exe)) {
        text_add(&text, "Symbols:  ");
        escape_add_text(&text, exe->name, "");
        text_printf(&text, " has no %s; ", exe->status.has_symbols ? "line numbers" : "symbols");
        escape_add_text(&text, exe->status.advice, "");
        text_add(&text, "\n");
    }
    add_omissions(&text, profile);
    return arena_take(&text);
}
