/* cli/launcher.h: what run, attach and top share: settings, the launcher, and the summary. */
#ifndef CLI_LAUNCHER_H
#define CLI_LAUNCHER_H

#include "cli/command.h"
#include "host/host.h"

struct launch {
    const struct command *command;
    const char **settings; /* by setting: those given as flags */
    uint16_t machine;      /* the program's, or 0 if not known */
    struct vector words;   /* for the launcher, after the settings */
    struct host_job job;
};

/* Fails on a bad setting, whether it is a flag or a variable. */
struct launch launch_begin(struct arguments *given);

/* Fails on a bad value of the setting's flag, or of its variable if `flag_value` is NULL. */
void launch_check_setting(enum setting setting, const char *flag_value);

/* As host_wine, but fails where that is missing. */
const char *launch_need_wine(void);

/* Makes the journal, an empty temporary file in which each profiled process notes its output path.
   The caller removes it. */
const char *launch_make_journal(void);

/* The text of a file that the launcher or a profiled process writes; "" if there is none yet. */
const char *launch_read_text(const char *path);

/* Takes the first line off `*text`. Returns NULL unless it is whole. */
const char *launch_next_line(const char **text);

/* Returns NULL for a file that can be profiled, or else why it cannot. */
const char *launch_inspect(const char *path, uint16_t *machine);

/* The folder where the programs for a PE machine are installed, unless they are beside ours. */
const char *launch_folder(uint16_t machine);

void launch_add(struct launch *launch, const char *word);

/* Adds the words that follow the launcher's name: the verb, the journal and the settings. */
void launch_add_request(struct launch *launch, const char *verb, const char *journal);

/* Tells the launcher which process a PID or NAME means, and returns that in words. */
const char *launch_add_target(struct launch *launch, const char *word);

/* The value of --seconds or --delay, or 0 for NULL. */
uint32_t launch_milliseconds(const char *option, const char *value, bool may_be_zero);

/* The launcher's whole command line, which ends with NULL. */
const char *const *launch_arguments(struct launch *launch, const char *verb, const char *journal);

/* A step for host_isolate. Each line of the journal is the Windows path of a process's gmon.out,
   the program's own first. Packs the recordings, writes each gmon.out that a kill left unwritten,
   then prints the whole tree's top functions, the children and the next command to standard error.
 */
void summary_print(const void *journal_path);

/* Only packs them, and lists them. `unreadable` is set if one is missing. */
struct run_files summary_pack(const char *journal_path);

/* As summary_print, for the run that a set stands for. */
void summary_print_set(const void *set_path);

/* Makes the job ready, and returns its journal. */
const char *launch_prepare(struct launch *launch);

/* Runs the job once, and returns whether it left a profile. Fails if the launcher cannot start. */
bool launch_supervise(struct launch *launch, const char *journal);

/* Runs the launcher, completes and sums up the profiles, and ends as the launcher did. */
_Noreturn void launch_finish(struct launch *launch);

#endif
