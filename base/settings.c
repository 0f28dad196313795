/* base/settings.c: reads the profiler's settings from text. */
#include "base/settings.h"

#include <string.h>

enum { DEFAULT_RATE_HZ = 100, MAX_RATE_HZ = 10000, MAX_QUOTED_BYTES = 80 };

static bool set_rate(struct settings *settings, const char *value)
{
    uint32_t rate_hz = 0;
    for (; *value >= '0' && *value <= '9' && rate_hz <= MAX_RATE_HZ; value++)
        rate_hz = rate_hz * 10 + (uint32_t)(*value - '0');
    if (*value || rate_hz < 1 || rate_hz > MAX_RATE_HZ)
        return false;
    settings->rate_hz = rate_hz;
    settings->is_rate_given = true;
    return true;
}

static bool set_choice(bool *choice, const char *value, const char *yes, const char *no)
{
    if (!text_same_caseless(value, yes) && !text_same_caseless(value, no))
        return false;
    *choice = text_same_caseless(value, yes);
    return true;
}

static bool set_threads(struct settings *settings, const char *value)
{
    return set_choice(&settings->all_threads, value, "all", "registered");
}

static bool set_stacks(struct settings *settings, const char *value)
{
    return set_choice(&settings->stacks, value, "on", "off");
}

static bool set_command_lines(struct settings *settings, const char *value)
{
    return set_choice(&settings->command_lines, value, "on", "off");
}

static bool set_heap(struct settings *settings, const char *value)
{
    static const char *const words[] = {
        [HEAP_OFF] = "off", [HEAP_ON] = "on", [HEAP_EXACT] = "exact"};
    for (enum heap_setting heap = HEAP_OFF; heap <= HEAP_EXACT; heap++) {
        if (text_same_caseless(value, words[heap])) {
            settings->heap = heap;
            return true;
        }
    }
    return false;
}

static bool set_locks(struct settings *settings, const char *value)
{
    return set_choice(&settings->locks, value, "on", "off");
}

static bool set_waits(struct settings *settings, const char *value)
{
    return set_choice(&settings->waits, value, "on", "off");
}

static bool set_io(struct settings *settings, const char *value)
{
    return set_choice(&settings->io, value, "on", "off");
}

static bool add_calls_word(struct calls_setting *calls, const char *word)
{
    if (text_same_caseless(word, "all")) {
        calls->scope = CALLS_OF_ALL;
    } else if (text_same_caseless(word, "app")) {
        calls->scope = calls->scope == CALLS_OF_ALL ? CALLS_OF_ALL : CALLS_OF_APP;
    } else if (text_same_caseless(word, "getprocaddress")) {
        calls->count_found_functions = true;
    } else if (*word) {
        const char *name = text_file_name(word);
        if (text_lacks(name, ".") || !text_lacks(name, "*?\"<>|"))
            return false;
        text_add_bytes(&calls->listed_modules, name, strlen(name) + 1);
    }
    return true;
}

static bool set_calls(struct settings *settings, const char *value)
{
    struct calls_setting parsed = {0};
    bool good = true;
    for (const char *start = value; good && *start && !text_same_caseless(value, "none");) {
        size_t length = 0;
        struct text word = {0};
        struct text bare = {0};
        while (start[length] && start[length] != ',' && start[length] != ';')
            length++;
        text_add_bytes(&word, start, length);
        settings_trim(&bare, text_string(&word));
        good = add_calls_word(&parsed, text_string(&bare));
        text_free(&word);
        text_free(&bare);
        start += length + (start[length] != 0);
    }
    if (!good) {
        text_free(&parsed.listed_modules);
        return false;
    }
    if (parsed.scope == CALLS_OF_LISTED && !parsed.listed_modules.bytes.count &&
        parsed.count_found_functions)
        parsed.scope = CALLS_OF_APP;
    text_free(&settings->calls.listed_modules);
    settings->calls = parsed;
    return true;
}

bool settings_count_calls_of(const struct calls_setting *calls, const char *module_name,
                             bool is_system)
{
    const char *names = text_string(&calls->listed_modules);
    for (size_t at = 0; at < calls->listed_modules.bytes.count; at += strlen(names + at) + 1)
        if (text_same_caseless(names + at, module_name))
            return true;
    return calls->scope == CALLS_OF_ALL || (calls->scope == CALLS_OF_APP && !is_system);
}

static bool set_out(struct settings *settings, const char *value)
{
    size_t prefix_length = text_starts_caseless(value, "\\\\?\\") ? 4 : 0;
    if (!text_lacks(value + prefix_length, "*?\"<>|"))
        return false;
    text_free(&settings->out);
    text_add(&settings->out, value);
    return true;
}

#define QUOTE(...) #__VA_ARGS__
#define TEXT_OF(...) QUOTE(__VA_ARGS__)
/* A macro that is not defined comes out as its own name. */
#define NAMES(name) \
    "TICKPROF_" #name, TEXT_OF(TICKPROF_DEFAULT_##name), "this build's TICKPROF_DEFAULT_" #name

