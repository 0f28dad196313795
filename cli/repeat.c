/* cli/repeat.c: runs the program again and again in the same place, and gathers each run's
   recordings. In the end they take the place of the first process's recording, as one bundle. */
#include "cli/repeat.h"

#include "host/file_state.h"
#include "host/output_files.h"
#include "report/load/bundle.h"
#include "report/load/read.h"
#include "report/load/set.h"
#include "report/model/measure.h"
#include "support/arena.h"
#include "support/message.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_INTERRUPTED = 130 };

struct set {
    struct bundle_writer writer;
    uint32_t run_count;
    const char *path; /* of the latest run's first recording */
    int first_status;
    size_t first_failed_children;
    bool is_cut_short; /* the program, in the latest run */
};

uint32_t repeat_count(const char *value)
{
    const char *bare = value ? command_trimmed(value) : "1";
    unsigned long count = bare[strspn(bare, "0123456789")] ? 0 : strtoul(bare, NULL, 10);
    if (!count || count > BUNDLE_MAX_RUNS)
        fail("--repeat cannot be '%s'; give a number of runs from 1 to %d, such as 5", value,
             BUNDLE_MAX_RUNS);
    return (uint32_t)count;
}

/* Adds nothing, and returns false, unless all of the recordings are sound. */
static bool add_run(struct set *set, struct run_files files)
{
    size_t entry_count = set->writer.entries.count;
    size_t byte_count = set->writer.contents.count;
    bool is_sound = files.count && !files.unreadable;
    for (size_t i = 0; is_sound && i < files.count; i++) {
        struct host_file file;
        struct recording recording;
        is_sound = !input_read(&file, files.paths[i], RECORD_MAX_BYTES) &&
                   recording_open(&recording, file.bytes, file.size) == RECORDING_OK;
        if (is_sound) {
            struct profile_process process = process_describe(files.paths[i], &recording);
            set->is_cut_short |= !i && process_is_cut_short(&process);
            bundle_add(&set->writer, set->run_count, files.paths[i], file);
            recording_close(&recording);
        }
        host_unmap(&file);
    }
    if (is_sound) {
        set->run_count++;
        set->path = files.paths[0];
    } else {
        set->writer.entries.count = entry_count;
        set->writer.contents.count = byte_count;
    }
    return is_sound;
}

/* A process's files for gprof are STEM, and STEM.NAME.dll for each DLL. */
static void remove_if_for_gprof(void *context, const char *name)
{
    const char *stem = context;
    const char *stem_name = text_file_name(stem);
    if (strncmp(name, stem_name, strlen(stem_name)) != 0)
        return;
    const char *rest = name + strlen(stem_name);
    if (!*rest || (*rest == '.' && text_same_caseless(strrchr(rest, '.'), ".dll")))
        host_remove(arena_format("%s%s", stem, rest));
}

/* Spares the recording at `kept`, which the next run or the set will replace. */
static void remove_files(struct run_files files, const char *kept)
{
    for (size_t i = 0; i < files.count; i++) {
        const char *path = files.paths[i];
        const char *folder = arena_format("%.*s.", (int)(text_file_name(path) - path), path);
        host_list_folder(folder, remove_if_for_gprof,
                         arena_string(path, strlen(path) - strlen(".tick")));
        if (!host_same_file(path, kept))
            host_remove(path);
    }
}

/* Takes the run that has just ended. Returns NULL, or why no more are to follow it. */
static const char *take_run(struct set *set, const struct host_job *job, struct run_files files)
{
    /* A program may answer Ctrl-C by ending early and in order, so that run is left out. */
    if (host_was_interrupted())
        return "was interrupted";
    if (!add_run(set, files))
        return "could not be recorded whole";
    size_t failed_children = set_failed_children(&files);
    if (set->run_count == 1) {
        set->first_status = job->status;
        set->first_failed_children = failed_children;
    }
    if (job->signal || set->is_cut_short)
        return "crashed or was killed";
    if (job->status != set->first_status)
        return arena_format("ended with %d, and the first with %d", job->status, set->first_status);
    if (failed_children != set->first_failed_children)
        return arena_format("had %s, and the first %zu",
                            count_text(failed_children, "failed child process"),
                            set->first_failed_children);
    return NULL;
}

static void write_set(struct set *set)
{
    struct vector file = bundle_finish(&set->writer);
    outputs_write(&(struct output){.path = set->path, .bytes = file.items, .size = file.count}, 1);
    vector_free(&file);
}

void repeat_finish(struct launch *launch, uint32_t count)
{
    struct set set = {0};
    struct host_job *job = &launch->job;
    const char *journal = launch_prepare(launch);
    const char *problem = NULL;
    uint32_t number = 0;
    int64_t input_position = host_input_position();
    if (host_input_is_piped())
        warn_user("only the first run can read what is piped in; give the input with < FILE");
    while (!problem && number < count) {
        fprintf(stderr, "tickprof: run %" PRIu32 " of %" PRIu32 "\n", ++number, count);
        fflush(stderr);
        host_input_seek(input_position);
        outputs_write(&(struct output){.path = journal, .bytes = ""}, 1);
        launch_supervise(launch, journal);
        struct run_files files = summary_pack(journal);
        problem = take_run(&set, job, files);
        if (problem && number == 1)
            host_isolate(summary_print, journal); /* it stays as an ordinary run */
        else if (set.run_count)
            remove_files(files, set.path);
    }
    host_remove(journal);
    if (!problem || number > 1) {
        write_set(&set);
        host_isolate(summary_print_set, set.path);
    }
    if (problem)
        warn_user("run %" PRIu32 " of %" PRIu32 " %s, so %s", number, count, problem,
                  number == 1 ? "there is no set"
                              : arena_format("the set ends with run %" PRIu32, set.run_count));
    if (problem && !job->status)
        job->status = host_was_interrupted() ? EXIT_INTERRUPTED
                      : set.first_status     ? set.first_status
                                             : EXIT_ERROR;
    host_end_like(job);
}
