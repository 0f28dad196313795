/* cli/launcher.c: starts tickprof-launch.exe, which loads the profiler into a program. */
#include "cli/launcher.h"

#include "base/bytes.h"
#include "cli/failed_start.h"
#include "pe/pe.h"
#include "support/arena.h"
#include "support/duration.h"
#include "support/message.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SECONDS = 1000000 };

void launch_check_setting(enum setting setting, const char *flag_value)
{
    const char *given_as = flag_value ? setting_flag(setting)->name : setting_variable(setting);
    const char *value = flag_value ? flag_value : host_variable(given_as);
    struct settings settings = settings_default(true);
    struct text complaint = {0};
    if (value && !settings_set(&settings, setting, value, given_as, &complaint))
        fail("%s", text_string(&complaint));
    settings_free(&settings);
}

struct launch launch_begin(struct arguments *given)
{
    for (enum setting i = 0; i < SETTING_COUNT; i++)
        launch_check_setting(i, given->settings[i]);
    /* attach and top take one operand. For run, only the launcher knows what is a program. */
    if (given->doubtful_word && given->operands.count > 1 && given->command != &run_command)
        fail("%s", options_doubt(given));
    if (given->operands.count && given->command != &top_command)
        failed_start_watch(given->settings[SETTING_OUT]);
    return (struct launch){.command = given->command, .settings = given->settings};
}

void launch_add(struct launch *launch, const char *word)
{
    *APPEND(&launch->words, const char *) = word;
}

/* Returns 0 unless `word` is a whole number of 32 bits. */
static uint32_t number_of(const char *word)
{
    unsigned long long number = strtoull(word, NULL, 10);
    return word[strspn(word, "0123456789")] || number > UINT32_MAX ? 0 : (uint32_t)number;
}

uint32_t launch_milliseconds(const char *option, const char *value, bool may_be_zero)
{
    uint64_t ms = value ? (duration_parse(option, command_trimmed(value)) + 999999) / 1000000 : 0;
    if (ms > MAX_SECONDS * UINT64_C(1000) || (value && !ms && !may_be_zero))
        fail("%s is '%s', but must be %s %d seconds", option, value,
             may_be_zero ? "at most" : "more than 0 and at most", MAX_SECONDS);
    return (uint32_t)ms;
}

const char *launch_add_target(struct launch *launch, const char *word)
{
    const char *bare = command_trimmed(word);
    const char *name = text_file_name(bare);
    if (name[strspn(name, "0123456789")] || (*name && name != bare)) {
        launch_add(launch, arena_format("PROGRAM=%s", name));
        return name;
    }
    uint32_t id = number_of(name);
    if (!id)
        fail("'%s' is not a process id or a program's name; tasklist shows both", word);
    launch_add(launch, arena_format("PID=%" PRIu32, id));
    return arena_format("process %" PRIu32, id);
}

const char *launch_inspect(const char *path, uint16_t *machine)
{
    struct host_file file;
    struct pe_image image;
    int error = host_map(&file, path);
    if (error == ENOENT)
        return "does not exist; check the program's name and folder";
    if (error == EXDEV) /* an app execution alias cannot be read, yet it starts */
        return NULL;
    if (error == EISDIR)
        return "is a folder; name the .exe in it";
    if (error)
        return arena_format("cannot be read: %s",
                            error == ENODEV ? "it is a pipe or a device" : strerror(error));
    enum pe_status status = pe_open(&image, file.bytes, file.size, PE_ON_DISK);
    host_unmap(&file);
    *machine = image.machine;
    if (status == PE_FOREIGN)
        return "is not a Windows program (no PE file); name an .exe, or for a script its "
               "interpreter, as in: tickprof run cmd /c build.bat";
    if (status == PE_DAMAGED)
        return "is a damaged or cut PE file; build or copy it again";
    if (image.machine != PE_MACHINE_AMD64 && image.machine != PE_MACHINE_I386)
        return arena_format("is for an unsupported architecture (machine 0x%x); tickprof profiles "
                            "x86_64 and i686 programs",
                            image.machine);
    return image.characteristics & PE_FILE_DLL ? "is a DLL; name a program that loads it" : NULL;
}