static const struct {
    const char *variable, *built_in, *built_in_name;
    const char *allowed;
    bool (*set)(struct settings *settings, const char *value);
    struct setting_flag flag;
} table[SETTING_COUNT] = {
    [SETTING_RATE] = {NAMES(RATE),
                      "a whole number from 1 to 10000",
                      set_rate,
                      {"--rate", "N",
                       "samples a second, 1 to 10000; by default the most, from 100 to 1000, that "
                       "hold threads up for at most 3% of their time",
                       0}},
    [SETTING_THREADS] =
        {NAMES(THREADS),
         "all or registered",
         set_threads,
         {"--threads", "all|registered",
          "profile every thread (the default), or only those that call moncontrol(1)", 0}},
    [SETTING_STACKS] = {NAMES(STACKS),
                        "on or off",
                        set_stacks,
                        {"--stacks", "on|off", "record call stacks; on by default", 0}},
    [SETTING_CALLS] = {NAMES(CALLS),
                       "none, app, all, or file names such as app.exe,zlib1.dll, to which "
                       "getprocaddress may be added",
                       set_calls,
                       {"--calls", "app|all|none|LIST",
                        "whose calls to DLLs are counted: app is the exe and its DLLs outside the "
                        "Windows folder, and LIST is such as app.exe,zlib1.dll; none by default, "
                        "since counting changes the addresses of imported functions",
                        0}},
    [SETTING_OUT] = {NAMES(OUT),
                     "a folder, with none of * ? \" < > | in its name",
                     set_out,
                     {"--output", "DIR",
                      "the folder for the profile, made if missing; the current one by default",
                      'o'}},
    [SETTING_COMMAND_LINES] =
        {NAMES(COMMAND_LINES),
         "on or off",
         set_command_lines,
         {"--command-lines", "on|off",
          "record command lines, with passwords, tokens and keys masked; on by default; they may "
          "still hold secrets, and only a report by process shows them",
          0}},
    [SETTING_HEAP] = {NAMES(HEAP),
                      "off, on or exact",
                      set_heap,
                      {"--heap", "[on|exact|off]",
                       "profile allocations: on, or the flag alone, counts them all and samples "
                       "their stacks by bytes; exact takes the stack of each; off by default",
                       0}},
    [SETTING_LOCKS] = {NAMES(LOCKS),
                       "on or off",
                       set_locks,
                       {"--locks", "[on|off]",
                        "profile waits for locks; off by default, and on if the flag stands alone",
                        0}},
    [SETTING_WAITS] = {NAMES(WAITS),
                       "on or off",
                       set_waits,
                       {"--waits", "[on|off]",
                        "time each long wait, and record who ended it; off by default, and on if "
                        "the flag stands alone",
                        0}},
    [SETTING_IO] = {NAMES(IO),
                    "on or off",
                    set_io,
                    {"--io", "[on|off]",
                     "profile opens, reads and writes, by file; off by default, and on if the flag "
                     "stands alone",
                     0}},
};

const char *setting_variable(enum setting setting)
{
    return table[setting].variable;
}

const struct setting_flag *setting_flag(enum setting setting)
{
    return &table[setting].flag;
}

const char *setting_built_in(enum setting setting)
{
    const char *value = table[setting].built_in;
    return text_starts_caseless(value, "TICKPROF_DEFAULT_") ? "" : value;
}

const char *setting_built_in_name(enum setting setting)
{
    return table[setting].built_in_name;
}

struct settings settings_default(bool all_threads)
{
    struct settings settings = {.rate_hz = DEFAULT_RATE_HZ,
                                .all_threads = all_threads,
                                .stacks = true,
                                .command_lines = true};
    struct text ignored = {0};
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
        settings_set(&settings, setting, setting_built_in(setting), "", &ignored);
    text_free(&ignored);
    return settings;
}

static bool is_space(char letter)
{
    return letter == ' ' || (letter >= '\t' && letter <= '\r');
}

void settings_trim(struct text *bare, const char *value)
{
    const char *end = value + strlen(value);
    while (value < end) {
        /* No Windows name holds a double quote, so a lone one goes too: cmd leaves one behind
           after a folder that ends in a backslash. */
        if (is_space(*value) || *value == '"') {
            value++;
        } else if (is_space(end[-1]) || end[-1] == '"') {
            end--;
        } else if (end - value >= 2 && *value == '\'' && end[-1] == '\'') {
            value++;
            end--;
        } else {
            break;
        }
    }
    text_add_bytes(bare, value, (size_t)(end - value));
}

bool settings_set(struct settings *settings, enum setting setting, const char *value,
                  const char *given_as, struct text *complaint)
{
    struct text bare = {0};
    settings_trim(&bare, value);
    bool good =
        !bare.failed && (!bare.bytes.count || table[setting].set(settings, text_string(&bare)));
    if (!good) {
        char quoted[MAX_QUOTED_BYTES];
        text_copy_field(quoted, sizeof quoted, text_string(&bare));
        for (char *letter = quoted; *letter; letter++)
            if ((uint8_t)*letter < ' ')
                *letter = '?';
        text_add_all(complaint, given_as, " is '", quoted, "', but must be ",
                     table[setting].allowed, NULL);
    }
    text_free(&bare);
    return good;
}

void settings_free(struct settings *settings)
{
    text_free(&settings->calls.listed_modules);
    text_free(&settings->out);
}
