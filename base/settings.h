/* base/settings.h: the profiler's settings, read from text in one way wherever they are given. */
#ifndef BASE_SETTINGS_H
#define BASE_SETTINGS_H

#include "base/text.h"

enum setting {
    SETTING_RATE,
    SETTING_THREADS,
    SETTING_STACKS,
    SETTING_CALLS,
    SETTING_OUT,
    SETTING_COMMAND_LINES,
    SETTING_HEAP,
    SETTING_LOCKS,
    SETTING_WAITS,
    SETTING_IO,
    SETTING_COUNT
};

/* Whose calls to DLLs are counted. */
struct calls_setting {
    enum { CALLS_OF_LISTED, CALLS_OF_APP, CALLS_OF_ALL } scope;
    struct text listed_modules; /* each name is terminated */
    bool count_found_functions; /* the results of GetProcAddress */
};

enum heap_setting { HEAP_OFF, HEAP_ON, HEAP_EXACT };

struct settings {
    uint32_t rate_hz;
    bool is_rate_given; /* else, under run and attach, the sampler chooses it */
    bool all_threads;
    bool stacks;
    bool command_lines;
    bool locks, waits, io;
    enum heap_setting heap;
    struct calls_setting calls;
    struct text out; /* empty for the folder at start-up */
};

/* How the command offers a setting. See struct option_spec in cli/command.h. */
struct setting_flag {
    const char *name, *value_name, *help;
    char letter;
};

const struct setting_flag *setting_flag(enum setting setting);

/* "TICKPROF_RATE" and so on. */
const char *setting_variable(enum setting setting);

/* The value given to the build as -DTICKPROF_DEFAULT_RATE and so on, or "". */
const char *setting_built_in(enum setting setting);

/* How a complaint names that value. */
const char *setting_built_in_name(enum setting setting);

/* Those values, where they are good; else 100 Hz, stacks on, no import patched, the folder at
 * start-up. */
struct settings settings_default(bool all_threads);

/* Ignores letter case, and spaces or quotes around `value`; an empty one changes nothing. A bad
   one changes nothing either: it returns false, and adds to `complaint` one line, with no newline,
   that names `given_as`, the value and what is allowed. */
bool settings_set(struct settings *settings, enum setting setting, const char *value,
                  const char *given_as, struct text *complaint);

/* Whether the imports of the module with this file name are to be counted by patching. */
bool settings_count_calls_of(const struct calls_setting *calls, const char *module_name,
                             bool is_system);

/* Adds `value` to `bare` without the spaces and quotes around it. */
void settings_trim(struct text *bare, const char *value);

void settings_free(struct settings *settings);

#endif
