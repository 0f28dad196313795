/* cli/doctor_trial.c: starts tickprof-doctor.exe, and finds and removes what it leaves. */
#include "cli/doctor_trial.h"

#include "base/text.h"
#include "doctor/findings.h"
#include "support/arena.h"

#include <string.h>

static bool was_interrupted;

static void read_stems(struct trial *trial)
{
    const char *lines = launch_read_text(trial->journal);
    for (const char *stem; (stem = launch_next_line(&lines));) {
        const char *path = host_local_path(arena_format("%s.tick", stem));
        if (path)
            *APPEND(&trial->stems, const char *) =
                arena_string(path, strlen(path) - strlen(".tick"));
    }
}

void trial_run(struct trial *trial, const char *mode)
{
    const char *launcher = arena_format("%s/tickprof-launch.exe", trial->folder);
    const char *program = arena_format("%s/" DOCTOR_PROGRAM, trial->folder);
    bool attaches = strcmp(mode, MODE_ATTACH) == 0;
    bool counts_calls = !attaches && strcmp(mode, MODE_ACCURACY) != 0;
    /* Every setting is given, so that the user's variables change nothing. */
    const char *settings[SETTING_COUNT] = {[SETTING_RATE] = trial->rate,
                                           [SETTING_THREADS] = "all",
                                           [SETTING_STACKS] = "on",
                                           [SETTING_CALLS] = counts_calls ? "app" : "none",
                                           [SETTING_OUT] =
                                               host_windows_path(host_temporary_folder())};
    for (enum setting i = 0; i < SETTING_COUNT; i++)
        settings[i] = settings[i] ? settings[i] : "off";
    struct launch launch = {.settings = settings};
    if (*host_wine())
        launch_add(&launch, host_wine());
    if (attaches) { /* the program starts the launcher, which attaches to it */
        launch_add(&launch, program);
        launch_add(&launch, mode);
    }
    launch_add(&launch, attaches ? host_windows_path(launcher) : launcher);
    launch_add_request(&launch, attaches ? "attach" : "run", trial->journal);
    launch_add(&launch, arena_format("GMON_OUT_PREFIX=%s", text_file_name(trial->journal)));
    launch_add(&launch, attaches ? "LENGTH_MS=500" : "--");
    if (!attaches) {
        launch_add(&launch, host_windows_path(program));
        launch_add(&launch, mode);
    }
    launch_add(&launch, NULL);
    struct host_job job = {.arguments = launch.words.items, .scratch_path = trial->journal};
    trial->error = host_supervise(&job);
    trial->status = job.status;
    was_interrupted = (uint32_t)job.status == RECORD_STATUS_CONTROL_C;
    vector_free(&launch.words);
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

bool trial_read(const char *stem, void (*use)(void *, const struct recording *), void *context)
{
    struct host_file file;
    struct recording recording;
    bool is_sound = !host_map(&file, arena_format("%s.tick", stem)) &&
                    recording_open(&recording, file.bytes, file.size) == RECORDING_OK;
    if (is_sound) {
        use(context, &recording);
        recording_close(&recording);
    }
    host_unmap(&file);
    return is_sound;
}

/* A DLL with samples has a gmon.out of its own. */
static void remove_dll_profiles(void *context, const struct recording *recording)
{
    const char **stem = context;
    for (size_t id = 1; id < recording->modules.count; id++) {
        const struct record_module *module = recording_module(recording, id);
        if (module)
            host_remove(arena_format("%s.%s", *stem, record_module_name(module)));
    }
}

void trial_remove_files(struct trial *trial)
{
    FOR_EACH (const char *, stem, &trial->stems) {
        trial_read(*stem, remove_dll_profiles, stem);
        host_remove(arena_format("%s.tick", *stem));
        host_remove(*stem);
    }
    vector_free(&trial->stems);
    host_remove(trial_findings_path(trial));
    host_remove(trial->journal);
}

bool trial_was_interrupted(void)
{
    return was_interrupted;
}
