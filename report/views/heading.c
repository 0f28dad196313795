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

enum {
    NOTABLE_PERCENT = 2,
    NOTABLE_NS = 32000000, /* two steps of a coarse clock */
    NOTABLE_CUT_PERCENT = 1,
    NOTABLE_OWN_CUT_PERCENT = 5,
    NOTABLE_LATE_PERCENT = 5,
    NOTABLE_SYSTEM_PERCENT = 5,
    NOTABLE_SAMPLER_PERCENT = 10, /* of one core */
    NOTABLE_RATE_PERCENT = 90,    /* of the rate asked for */
    NOTABLE_BYTES = 2 << 20,
};

static bool is_notable(uint64_t ns, uint64_t whole_ns)
{
    return ns >= NOTABLE_NS && percent_of(ns, whole_ns) >= NOTABLE_PERCENT;
}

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

static void add_lost(struct text *out, uint64_t count, const char *noun)
{
    if (count)
        text_printf(out, "Lost:     %s, which the figures leave out\n", count_text(count, noun));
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
        text_printf(
            out, "Set:      run %zu of %zu, %s\n", profile->set_position + 1, profile->set_size,
            profile->set_ends_oddly ? "which ended differently from the first" : "the fastest");
    if (profile->other_run_count)
        text_printf(out,
                    "Run:      the latest in the folder; this leaves out %s from earlier runs\n",
                    count_text(profile->other_run_count, "recording"));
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
        text_printf(out, "Note:     some calls are not recorded by thread, so this leaves out %s\n",
                    count_text(profile->ownerless_calls, "call"));
    else if (selection_drops_calls(selection) &&
             (profile->has_patched_calls || profile->has_built_in_calls))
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
    text_add(out, "Own:      the time of library code is given to your function that called it");
    if (is_notable(ownerless, profile->whole[measure]))
        text_printf(out, "; %.1f%% has no such caller",
                    percent_of(ownerless, profile->whole[measure]));
    text_add(out, "\n");
}

static void add_unattributed(struct text *out, const struct profile *profile, enum measure measure)
{
    enum measure clock = measure == MEASURE_WALL ? MEASURE_WALL : MEASURE_CPU;
    uint64_t ns = checks_unattributed_ns(profile, clock);
    if (is_notable(ns, profile->whole[clock]))
        text_printf(out,
                    "Note:     %.3f s (%.1f%%) is in no known function: no sample caught it, or "
                    "its code is outside every exe and DLL\n",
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
        text_printf(out, "Note:     %s that ended during --delay %s left out\n",
                    count_text(left_out, "process"), one_or_many(left_out, "is", "are"));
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
                    "Note:     %s %s not included; to see every process, report on the folder that "
                    "holds the recordings\n",
                    count_text(started - present, "child process"),
                    one_or_many(started - present, "is", "are"));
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
    if (!profile_kernel_is_notable(profile))
        return;
    text_printf(out, "Kernel:   %.3f s (%.1f%%) of the profiled CPU time; %.3f s is user time\n",
                seconds_of(kernel_ns), percent_of(kernel_ns, cpu_ns),
                seconds_of(cpu_ns - kernel_ns));
    if (profile->page_faults && !profile->lacks_page_faults)
        text_printf(out, "Faults:   %s in the whole process\n",
                    count_text(profile->page_faults, "page fault"));
}

static bool has_chosen_rate(const struct profile *profile)
{
    FOR_EACH (const struct profile_process, process, &profile->processes)
        if (process->has_chosen_rate)
            return true;
    return false;
}

static void add_profiled(struct text *out, const struct profile *profile)
{
    double hz = profile_achieved_hz(profile);
    text_printf(out, "Profiled: %.3f s of CPU time in %.3f s; %s at %.0f Hz",
                seconds_of(profile->whole[MEASURE_CPU]), seconds_of(profile->elapsed_ns),
                count_text(profile->whole[MEASURE_SAMPLES], "sample"), hz);
    bool is_short = checks_rate_is_under(profile, NOTABLE_RATE_PERCENT);
    if (profile->max_rate_hz != profile->min_rate_hz && (is_short || !has_chosen_rate(profile)))
        text_printf(out, " (%" PRIu32 " to %" PRIu32 " asked for)", profile->min_rate_hz,
                    profile->max_rate_hz);
    else if (is_short)
        text_printf(out, " (%" PRIu32 " asked for)", profile->min_rate_hz);
    text_add(out, "\n");
}

