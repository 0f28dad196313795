/* report/load/folder.c: reads the start of each recording in a folder, and picks one run's. */
#include "report/load/folder.h"

#include "base/bytes.h"
#include "host/file_state.h"
#include "host/host.h"
#include "report/load/set.h"
#include "report/load/stale.h"
#include "report/load/upgrade.h"
#include "report/model/process.h"
#include "support/arena.h"
#include "support/message.h"

#include <errno.h>
#include <string.h>

struct survey {
    const char *prefix;      /* the folder, ready for a name to be added */
    struct vector processes; /* profile_process */
    struct table by_start;   /* from a process's id and start to its position + 1 */
    bool keeps_first;        /* that was named by the user, so no copy takes its place */
    const char *unreadable;  /* the last such file to be saved */
    uint64_t unreadable_filetime;
    struct vector bundles; /* bundled */
};

bool folder_exists(const char *path)
{
    return host_check_replaceable(path) == EISDIR;
}

/* Of two files of one process, tickprof_dump's has no ending, and an earlier copy is shorter. */
static bool is_better_copy(const struct profile_process *a, const struct profile_process *b)
{
    if ((a->state == PROCESS_UNKNOWN) != (b->state == PROCESS_UNKNOWN))
        return b->state == PROCESS_UNKNOWN;
    if (a->elapsed_ns != b->elapsed_ns)
        return a->elapsed_ns > b->elapsed_ns;
    bool is_usual = text_starts_caseless(text_file_name(a->path), "gmon.out.");
    if (is_usual != text_starts_caseless(text_file_name(b->path), "gmon.out."))
        return is_usual;
    return strcmp(a->path, b->path) < 0;
}

static void add_process(struct survey *survey, const struct profile_process *process)
{
    uint32_t *number = pair_value(&survey->by_start, process->id, process->start_filetime);
    if (!*number) {
        *APPEND(&survey->processes, struct profile_process) = *process;
        *number = (uint32_t)survey->processes.count;
        return;
    }
    struct profile_process *known = (struct profile_process *)survey->processes.items + *number - 1;
    if (!(survey->keeps_first && *number == 1) && is_better_copy(process, known))
        *known = *process;
}

static bool add_file(struct survey *survey, const char *path)
{
    struct profile_process process;
    bool is_recording = set_peek(path, &process, NULL);
    if (is_recording)
        add_process(survey, &process);
    return is_recording;
}

static void visit(void *context, const char *name)
{
    struct survey *survey = context;
    const char *suffix = strrchr(name, '.');
    if (!suffix || !text_same_caseless(suffix, ".tick"))
        return;
    const char *path = arena_format("%s%s", survey->prefix, name);
    struct host_file_facts facts;
    if (!host_read_facts(path, &facts) || add_file(survey, path))
        return;
    size_t bundle_count = survey->bundles.count;
    set_add_bundle(&survey->bundles, path);
    if (survey->bundles.count == bundle_count &&
        facts.saved_filetime >= survey->unreadable_filetime) {
        survey->unreadable = path;
        survey->unreadable_filetime = facts.saved_filetime;
    }
}

static void survey_folder(struct survey *survey)
{
    host_list_folder(*survey->prefix ? survey->prefix : ".", visit, survey);
    upgrade_and_link(&survey->processes);
}

static void survey_free(struct survey *survey)
{
    vector_free(&survey->processes);
    vector_free(&survey->bundles);
    table_free(&survey->by_start);
}

static bool descends_from(const struct profile_process *items, uint32_t position, uint32_t top)
{
    if (items[top].first == top)
        return items[position].first == top;
    while (position != top && items[position].parent)
        position = items[position].parent - 1;
    return position == top;
}

static bool starts_sooner(const void *first, const void *second)
{
    const struct profile_process *a = first;
    const struct profile_process *b = second;
    return a->start_ns != b->start_ns ? a->start_ns < b->start_ns : strcmp(a->path, b->path) < 0;
}

/* Lists the process at `top` and its descendants, and frees the survey. */
static struct run_files take_tree(struct survey *survey, uint32_t top)
{
    const struct profile_process *items = survey->processes.items;
    struct vector below = {0};
    for (uint32_t i = 0; i < survey->processes.count; i++)
        if (i != top && descends_from(items, i, top))
            *APPEND(&below, struct profile_process) = items[i];
    need_memory(vector_sort(&below, sizeof *items, starts_sooner));
    struct run_files files = {.paths = arena_alloc((below.count + 1) * sizeof(const char *))};
    files.paths[files.count++] = items[top].path;
    FOR_EACH (const struct profile_process, process, &below)
        files.paths[files.count++] = process->path;
    if (!survey->keeps_first) {
        files.other_count = survey->processes.count - files.count;
        if (survey->unreadable_filetime >= items[top].start_filetime)
            files.unreadable = survey->unreadable;
    }
    vector_free(&below);
    survey_free(survey);
    return files;
}

static struct run_files alone(const char *path)
{
    struct run_files files = {.paths = arena_alloc(sizeof(const char *)), .count = 1};
    files.paths[0] = path;
    return files;
}

/* The first process's recording may have been replaced, but its children know the start too. */
static uint64_t run_start(const struct profile_process *first)
{
    return first->record.run_filetime ? first->record.run_filetime : first->start_filetime;
}

/* The position of the first process of the run that started last. */
static uint32_t latest_run(const struct survey *survey)
{
    const struct profile_process *items = survey->processes.items;
    uint32_t latest = items[0].first;
    FOR_EACH (const struct profile_process, process, &survey->processes)
        if (run_start(&items[process->first]) > run_start(&items[latest]))
            latest = process->first;
    return latest;
}

