/* cli/doctor_trial.c: starts tickprof-doctor.exe, and finds and removes what it leaves. */
#include "cli/doctor_trial.h"

#include "base/text.h"
#include "doctor/findings.h"
#include "host/host.h"
#include "record/reader.h"
#include "support/arena.h"

#include <string.h>

static bool was_interrupted;

static void read_stems(struct trial *trial)
{
    struct host_file file;
    if (host_map(&file, trial->journal) || !file.size)
        return;
    const char *line = arena_string(file.bytes, file.size);
    host_unmap(&file);
    while (*(line += strspn(line, "\r\n"))) {
        size_t length = strcspn(line, "\r\n");
        const char *path = host_local_path(arena_format("%.*s.tick", (int)length, line));
        if (path)
            *APPEND(&trial->stems, const char *) =
                arena_string(path, strlen(path) - strlen(".tick"));
        line += length;
    }
}

static void add(struct vector *words, const char *word)
{
    *APPEND(words, const char *) = word;
}

/* Every setting is given, so that the user's variables change nothing. */
static void add_settings(struct vector *words, const struct trial *trial, const char *calls)
{
    add(words, arena_format("JOURNAL=%s", host_windows_path(trial->journal)));
    add(words, arena_format("GMON_OUT_PREFIX=%s", text_file_name(trial->journal)));
    add(words, arena_format("TICKPROF_OUT=%s", host_windows_path(host_temporary_folder())));
    add(words, arena_format("TICKPROF_RATE=%s", trial->rate));
    add(words, arena_format("TICKPROF_CALLS=%s", calls));
    add(words, "TICKPROF_THREADS=all");
    add(words, "TICKPROF_STACKS=on");
    add(words, "TICKPROF_COMMAND_LINES=off");
}

void trial_run(struct trial *trial, const char *mode)
{
    const char *launcher = arena_format("%s/tickprof-launch.exe", trial->folder);
    const char *program = arena_format("%s/" DOCTOR_PROGRAM, trial->folder);
    struct vector words = {0};
    if (*host_wine())
        add(&words, host_wine());
    if (strcmp(mode, MODE_ATTACH) == 0) {
        add(&words, program);
        add(&words, mode);
        add(&words, host_windows_path(launcher));
        add(&words, "attach");
        add_settings(&words, trial, "none");
        add(&words, "SECONDS=0.5");
    } else {
        add(&words, launcher);
        add(&words, "run");
        add_settings(&words, trial, strcmp(mode, MODE_ACCURACY) == 0 ? "none" : "app");
        add(&words, "--");
        add(&words, host_windows_path(program));
        add(&words, mode);
    }
    add(&words, NULL);
    struct host_job job = {.arguments = words.items, .scratch_path = trial->journal};
    trial->error = host_supervise(&job);
    trial->status = job.status;
    was_interrupted = (uint32_t)job.status == RECORD_STATUS_CONTROL_C;
    vector_free(&words);
    read_stems(trial);
}

const char *trial_problem(const struct trial *trial, int status, size_t processes)
{
    if (trial->error)
        return arena_format("cannot run it: %s%s", strerror(trial->error),
                            *host_wine() ? "; set WINE to a working wine" : "");
    if (trial->status != status)
        return arena_format("it ended with status %d; unless you stopped it, check that this "
                            "machine runs %s programs, and that no security software blocks it",
                            trial->status, trial->architecture);
    if (trial->stems.count != processes)
        return arena_format("%u of %u processes left a recording; security software may have "
                            "blocked tickprof.dll",
                            (unsigned)trial->stems.count, (unsigned)processes);
    return NULL;
}

const char *trial_stem(const struct trial *trial, size_t process)
{
    return ((const char *const *)trial->stems.items)[process];
}

const char *trial_findings_path(const struct trial *trial)
{
    return arena_format("%s" FINDINGS_SUFFIX, trial->journal);
}

/* A DLL with samples has a gmon.out of its own. */
static void remove_profile(const char *stem)
{
    const char *path = arena_format("%s.tick", stem);
    struct host_file file;
    struct recording recording;
    if (!host_map(&file, path) &&
        recording_open(&recording, file.bytes, file.size) == RECORDING_OK) {
        for (size_t id = 1; id < recording.modules.count; id++) {
            const struct record_module *module = recording_module(&recording, id);
            if (module)
                host_remove(arena_format("%s.%s", stem, record_module_name(module)));
        }
        recording_close(&recording);
    }
    host_unmap(&file);
    host_remove(path);
    host_remove(stem);
}

void trial_remove_files(struct trial *trial)
{
    for (size_t i = 0; i < trial->stems.count; i++)
        remove_profile(trial_stem(trial, i));
    vector_free(&trial->stems);
    host_remove(trial_findings_path(trial));
    host_remove(trial->journal);
}

bool trial_was_interrupted(void)
{
    return was_interrupted;
}