/* The CPU time that the process used beside what the rows hold. */
static void add_rest_of_process(struct text *out, const struct profile *profile)
{
    const struct record_header *header = &profile->header;
    uint64_t unexplained_ns = profile_unexplained_ns(profile);
    if (is_notable(unexplained_ns, header->process_cpu_ns))
        text_printf(out,
                    "Note:     %.3f s of the process's %.3f s of CPU time is unexplained, and is "
                    "in no row\n",
                    seconds_of(unexplained_ns), seconds_of(header->process_cpu_ns));
    if (header->sampler_cpu_ns >= NOTABLE_NS &&
        percent_of(header->sampler_cpu_ns, header->elapsed_ns) >= NOTABLE_SAMPLER_PERCENT)
        text_printf(out,
                    "Note:     tickprof's own thread used %.3f s more to take the samples, which "
                    "is in no row\n",
                    seconds_of(header->sampler_cpu_ns));
    if (is_notable(profile->counting_ns, header->process_cpu_ns))
        text_printf(
            out,
            "Note:     counting calls took %.3f s more, which the times and shares leave out\n",
            seconds_of(profile->counting_ns));
}

static void add_stacks(struct text *out, const struct profile *profile, enum measure measure)
{
    double percent = percent_of(profile->cut[measure], profile->whole[measure]);
    if (!(profile->header.flags & RECORD_HAS_STACKS))
        text_add(out, "Stacks:   not recorded, so totals leave out what a function called\n");
    else if (percent >= NOTABLE_CUT_PERCENT)
        text_printf(
            out, "Stacks:   %.1f%% cut short, so the totals of their outer callers are too low\n",
            percent);
    if (profile->has_i686 && percent_of(cut_in_own_code(profile, measure),
                                        profile->whole[measure]) >= NOTABLE_OWN_CUT_PERCENT)
        text_add(out,
                 "Note:     stacks skip callers; build 32-bit code with -fno-omit-frame-pointer or "
                 "/Oy-\n");
}

static void add_wall(struct text *out, const struct profile *profile)
{
    text_printf(out, "Wall:     %.3f s summed over the threads, %.3f s of it waiting\n",
                seconds_of(profile->whole[MEASURE_WALL]),
                seconds_of(profile->whole[MEASURE_WAITED]));
    if (is_notable(profile->idle_pool_ns, profile->whole[MEASURE_WALL]))
        text_printf(out,
                    "Idle:     %.3f s more is left out: Windows' own threads, which ran none of "
                    "the program\n",
                    seconds_of(profile->idle_pool_ns));
}

static void add_time(struct text *out, const struct profile *profile, enum measure measure)
{
    const struct record_header *header = &profile->header;
    add_profiled(out, profile);
    if (measure == MEASURE_WALL)
        add_wall(out, profile);
    add_kernel(out, profile);
    add_warnings(out, checks_warnings(profile));
    add_scope(out, profile, measure);
    waits_heading(out, profile);
    if (timeline_coarseness(profile))
        text_printf(out, "Note:     %s\n", timeline_coarseness(profile));
    add_own(out, profile, measure);
    add_unattributed(out, profile, measure);
    add_rest_of_process(out, profile);
    add_stacks(out, profile, measure);
    add_lost(out, header->lost_samples, "sample");
    add_lost(out, header->lost_calls, "call");
    add_lost(out, header->lost_modules, "module");
    add_lost(out, header->lost_threads, "thread");
    if (header->lost_imports)
        text_printf(out, "Lost:     the calls to %s, which the figures leave out\n",
                    count_text(header->lost_imports, "imported function"));
    if (header->doubtful_imports)
        text_printf(out, "Note:     calls are not counted for %s that may be data\n",
                    count_text(header->doubtful_imports, "import"));
    if (header->flags & RECORD_ON_ARM)
        text_add(
            out,
            "Note:     on Windows on Arm, stacks are cut short and system DLLs show offsets\n");
    if (percent_of(header->late_rounds, header->rounds) >= NOTABLE_LATE_PERCENT &&
        !checks_sample_advice(profile))
        text_printf(out,
                    "Note:     %.0f%% of samples waited for a core, so work of a few milliseconds "
                    "may be credited to the code after it\n",
                    percent_of(header->late_rounds, header->rounds));
    if (header->flags & RECORD_SHORT_OF_MEMORY)
        text_add(out, "Note:     the profiler ran out of memory, so the figures may be too low\n");
    for (uint32_t i = 1; i < profile->modules.count; i++)
        add_missing_symbols(out, profile, i);
    add_omissions(out, profile);
    if (checks_sample_advice(profile))
        text_printf(out, "Note:     %s\n", checks_sample_advice(profile));
}

static const char *whole_of(const struct profile *profile, enum measure measure)
{
    return amount_with_unit(measures[measure].unit, profile->whole[measure]);
}

