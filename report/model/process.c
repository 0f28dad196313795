/* report/model/process.c: groups processes into runs, and puts their endings into words. */
#include "report/model/process.h"

#include "base/bytes.h"
#include "base/secrets.h"
#include "base/settings.h"
#include "support/arena.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

/* A killed parent's recording stops at its last round. No moment is as late as MAX_MOMENT_NS. */
enum { PARENT_SLACK_IN_100_NS = 1000000 };
#define MAX_MOMENT_NS (UINT64_C(1) << 60)

/* The signals of Cygwin that a program's own fault raises. */
static const char *const fault_signals[] = {
    [4] = "SIGILL",  [5] = "SIGTRAP",  [6] = "SIGABRT", [8] = "SIGFPE",
    [10] = "SIGBUS", [11] = "SIGSEGV", [12] = "SIGSYS"};

static const char *fault_signal(uint32_t number)
{
    return number < COUNT_OF(fault_signals) ? fault_signals[number] : NULL;
}

static enum process_state state_of(const struct record_header *header,
                                   const struct record_process *record)
{
    switch (record->ending) {
    case RECORD_EXITED:
        if (record->status == RECORD_STATUS_CONTROL_C)
            return PROCESS_INTERRUPTED;
        return record_status_is_crash(record->status) ? PROCESS_CRASHED : PROCESS_EXITED;
    case RECORD_CRASHED:
        return PROCESS_CRASHED;
    case RECORD_SIGNALLED:
        return fault_signal(record->status) ? PROCESS_CRASHED : PROCESS_INTERRUPTED;
    case RECORD_DETACHED:
        return record->status ? PROCESS_INTERRUPTED : PROCESS_DETACHED;
    default:
        return header->flags & RECORD_FINISHED ? PROCESS_UNKNOWN : PROCESS_UNFINISHED;
    }
}

struct profile_process process_describe(const char *path, const struct recording *recording)
{
    const struct record_module *exe = recording_main_module(recording);
    const struct record_process *record = recording->process;
    struct profile_process process = {
        .path = path,
        .name = exe ? arena_format("%s", record_module_name(exe)) : "[unknown]",
        .id = recording->header->process_id,
        .start_filetime = recording->header->start_filetime,
        .has_timeline = recording->header->flags & RECORD_HAS_TIMELINE,
        .coarse_ns = min_u64(recording->header->coarse_ns, MAX_MOMENT_NS),
        .shortest_wait_ns = recording->header->shortest_wait_ns,
        .lost_children = recording->header->lost_children,
        .group_samples = recording->header->group_samples,
        .elapsed_ns = min_u64(recording->header->elapsed_ns, MAX_MOMENT_NS)};
    if (record)
        process.record = *record;
    if (record && *record_command_line(record)) {
        char *line = arena_string(record_command_line(record), RECORD_MAX_COMMAND_LINE_BYTES);
        secrets_mask(line); /* an older runtime did not */
        process.command_line = line;
    }
    process.record.reset_ns = min_u64(process.record.reset_ns, MAX_MOMENT_NS);
    process.period_ns = min_u64(record_sampled_ns(recording->header), MAX_MOMENT_NS) /
                        max_u64(recording->header->rounds, 1);
    process.has_chosen_rate = recording->header->top_rate_hz != 0;
    if (recording->header->top_rate_hz > recording->header->rate_hz)
        process.period_ns = max_u64(process.period_ns, 1000000000 / recording->header->rate_hz);
    process.state = state_of(recording->header, &process.record);
    return process;
}

uint64_t process_reset_ns(const struct recording *recording)
{
    return min_u64(recording->process ? recording->process->reset_ns : 0, MAX_MOMENT_NS);
}

uint64_t process_end_ns(const struct recording *recording)
{
    return process_reset_ns(recording) + min_u64(recording->header->elapsed_ns, MAX_MOMENT_NS);
}

uint64_t process_end_filetime(const struct profile_process *process)
{
    return process->start_filetime + (process->record.reset_ns + process->elapsed_ns) / 100;
}