static struct run_files expand_file(const char *path)
{
    struct survey survey = {0};
    const char *problem = set_add_bundle(&survey.bundles, path);
    const struct bundled *bundled = survey.bundles.items;
    if (problem)
        fail("%s %s", path, problem);
    struct run_files files = bundled ? bundled->files : alone(path);
    if (bundled || add_file(&survey, path))
        stale_refuse(bundled ? &bundled->last : survey.processes.items, false);
    survey_free(&survey);
    return files;
}

static const struct bundled *latest_bundle(const struct survey *survey)
{
    const struct bundled *latest = survey->bundles.items;
    FOR_EACH (const struct bundled, bundled, &survey->bundles)
        if (run_start(&bundled->last) != run_start(&latest->last)
                ? run_start(&bundled->last) > run_start(&latest->last)
                : is_better_copy(&bundled->last, &latest->last))
            latest = bundled;
    return latest;
}

static size_t count_other_bundles(const struct survey *survey, const struct profile_process *first)
{
    size_t count = 0;
    FOR_EACH (const struct bundled, bundled, &survey->bundles)
        count += run_start(&bundled->last) != run_start(first);
    return count;
}

/* Frees the survey. */
static struct run_files take_bundle(struct survey *survey, const struct bundled *bundled)
{
    struct run_files files = bundled->files;
    stale_refuse(&bundled->last, true);
    files.other_count = survey->processes.count + count_other_bundles(survey, &bundled->last);
    if (survey->unreadable_filetime >= bundled->last.start_filetime)
        files.unreadable = survey->unreadable;
    survey_free(survey);
    return files;
}

/* Likewise. A bundle of a run whose own files are there too is only a copy, and is passed over. */
static struct run_files take_latest(struct survey *survey)
{
    const struct bundled *bundled = latest_bundle(survey);
    uint32_t top = latest_run(survey);
    const struct profile_process *first = (struct profile_process *)survey->processes.items + top;
    if (bundled && (run_start(&bundled->last) > run_start(first) ||
                    (run_start(&bundled->last) == run_start(first) && bundled->files.set)))
        return take_bundle(survey, bundled);
    size_t other_count = count_other_bundles(survey, first);
    stale_refuse(first, true);
    struct run_files files = take_tree(survey, top);
    files.other_count += other_count;
    return files;
}

struct run_files folder_expand(const char *path)
{
    if (!folder_exists(path))
        return expand_file(path);
    const char *separator = host_is_windows() && !strchr(path, '/') ? "\\" : "/";
    struct survey survey = {.prefix =
                                arena_format("%s%s", path, *text_file_name(path) ? separator : "")};
    survey_folder(&survey);
    if (survey.processes.count)
        return take_latest(&survey);
    if (survey.bundles.items)
        return take_bundle(&survey, latest_bundle(&survey));
    if (survey.unreadable)
        return expand_file(survey.unreadable); /* that, or opening it, says what is wrong */
    fail("%s is a folder with no recording (*.tick) in it; name the one that was given to "
         "tickprof run -o, or in TICKPROF_OUT",
         path);
}

struct run_files folder_expand_all(const char *const *paths, size_t count)
{
    struct vector list = {0};
    for (size_t i = 0; i < count; i++) {
        struct run_files files = folder_expand(paths[i]);
        memcpy(must_extend(&list, files.count, sizeof *paths), files.paths,
               files.count * sizeof *paths);
    }
    struct run_files all = {.paths = arena_alloc((list.count + 1) * sizeof *paths)};
    FOR_EACH (const char *const, path, &list)
        all.paths[all.count++] = *path;
    vector_free(&list);
    return all;
}

struct run_files folder_expand_tree(const char *path)
{
    struct survey survey = {.prefix = arena_string(path, (size_t)(text_file_name(path) - path)),
                            .keeps_first = true};
    if (!host_is_file(path) || !add_file(&survey, path))
        return folder_expand(path);
    stale_refuse(survey.processes.items, false);
    survey_folder(&survey);
    return take_tree(&survey, 0);
}

static bool is_in_delay(const char *path)
{
    struct profile_process process;
    return set_peek(path, &process, NULL) && process_is_in_delay(&process);
}

bool folder_outlasts_delay(const struct run_files *files)
{
    for (size_t i = files->count; i--;)
        if (!is_in_delay(files->paths[i]))
            return true;
    return false;
}

void folder_drop_delay(struct run_files *files)
{
    size_t kept = 0;
    for (size_t i = 0; i < files->count; i++)
        if (!is_in_delay(files->paths[i]))
            files->paths[kept++] = files->paths[i];
    files->count = kept ? kept : files->count;
}

static uint64_t cpu_ns_of(const char *path)
{
    struct profile_process process;
    uint64_t cpu_ns = 0;
    set_peek(path, &process, &cpu_ns);
    return cpu_ns;
}

bool folder_is_led_by_launcher(const char *folder, const char *path)
{
    struct survey survey = {.prefix = arena_format("%s/", folder)};
    survey_folder(&survey);
    bool has_several = survey.processes.count > 1;
    struct run_files files = has_several ? take_tree(&survey, latest_run(&survey)) : alone(path);
    survey_free(&survey);
    uint64_t others_ns = 0;
    for (size_t i = 1; i < files.count; i++)
        others_ns += cpu_ns_of(files.paths[i]);
    bool is_left_out = is_in_delay(path) && folder_outlasts_delay(&files);
    return (is_left_out || others_ns / 3 > cpu_ns_of(path)) && host_same_file(files.paths[0], path);
}
