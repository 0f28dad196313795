/* cli/command.h: what a command is. Its table of options gives the parser and --help, and --help in
   turn gives the man page (scripts/man-page) and completion (packaging/tickprof.bash). */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "base/settings.h"
#include "report/load/folder.h"
#include "report/load/selection.h"
#include "report/model/keys.h"

struct option_spec {
    const char *name; /* with its dashes */
    /* NULL for a flag, or where there are choices. Completion offers folders for DIR, files for OUT
       and LIB, and the words of a|b. With [a|b] the option alone means a, and it takes the next
       word only if that is one of them. */
    const char *value_name;
    const char *help;

    /* Where it goes. A repeat replaces `value` and `number`, and adds to `values`. */
    bool *flag;
    const char **value;
    struct vector *values;
    size_t *number; /* the position among the choices; without any, a count of rows */
    uint32_t *bits; /* gains a bit for each choice that is given, by its position */

    const void *choices; /* set by CHOICES */
    size_t choice_bytes;
    char letter; /* of its short form, or 0 */
    /* A second, different value is an error. For an option that names something to judge, show or
       write, where a repeat asks for one more, and is no override. */
    bool is_single;
    const char *heading; /* of the group in --help that it starts */
};

/* Each item of `table` is a name, or starts with one. The last name is NULL. */
#define CHOICES(table) .choices = (table), .choice_bytes = sizeof *(table)

/* The groups of options that commands share. */
enum {
    TAKES_LAYOUT = 1,
    TAKES_MEASURES = 2,
    TAKES_FILTERS = 4,
    TAKES_SETTINGS = 8,
    TAKES_SYMBOLS = 16
};

struct operands {
    const char **items;
    size_t count;
};

/* The values of --sort. Those after SORT_CALLS are each one measure. */
enum sort_key { SORT_SELF, SORT_TOTAL, SORT_CALLS };

struct sort_choice {
    const char *name;
    enum measure measure;
};

extern const struct sort_choice sort_choices[];

/* The operands, and the values of the shared options. */
struct arguments {
    const struct command *command;
    struct operands operands;
    size_t count_before_dashes; /* the other operands followed "--" */
    size_t max_rows;            /* or 0 */
    bool json, full_names, short_names;
    bool topics[TOPIC_COUNT];
    const char *sort;
    size_t sort_key;
    uint32_t sort_keys; /* a bit to each; only diff takes several */
    struct selection selection;
    const char *settings[SETTING_COUNT];
    struct vector symbols;
    struct vector passed_on; /* of strings: the options for another program, with their values */
    /* The first operand that may have been meant as the value of the option before it, as in
       "--heap full"; or NULL. */
    const char *doubtful_word;
    const struct option_spec *doubtful_option;
};

struct command {
    const char *name;
    const char *summary;
    const char *usage; /* what follows the name */
    const char *about;
    const struct option_spec *options; /* its own, up to one with no name; or NULL */
    uint32_t groups;
    /* NULL, or how many words an option fills that is for another program; 0 for an unknown one. */
    size_t (*foreign_option_length)(const char *const *words);
    bool options_come_first;             /* the first operand ends them */
    int (*run)(struct arguments *given); /* returns the exit status */
};

extern const struct command run_command, attach_command, top_command, report_command, view_command,
    annotate_command, gprof_command, export_command, diff_command, pack_command, implib_command,
    doctor_command;

#define ABOUT_FILE                                                                                \
    "FILE is a recording, gmon.out.tick by default; several are summed. A folder stands for its " \
    "latest run, with all its processes. "
#define ABOUT_PROCESS \
    "PID or NAME is one of your own processes, by its Windows id or its exe's name. "

/* Fills in `given`, which has its command, from the words after the command's name. Options end at
   "--". Fails on a bad one; prints the help and exits on --help. */
void options_parse(struct arguments *given, char **words);

/* "--heap cannot be 'full'; choose from: ...", for given->doubtful_word. */
const char *options_doubt(const struct arguments *given);

/* The measure of --sort, or the lead of the topic that a flag or the key chose, or CPU time. Fails
   if there are two topics, or if the selection has a range of time and the topic no time axis. */
enum measure command_measure(const struct arguments *given, enum key key);

/* The width that a table's names must fit, or 0 to leave them whole. */
size_t command_columns(const struct arguments *given);

/* The profile flags that load a measure. */
uint32_t command_flags_for(enum measure measure);

/* The operands, or the default recording where there are none. */
struct operands command_recordings(struct operands operands);

/* Likewise, but the default is the current folder where processes are to be listed or chosen, or
   where the default recording is only that of a launcher. */
struct operands command_recordings_or_run(const struct arguments *given, bool lists_processes);

/* Fails if `out`, the value of `option`, is one of the recordings. */
void command_spare_recordings(const char *option, const char *out, struct run_files files);

/* `value` without the spaces and quotes around it; "" for NULL. */
const char *command_trimmed(const char *value);

/* Exits with `status`, unless standard output could not be written. A reader that has gone, as
   head does, wanted no more, so that is no failure. */
_Noreturn void command_exit(int status);

#endif
