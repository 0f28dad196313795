/* cli/summary.c: completes the profiles that a journal lists, and sums them up. */
#include "cli/launcher.h"

#include "host/file_state.h"
#include "report/analysis/main_waits.h"
#include "report/export/export.h"
#include "report/load/load.h"
#include "report/load/pack.h"
#include "report/load/read.h"
#include "report/model/keys.h"
#include "report/model/labels.h"
#include "report/model/waits.h"
#include "report/views/heading.h"
#include "report/views/views.h"
#include "support/arena.h"
#include "support/escape.h"
#include "support/message.h"

#include <inttypes.h>
#include <string.h>

enum { TOP_FUNCTIONS = 10, MAX_CHILDREN = 10, MAX_WAIT_MS = 2000, WAIT_STEP_MS = 5 };
enum { NOTABLE_PERCENT = 25, NOTABLE_NS = 100000000 };

struct process {
    const char *recording_path; /* NULL if there is none */
    const char *gmon_path;
    const char *name;
    const char *ending; /* NULL unless it was cut short */
    uint64_t cpu_ns;
    bool is_readable, finished, is_in_delay;
    bool has_pg_calls; /* so its user may want the file for gprof */
    bool lacked_room;  /* the recording could not be written whole */
};

static void export_gmon(const void *context)
{
    const struct process *process = context;
    gmon_export(process->gmon_path, &process->recording_path, 1);
}

/* As a word that a shell will take. */
static void print_argument(const char *path)
{
    if (host_is_windows()) {
        bool is_bare = text_lacks(path, " !#$%&'(),;=@[]^`{}~") && path[0] != '-';
        escape_terminal(stderr, arena_format(is_bare ? " %s%s" : " \"%s%s\"",
                                             path[0] == '-' ? ".\\" : "", path));
        return;
    }
    bool is_plain = !path[strcspn(path, " \t!\"#$&'()*;<>?[\\]^`{|}~")];
    const char *word = path[0] == '-' ? "./" : "";
    for (const char *quote; (quote = strchr(path, '\'')); path = quote + 1)
        word = arena_format("%s%.*s'\\''", word, (int)(quote - path), path);
    escape_terminal(stderr, arena_format(is_plain ? " %s%s" : " '%s%s'", word, path));
}

static const char *folder_of(const char *path)
{
    size_t length = (size_t)(text_file_name(path) - path);
    return length ? arena_string(path, length - (length > 1)) : ".";
}

/* The operand that stands for the whole run. */
static const char *whole_of(const struct run_files *files)
{
    if (files->bundle)
        return files->bundle;
    return files->count > 1 ? folder_of(files->paths[0]) : files->paths[0];
}

static void print_command(const char *name, const char *whole)
{
    fprintf(stderr, "tickprof %s", name);
    if (strcmp(whole, "gmon.out.tick") != 0)
        print_argument(whole);
}

static void print_wait(const struct profile *profile, const struct main_wait *wait)
{
    const struct profile_thread *thread = PROFILE_AT(profile, thread, wait->thread);
    const struct profile_site *site = &wait->site;
    struct text line = {0};
    text_printf(&line, "%9.3f s  ", seconds_of(wait->waited_ns));
    if (site->file && site->line)
        text_printf(&line, "%s:%" PRIu32 "  ", text_file_name(site->file), site->line);
    text_add(&line, PROFILE_AT(profile, function, site->function)->name);
    if (wait->call && wait->call != site->function)
        text_add_all(&line, " waits in ", PROFILE_AT(profile, function, wait->call)->name, NULL);
    if (profile->recording_count > 1)
        text_printf(&line, "  (%s)", process_at(profile, thread->process)->name);
    escape_terminal(stderr, arena_take(&line));
    fputc('\n', stderr);
}