static void add_heap_doubts(struct text *out, const struct profile *profile)
{
    const struct profile_topic *heap = &profile->topics[TOPIC_HEAP];
    bool in_range = selection_has_range(&profile->selection);
    if (in_range)
        text_add(out,
                 "Note:     of the blocks allocated in the range, peak is what was live at the "
                 "whole run's peak, and leaked what was not yet freed when the range ended\n");
    if (heap->recording_count > 1)
        text_add(out, "Note:     the peak adds up each process's own peak\n");
    if (heap->is_estimated)
        text_printf(out,
                    "Note:     where allocations are very frequent, %s are estimates; --heap exact "
                    "counts them all\n",
                    in_range ? "all figures of a range" : "the rows, the peak and the leaks");
    if (heap->peak_error_bytes &&
        percent_of(heap->peak_error_bytes, profile->whole[MEASURE_PEAK]) >= NOTABLE_PERCENT)
        text_printf(out, "Note:     the peak%s may be off by %s\n",
                    *selection_describe(&profile->selection) ? " of the whole" : "",
                    amount_with_unit(UNIT_BYTES, heap->peak_error_bytes));
}

static void add_heap(struct text *out, const struct profile *profile)
{
    text_printf(out, "Heap:     %s of %s; peak %s; ",
                count_text(profile->whole[MEASURE_ALLOCATIONS], "allocation"),
                whole_of(profile, MEASURE_BYTES), whole_of(profile, MEASURE_PEAK));
    if (profile->whole[MEASURE_LEAKS] || profile->whole[MEASURE_LEAKED_BLOCKS])
        text_printf(out, "leaked %s in %s\n", whole_of(profile, MEASURE_LEAKS),
                    count_text(profile->whole[MEASURE_LEAKED_BLOCKS], "block"));
    else
        text_add(out, "no leaks\n");
    memory_heading(out, profile);
    if (profile->whole[MEASURE_RUNTIME] >= NOTABLE_BYTES)
        text_printf(out,
                    "Note:     the language's runtime keeps %s to the end, which are not counted "
                    "as leaked\n",
                    whole_of(profile, MEASURE_RUNTIME));
    if (profile->header.earlier_heap_bytes >= NOTABLE_BYTES)
        text_printf(
            out, "Note:     %s in %s were in use before the profile began, and are not counted\n",
            amount_with_unit(UNIT_BYTES, profile->header.earlier_heap_bytes),
            count_text(profile->header.earlier_heap_blocks, "block"));
    add_heap_doubts(out, profile);
}

static void add_locks(struct text *out, const struct profile *profile)
{
    size_t count = 0;
    FOR_EACH (const struct row, lock, &groups_by(profile, BY_LOCK)->rows)
        count += row_has(lock, PART_SELF, TOPIC_LOCKS);
    text_printf(out, "Locks:    threads waited %s for %s in %.3f s; %s %s\n",
                whole_of(profile, MEASURE_LOCK_WAIT), count_text(count, "lock"),
                seconds_of(profile->elapsed_ns),
                count_text(profile->whole[MEASURE_LOCK_WAITS], "wait"),
                selection_has_range(&profile->selection) ? "began in the range" : "in all");
}

static void add_io(struct text *out, const struct profile *profile)
{
    text_printf(out, "I/O:      %s in %s, %s (%s) and %s (%s)", whole_of(profile, MEASURE_IO_TIME),
                count_text(profile->whole[MEASURE_OPENS], "open"),
                count_text(profile->whole[MEASURE_READS], "read"),
                whole_of(profile, MEASURE_READ_BYTES),
                count_text(profile->whole[MEASURE_WRITES], "write"),
                whole_of(profile, MEASURE_WRITTEN_BYTES));
    if (profile->whole[MEASURE_FAILURES])
        text_printf(out, "; %s failed", count_text(profile->whole[MEASURE_FAILURES], "call"));
    text_add(out, "\n");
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

const char *heading_of_figures(const struct profile *profile, enum measure measure)
{
    struct text text = {0};
    if (measure_is_sampled(measure)) {
        add_time(&text, profile, measure);
        return arena_take(&text);
    }
    text_add(&text, heading_of_topic(profile, measures[measure].topic));
    const struct profile_module *exe = PROFILE_AT(profile, module, profile->main_module);
    add_warnings(&text, checks_run_warnings(profile));
    add_scope(&text, profile, measure);
    add_lost(&text, profile->header.lost_modules, "module");
    add_lost(&text, profile->header.lost_threads, "thread");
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

const char *heading_of(const struct profile *profile, enum measure measure)
{
    struct text text = {0};
    add_program(&text, profile);
    text_add(&text, heading_of_figures(profile, measure));
    return arena_take(&text);
}