const char *process_time_text(uint64_t filetime, bool for_scripts)
{
    const uint64_t seconds_before_1970 = 11644473600;
    time_t moment = (time_t)excess_u64(filetime / 10000000, seconds_before_1970);
    const struct tm *parts = for_scripts ? gmtime(&moment) : localtime(&moment);
    char text[32];
    if (!moment || !parts || !strftime(text, sizeof text, "%Y-%m-%d %H:%M:%S", parts))
        return for_scripts ? NULL : "an unknown time";
    if (for_scripts)
        *strchr(text, ' ') = 'T';
    return arena_format("%s%s", text, for_scripts ? "Z" : "");
}

static bool starts_earlier(const void *first, const void *second)
{
    const struct profile_process *a = *(const struct profile_process *const *)first;
    const struct profile_process *b = *(const struct profile_process *const *)second;
    if (a->start_filetime != b->start_filetime)
        return a->start_filetime < b->start_filetime;
    return a->record.steady_ns < b->record.steady_ns;
}

struct linker {
    struct profile_process *items;
    struct table latest_by_id; /* with 0 or with its run's start, to a position + 1 */
    struct table first_by_run; /* likewise */
};

/* Ids come round again, so a parent that the runtime did not see itself must have been running
   when the child was made. */
static uint32_t find_parent(const struct linker *linker, const struct profile_process *process)
{
    const struct record_process *record = &process->record;
    if (record->flags & RECORD_PROCESS_LAUNCHED || !(record->ancestor_id || record->parent_id))
        return 0;
    uint32_t id = record->ancestor_id ? record->ancestor_id : record->parent_id;
    /* Runs in two Wine prefixes may have the same ids at once. */
    uint32_t number = pair_find(&linker->latest_by_id, id, record->run_filetime);
    number = number ? number : pair_find(&linker->latest_by_id, id, 0);
    if (!number)
        return 0;
    const struct profile_process *parent = &linker->items[number - 1];
    if (parent->record.run_filetime == record->run_filetime &&
        parent->record.run_id == record->run_id)
        return number;
    bool was_running =
        parent->start_filetime <= record->created_filetime &&
        record->created_filetime <= process_end_filetime(parent) + PARENT_SLACK_IN_100_NS;
    return !record->ancestor_id && was_running ? number : 0;
}

/* The steady clock is the same in every process, and finer than the time of day. */
static uint64_t start_after(const struct profile_process *process,
                            const struct profile_process *first)
{
    if (process->record.steady_ns && first->record.steady_ns)
        return min_u64(excess_u64(process->record.steady_ns, first->record.steady_ns),
                       MAX_MOMENT_NS);
    return min_u64(process->start_filetime - first->start_filetime, MAX_MOMENT_NS / 100) * 100;
}

static void link_process(struct linker *linker, struct profile_process *process)
{
    uint32_t position = (uint32_t)(process - linker->items);
    process->parent = find_parent(linker, process);
    uint32_t *first =
        pair_value(&linker->first_by_run, process->record.run_filetime, process->record.run_id);
    if (process->parent || !*first)
        *first = 1 + (process->parent ? linker->items[process->parent - 1].first : position);
    process->first = *first - 1;
    process->start_ns = start_after(process, &linker->items[process->first]);
    *pair_value(&linker->latest_by_id, process->id, 0) = position + 1;
    *pair_value(&linker->latest_by_id, process->id, process->record.run_filetime) = position + 1;
}

struct vector processes_by_start(const struct vector *processes)
{
    struct vector order = {0};
    FOR_EACH (struct profile_process, process, processes)
        *APPEND(&order, struct profile_process *) = process;
    need_memory(vector_sort(&order, sizeof(struct profile_process *), starts_earlier));
    return order;
}

void processes_link(struct vector *processes)
{
    struct linker linker = {.items = processes->items};
    struct vector order = processes_by_start(processes);
    FOR_EACH (struct profile_process *const, process, &order)
        link_process(&linker, *process);
    vector_free(&order);
    table_free(&linker.latest_by_id);
    table_free(&linker.first_by_run);
}