const char *launch_folder(uint16_t machine)
{
    return arena_format("%s/../%s-w64-mingw32/bin", host_own_folder(),
                        machine == PE_MACHINE_I386 ? "i686" : "x86_64");
}

/* Either launcher will do, but the one of the program's own architecture is quicker. */
static const char *find_launcher(uint16_t machine)
{
    const char *folders[] = {launch_folder(machine), host_own_folder(),
                             launch_folder(PE_MACHINE_AMD64), launch_folder(PE_MACHINE_I386)};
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

const char *launch_read_text(const char *path)
{
    struct host_file file;
    const char *text =
        !host_map(&file, path) && file.size ? arena_string(file.bytes, file.size) : "";
    host_unmap(&file);
    return text;
}

const char *launch_next_line(const char **text)
{
    const char *line = *text, *end = strchr(line, '\n');
    if (!end)
        return NULL;
    *text = end + 1;
    return arena_string(line, strcspn(line, "\r\n"));
}

void launch_add_request(struct launch *launch, const char *verb, const char *journal)
{
    launch_add(launch, verb);
    launch_add(launch, arena_format("JOURNAL=%s", host_windows_path(journal)));
    const char *out = launch->settings[SETTING_OUT];
    out = out ? out : host_variable(setting_variable(SETTING_OUT));
    if (out && out[0] == '/')
        launch->settings[SETTING_OUT] = host_windows_path(out);
    for (enum setting i = 0; i < SETTING_COUNT; i++)
        if (launch->settings[i])
            launch_add(launch, arena_format("%s=%s", setting_variable(i), launch->settings[i]));
}

const char *const *launch_arguments(struct launch *launch, const char *verb, const char *journal)
{
    const char *wine = launch_need_wine();
    const char *launcher = find_launcher(launch->machine);
    struct vector last_words = launch->words;
    launch->words = (struct vector){0};
    if (*wine)
        launch_add(launch, wine);
    launch_add(launch, launcher);
    launch_add_request(launch, verb, journal);
    for (size_t i = 0; i < last_words.count; i++)
        launch_add(launch, ((const char **)last_words.items)[i]);
    launch_add(launch, NULL);
    vector_free(&last_words);
    return launch->words.items;
}

const char *launch_prepare(struct launch *launch)
{
    launch_need_wine();
    find_launcher(launch->machine); /* so that a failure leaves no journal */
    const char *journal = launch_make_journal();
    launch->job.arguments = launch_arguments(launch, launch->command->name, journal);
    launch->job.scratch_path = journal;
    return journal;
}

bool launch_supervise(struct launch *launch, const char *journal)
{
    struct host_job *job = &launch->job;
    int error = host_supervise(job);
    if (job->each_second)
        job->each_second(job->context, 0);
    bool has_profile = *launch_read_text(journal) != '\0';
    failed_start_settle(has_profile);
    if (!error)
        return has_profile;
    host_remove(journal);
    fail("cannot run %s: %s%s", job->arguments[0], strerror(error),
         *launch_need_wine() ? "; set WINE to a working wine" : "");
}

void launch_finish(struct launch *launch)
{
    const struct host_job *job = &launch->job;
    const char *journal = launch_prepare(launch);
    bool has_profile = launch_supervise(launch, journal);
    host_isolate(summary_print, journal);
    host_remove(journal);
    /* An attached process gives the cause on its own standard error, which may be out of sight. */
    if (launch->command == &attach_command && !has_profile && !job->status && !job->signal)
        fail("there is no profile, as the process could not write its files; give -o a folder that "
             "it may write to, and check its limit on the size of files");
    host_end_like(job);
}