static void tell_of_waiting(const struct profile *profile, const char *whole)
{
    struct main_waits waits = main_waits_find(profile);
    if (!waits.count)
        return;
    fprintf(
        stderr,
        "\nThe program mostly waited: it used %.3f s of CPU time in %.3f s. It waited most at:\n",
        seconds_of(profile->whole[MEASURE_CPU]), seconds_of(profile->elapsed_ns));
    for (size_t i = 0; i < waits.count; i++)
        print_wait(profile, &waits.items[i]);
    fputs("To see every wait: ", stderr);
    print_command("report", whole);
    fputs(" --wall\n", stderr);
    if (!profile->waits->recording_count)
        fputs(
            profile->topics[TOPIC_IO].recording_count
                ? "To see who ended each, profile again with --waits.\n"
                : "To see who ended each, or which files were slow, profile again with --waits or "
                  "--io.\n",
            stderr);
}

/* Suggests `--calls app` if DLLs hold much of the CPU time and calls to them were not counted. */
static void offer_counting(const struct profile *profile)
{
    uint64_t dll_ns = 0;
    FOR_EACH (const struct row, row, &groups_by(profile, BY_MODULE)->rows)
        if (row->number && !(PROFILE_AT(profile, module, row->number)->record->flags &
                             (RECORD_MODULE_MAIN | RECORD_MODULE_LANGUAGE)))
            dll_ns += row_amount(row, PART_SELF, MEASURE_CPU);
    double percent = percent_of(dll_ns, profile->whole[MEASURE_CPU]);
    if (!profile->has_patched_calls && dll_ns >= NOTABLE_NS && percent >= NOTABLE_PERCENT)
        fprintf(stderr,
                "\nDLLs hold %.0f%% of the CPU time. To count the calls to them, profile again "
                "with --calls app.\n",
                percent);
}

static void tell_of_kernel_time(const struct profile *profile)
{
    if (profile_kernel_is_notable(profile))
        fputs("\nKernel time outside system calls is mostly page faults; see the column \"kernel "
              "s\".\n",
              stderr);
}

static void print_top_line(const struct profile *profile, enum measure measure, const char *verb)
{
    struct vector lines = rows_of_own_lines(profile, measure);
    const struct row *top = lines.items;
    if (lines.count) {
        const char *place =
            top->file ? arena_format("at %s:%" PRIu32 ", ", text_file_name(top->file), top->line)
                      : "";
        escape_terminal(stderr, arena_format("Most was %s %sin %s: %s.", verb, place,
                                             PROFILE_AT(profile, function, top->number)->name,
                                             amount_with_unit(UNIT_BYTES, top->rank)));
        fputc('\n', stderr);
    }
    vector_free(&lines);
}

static void print_top(const void *context)
{
    struct profile profile;
    profile_load_runs(&profile, context, 1, PROFILE_LINES | PROFILE_ALL_TOPICS,
                      &(struct selection){0});
    labels_apply(&profile, 1);
    fputs(heading_of_figures(&profile, MEASURE_CPU), stderr);
    rows_summary(stderr, &profile, TOP_FUNCTIONS);
    tell_of_waiting(&profile, whole_of(context));
    if (profile.waits->recording_count)
        fputs("\nreport --stalls shows who ended each long wait; --critical-path, what held up the "
              "run.\n",
              stderr);
    tell_of_kernel_time(&profile);
    offer_counting(&profile);
    for (enum topic topic = 0; topic < TOPIC_COUNT; topic++) {
        if (profile.topics[topic].recording_count)
            fprintf(stderr, "\n%s", heading_of_topic(&profile, topic));
        if (topic == TOPIC_HEAP && profile.topics[topic].recording_count) {
            print_top_line(&profile, MEASURE_BYTES, "allocated");
            print_top_line(&profile, MEASURE_COMMITTED, "committed");
            print_top_line(&profile, MEASURE_LEAKS, "leaked");
        }
        if (profile.topics[topic].recording_count && profile.whole[topics[topic].count])
            fprintf(stderr, "report --%s shows %s.\n", topics[topic].name, topics[topic].shows);
    }
    profile_free(&profile);
}