uint64_t process_busy_to_ns(const struct profile_process *process, bool is_watched)
{
    bool has_idled = is_watched && process->state == PROCESS_DETACHED &&
                     !(process->record.flags & RECORD_PROCESS_TIME_WAS_UP);
    return excess_u64(process_to_ns(process),
                      has_idled ? RECORD_IDLE_SECONDS * UINT64_C(1000000000) : 0);
}

uint64_t processes_elapsed_ns(const struct profile_process *processes, size_t count)
{
    uint64_t start_ns = UINT64_MAX;
    uint64_t end_ns = 0;
    bool is_watched = false;
    for (const struct profile_process *process = processes; process < processes + count; process++)
        is_watched |= process_watches_daemons(process) && !process->is_left_out;
    for (const struct profile_process *process = processes; process < processes + count;
         process++) {
        if (process->is_left_out)
            continue;
        start_ns = min_u64(start_ns, process_from_ns(process));
        end_ns = max_u64(end_ns, process_busy_to_ns(process, is_watched));
    }
    return excess_u64(end_ns, start_ns);
}

bool process_matches(const struct profile_process *process, const char *wanted)
{
    struct text bare = {0};
    settings_trim(&bare, wanted);
    const char *name = text_file_name(arena_take(&bare));
    return strcmp(name, arena_format("%" PRIu32, process->id)) == 0 ||
           text_same_caseless(name, process->name) ||
           text_same_caseless(arena_format("%s.exe", name), process->name);
}

const char *process_state_name(const struct profile_process *process)
{
    static const char *const names[] = {
        [PROCESS_UNKNOWN] = "unknown",         [PROCESS_EXITED] = "exited",
        [PROCESS_DETACHED] = "detached",       [PROCESS_CRASHED] = "crashed",
        [PROCESS_INTERRUPTED] = "interrupted", [PROCESS_UNFINISHED] = "unfinished"};
    return names[process->state];
}

static const char *cause_of_crash(const struct record_process *record)
{
    static const struct {
        uint32_t code;
        const char *name;
    } exceptions[] = {{0x80000003, "breakpoint"},
                      {0xc0000005, "access violation"},
                      {0xc000001d, "illegal instruction"},
                      {0xc0000094, "division by zero"},
                      {0xc00000fd, "stack overflow"},
                      {0xc0000135, "a DLL was not found"},
                      {0xc0000142, "a DLL failed to initialise"},
                      {0xc0000374, "heap corruption"},
                      {0xc0000409, "abort or failed security check"},
                      {0xe06d7363, "uncaught C++ exception"}};
    if (record->ending == RECORD_SIGNALLED)
        return fault_signal(record->status);
    const char *name = "exception";
    for (size_t i = 0; i < COUNT_OF(exceptions); i++)
        name = exceptions[i].code == record->status ? exceptions[i].name : name;
    return arena_format("%s, 0x%08" PRIX32, name, record->status);
}

const char *process_ending(const struct profile_process *process)
{
    const struct record_process *record = &process->record;
    switch (process->state) {
    case PROCESS_EXITED:
        return arena_format("exit %" PRIu32, record->status);
    case PROCESS_CRASHED:
        return arena_format("crashed: %s", cause_of_crash(record));
    case PROCESS_INTERRUPTED:
        return record->ending == RECORD_SIGNALLED
                   ? arena_format("ended by signal %" PRIu32, record->status)
               : record->ending == RECORD_DETACHED ? "left running at Ctrl-C"
                                                   : "ended by Ctrl-C";
    case PROCESS_UNFINISHED:
        return "killed or still running";
    case PROCESS_DETACHED:
        return "detached";
    default:
        return NULL;
    }
}

const char *process_ending_clause(const struct profile_process *process)
{
    const char *ending = process->state == PROCESS_UNFINISHED ? "killed or is still running"
                                                              : process_ending(process);
    const char *verb = process->state == PROCESS_EXITED ? "ended with " : "was ";
    return arena_format("%s (process %" PRIu32 ") %s%s", process->name, process->id,
                        process->state == PROCESS_CRASHED ? "" : verb, ending ? ending : "ended");
}
