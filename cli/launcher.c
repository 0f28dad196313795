/* cli/launcher.c: starts tickprof-launch.exe, which loads the profiler into a program. */
#include "cli/launcher.h"

#include "base/bytes.h"
#include "cli/summary.h"
#include "pe/pe.h"
#include "support/arena.h"
#include "support/message.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const flags[SETTING_COUNT] = {
    [SETTING_RATE] = "--rate",     [SETTING_THREADS] = "--threads",
    [SETTING_STACKS] = "--stacks", [SETTING_CALLS] = "--calls",
    [SETTING_OUT] = "--output",    [SETTING_COMMAND_LINES] = "--command-lines"};

void launch_check_setting(enum setting setting, const char *flag_value)
{
    const char *given_as = flag_value ? flags[setting] : setting_variable(setting);
    const char *value = flag_value ? flag_value : host_variable(given_as);
    struct settings settings = settings_default(true);
    struct text complaint = {0};
    if (value && !settings_set(&settings, setting, value, given_as, &complaint))
        fail("%s", text_string(&complaint));
    settings_free(&settings);
}

struct operands launch_parse(struct launch *launch, char **words, struct option_spec own)
{
    struct option_spec options[SETTING_COUNT + 2] = {[SETTING_COUNT] = own};
    for (enum setting i = 0; i < SETTING_COUNT; i++)
        options[i] = (struct option_spec){.name = flags[i], .value = &launch->settings[i]};
    options[SETTING_OUT].letter = 'o';
    struct operands operands = command_parse(launch->command, words, options);
    for (enum setting i = 0; i < SETTING_COUNT; i++)
        launch_check_setting(i, launch->settings[i]);
    return operands;
}

void launch_add(struct launch *launch, const char *word)
{
    *APPEND(&launch->words, const char *) = word;
}

/* Either launcher will do, but the one of the program's own architecture is quicker. */
static const char *find_launcher(uint16_t machine)
{
    const char *own = host_own_folder();
    const char *wide = arena_format("%s/../x86_64-w64-mingw32/bin", own);
    const char *narrow = arena_format("%s/../i686-w64-mingw32/bin", own);
    const char *folders[] = {machine == PE_MACHINE_I386 ? narrow : wide, own, wide, narrow};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        const char *path = host_find_in(folders[i], "tickprof-launch.exe");
        if (path)
            return host_absolute_path(host_short_path(path));
    }
    fail("cannot find tickprof-launch.exe in %s; install tickprof again, and move its folders "
         "only together",
         folders[0]);
}

const char *launch_make_journal(void)
{
    const char *folder = host_absolute_path(host_temporary_folder());
    const char *path = NULL;
    int error = host_write_new(arena_format("%s/tickprof", folder), "", 0, &path);
    if (error)
        fail("cannot make a temporary file in %s: %s; set TMPDIR to a folder that you can write to",
             folder, strerror(error));
    return path;
}

const char *launch_need_wine(void)
{
    const char *wine = host_wine();
    if (!wine)
        fail("cannot find wine or wine64, which runs Windows programs here; install Wine (on "
             "Debian: apt install wine), or set WINE to its path");
    return wine;
}

static bool is_empty_file(const char *path)
{
    struct host_file file;
    bool is_empty = !host_map(&file, path) && !file.size;
    host_unmap(&file);
    return is_empty;
}

void launch_finish(struct launch *launch)
{
    const char *wine = launch_need_wine();
    const char *launcher = find_launcher(launch->machine);
    const char *journal = launch_make_journal();

    struct vector last_words = launch->words;
    launch->words = (struct vector){0};
    if (*wine)
        launch_add(launch, wine);
    launch_add(launch, launcher);
    launch_add(launch, launch->command->name);
    launch_add(launch, arena_format("JOURNAL=%s", host_windows_path(journal)));
    const char *out = launch->settings[SETTING_OUT];
    out = out ? out : host_variable(setting_variable(SETTING_OUT));
    if (out && out[0] == '/')
        launch->settings[SETTING_OUT] = host_windows_path(out);
    for (enum setting i = 0; i < SETTING_COUNT; i++)
        if (launch->settings[i])
            launch_add(launch, arena_format("%s=%s", setting_variable(i), launch->settings[i]));
    for (size_t i = 0; i < last_words.count; i++)
        launch_add(launch, ((const char **)last_words.items)[i]);
    launch_add(launch, NULL);
    vector_free(&last_words);

    struct host_job *job = &launch->job;
    job->arguments = launch->words.items;
    job->scratch_path = journal;
    int error = host_supervise(job);
    if (job->each_second)
        job->each_second(job->context, 0);
    if (!error)
        host_isolate(summary_print, journal);
    bool has_profile = !is_empty_file(journal);
    host_remove(journal);
    if (error)
        fail("cannot run %s: %s%s", job->arguments[0], strerror(error),
             *wine ? "; set WINE to a working wine" : "");
    /* An attached process gives the cause on its own standard error, which may be out of sight. */
    if (launch->command == &attach_command && !has_profile && !job->status && !job->signal)
        fail("there is no profile, as the process could not write its files; give -o a folder that "
             "it may write to, and check its limit on the size of files");
    host_end_like(job);
}