/* An unreadable recording counts as unfinished, and the export then says what is wrong. */
static void read_totals(struct process *process)
{
    struct host_file file;
    struct recording recording;
    if (input_read(&file, process->recording_path, RECORD_MAX_BYTES))
        return;
    enum recording_status status = recording_open(&recording, file.bytes, file.size);
    process->lacked_room = status == RECORDING_EMPTY || status == RECORDING_INCOMPLETE;
    process->is_readable = status == RECORDING_OK;
    if (process->is_readable) {
        const struct record_module *exe = recording_main_module(&recording);
        process->name = exe ? arena_format("%s", record_module_name(exe)) : process->name;
        struct profile_process described = process_describe(process->recording_path, &recording);
        process->ending = process_is_cut_short(&described) ? process_ending(&described) : NULL;
        process->is_in_delay = process_is_in_delay(&described);
        process->finished = (recording.header->flags & RECORD_FINISHED) != 0;
        for (size_t i = 0; i < recording.tallies.count; i++)
            process->cpu_ns += recording_tally(&recording, i)->cpu_ns;
        process->has_pg_calls = recording_has_pg_calls(&recording);
        recording_close(&recording);
    }
    host_unmap(&file);
}

static struct process find_process(const char *stem)
{
    struct process process = {.name = "?"};
    const char *path = host_local_path(arena_format("%s.tick", stem));
    if (!path) {
        warn_user("cannot find the recording %s.tick; was it moved or deleted?", stem);
        return process;
    }
    path = host_short_path(path);
    process.gmon_path = arena_string(path, strlen(path) - strlen(".tick"));
    process.recording_path = path;
    read_totals(&process);
    return process;
}

/* A process that has ended may hold its files for a moment longer. */
static void wait_for_writer(const char *path, uint32_t *waited_ms)
{
    for (; *waited_ms < MAX_WAIT_MS && host_file_writers(path) == HOST_SOME_WRITER;
         *waited_ms += WAIT_STEP_MS)
        host_sleep(WAIT_STEP_MS);
}

static void pack_all(const void *context)
{
    const struct vector *processes = context;
    struct vector paths = {0};
    uint32_t waited_ms = 0;
    FOR_EACH (const struct process, process, processes) {
        if (!process->is_readable)
            continue;
        if (process->finished || process == processes->items)
            wait_for_writer(process->recording_path, &waited_ms);
        *APPEND(&paths, const char *) = process->recording_path;
    }
    struct namer namer = {.flags = NAMER_SYSTEM_LINES | NAMER_QUIET};
    bool has_warned = false;
    pack_expect(&namer, paths.items, paths.count);
    FOR_EACH (const char *const, path, &paths) {
        const char *problem = pack_recording(&namer, *path, *path, 0);
        if (!problem || problem == pack_is_in_use || has_warned)
            continue;
        warn_user("cannot add the names to %s: %s; it is whole, but needs the program's files "
                  "until you run tickprof pack on it",
                  *path, problem);
        has_warned = true;
    }
    namer_free(&namer);
    vector_free(&paths);
}

static void complete_gmon(struct process *process)
{
    bool has_gmon = host_exists(process->gmon_path);
    if (process->lacked_room && has_gmon) {
        escape_terminal(stderr, arena_format("There was no room for %s, so the profile is only in "
                                             "%s, for plain gprof.",
                                             process->recording_path, process->gmon_path));
        fputc('\n', stderr);
        process->recording_path = NULL;
    } else if ((!process->finished || !has_gmon) && !host_isolate(export_gmon, process)) {
        process->recording_path = NULL;
    }
}

static struct vector find_and_pack(const char *journal_path)
{
    struct vector processes = {0};
    const char *lines = launch_read_text(journal_path);
    for (const char *stem; (stem = launch_next_line(&lines));)
        *APPEND(&processes, struct process) = find_process(stem);
    if (processes.count)
        host_isolate(pack_all, &processes);
    return processes;
}

static bool is_busier(const void *a, const void *b)
{
    return ((const struct process *)a)->cpu_ns > ((const struct process *)b)->cpu_ns;
}

/* Returns a vector of the children that the summary includes, the busiest first. */
static struct vector children_of(const struct vector *processes, const struct run_files *files)
{
    struct vector children = {0};
    bool skips_delay = folder_outlasts_delay(files);
    FOR_EACH (const struct process, child, processes)
        if (child != processes->items && child->recording_path &&
            !(skips_delay && child->is_in_delay))
            *APPEND(&children, struct process) = *child;
    need_memory(vector_sort(&children, sizeof(struct process), is_busier));
    return children;
}

static void print_children(const struct vector *children, const char *whole)
{
    size_t count = 0;
    FOR_EACH (const struct process, child, children) {
        if (++count > MAX_CHILDREN)
            continue;
        fputs(count == 1 ? "\nChild processes:\n" : "", stderr);
        escape_terminal(stderr, arena_format("%9.3f s  %s  %s", seconds_of(child->cpu_ns),
                                             child->recording_path, child->name));
        if (child->ending)
            fprintf(stderr, "  (%s)", child->ending);
        fputc('\n', stderr);
    }
    if (count > MAX_CHILDREN)
        fprintf(stderr, "  and %zu more\n", count - MAX_CHILDREN);
    if (!count)
        return;
    fputs("All, with their command lines: tickprof report", stderr);
    if (strcmp(whole, ".") != 0)
        print_argument(whole);
    fputs(" --by process\n", stderr);
}

static struct run_files recordings_of(const struct vector *processes)
{
    struct run_files files = {.paths = arena_alloc(processes->count * sizeof(const char *))};
    FOR_EACH (const struct process, process, processes)
        if (process->recording_path)
            files.paths[files.count++] = process->recording_path;
    return files;
}

static void print_place(const struct process *parent, size_t child_count)
{
    fputs("\ntickprof: ", stderr);
    escape_terminal(
        stderr, arena_format("the profile of %s is in %s", parent->name, parent->recording_path));
    if (parent->has_pg_calls)
        escape_terminal(stderr, arena_format(", and for gprof in %s", parent->gmon_path));
    if (child_count)
        fprintf(stderr, "; this summary includes its %s", count_text(child_count, "child process"));
    fputc('\n', stderr);
}

static void print_all(const struct vector *processes, const struct run_files *files)
{
    const struct process *parent = processes->items;
    const char *whole = whole_of(files);
    struct vector children = children_of(processes, files);
    if (parent->recording_path)
        print_place(parent, children.count);
    host_isolate(print_top, files);
    print_children(&children, whole);
    fputs("\nNext: ", stderr);
    print_command("report", whole);
    fputs("    (then add --own, --by line, --callers NAME or --wall; or use annotate)\n  or: ",
          stderr);
    print_command("view", whole);
    fputs("      (a timeline, a flame graph and source, in your browser)\n", stderr);
    vector_free(&children);
}

void summary_print(const void *journal_path)
{
    struct vector processes = find_and_pack(journal_path);
    FOR_EACH (struct process, process, &processes)
        if (process->recording_path)
            complete_gmon(process);
    const struct run_files files = recordings_of(&processes);
    if (files.count)
        print_all(&processes, &files);
    vector_free(&processes);
}

struct run_files summary_pack(const char *journal_path)
{
    struct vector processes = find_and_pack(journal_path);
    struct run_files files = recordings_of(&processes);
    files.unreadable = files.count < processes.count ? journal_path : NULL;
    vector_free(&processes);
    return files;
}

void summary_print_set(const void *set_path)
{
    const struct run_files files = folder_expand(set_path);
    struct vector processes = {0};
    struct process *parent = must_extend(&processes, files.count, sizeof *parent);
    for (size_t i = 0; i < files.count; i++) {
        parent[i] = (struct process){.recording_path = files.paths[i], .name = "?"};
        read_totals(&parent[i]);
    }
    parent->gmon_path = arena_string(set_path, strlen(set_path) - strlen(".tick"));
    host_isolate(export_gmon, parent);
    parent->recording_path = set_path;
    print_all(&processes, &files);
    vector_free(&processes);
}
