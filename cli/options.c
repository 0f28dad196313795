/* cli/options.c: the options that commands share, the parser, and --help. */
#include "cli/command.h"

#include "support/arena.h"
#include "support/message.h"
#include "symbols/files/symbol_path.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HELP_COLUMN = 24, HELP_WIDTH = 79 };

static void add_all(struct vector *options, const struct option_spec *list)
{
    for (; list && list->name; list++)
        *APPEND(options, struct option_spec) = *list;
}

static void add_measures(struct vector *options, struct arguments *given)
{
    for (enum topic topic = TOPIC_CPU + 1; topic < TOPIC_COUNT; topic++)
        *APPEND(options, struct option_spec) = (struct option_spec){
            arena_format("--%s", topics[topic].name), NULL, topics[topic].help,
            .flag = &given->topics[topic],
            .heading = topic == TOPIC_CPU + 1 ? "Measures, in place of CPU time" : NULL};
    *APPEND(options, struct option_spec) =
        (struct option_spec){"--sort",
                             NULL,
                             "the figure to go by: peak, leaks and committed are for --heap, and "
                             "read and written for --io. Self (the default), total and calls only "
                             "order a report; with --heap, calls are allocations",
                             .value = &given->sort,
                             .number = &given->sort_key,
                             .bits = &given->sort_keys,
                             .is_single = given->command != &diff_command,
                             CHOICES(sort_choices)};
}

static void add_settings(struct vector *options, struct arguments *given)
{
    for (enum setting i = 0; i < SETTING_COUNT; i++) {
        const struct setting_flag *flag = setting_flag(i);
        *APPEND(options, struct option_spec) = (struct option_spec){
            flag->name,
            flag->value_name,
            arena_format("%s (%s)", flag->help, setting_variable(i)),
            .value = &given->settings[i],
            .letter = flag->letter,
            .is_single = i == SETTING_CALLS,
            .heading = i ? NULL : "Settings, where a flag overrides its environment variable"};
    }
}

static struct vector options_of(struct arguments *given)
{
    struct selection *chosen = &given->selection;
    const struct option_spec layout[] = {
        {"--top", "N", "only the first N rows or functions", .number = &given->max_rows},
        {"--full-names", NULL, "whole C++ names on a terminal too", .flag = &given->full_names},
        {"--short-names", NULL, "short names in a pipe or a file too", .flag = &given->short_names},
        {"--json", NULL, "print everything as one JSON object", .flag = &given->json},
        {0}};
    const struct option_spec filters[] = {
        {"--own", NULL,
         "give time in library code to your own function and line that called it; library code is "
         "the system's DLLs, the language runtimes, and what comes from the compiler's headers",
         .flag = &chosen->own, .heading = "Filters, where a repeated name or id keeps each one"},
        {"--interpreter", NULL,
         "show the C functions inside Python's interpreter too; otherwise their time goes to the "
         "Python function that they work for",
         .flag = &chosen->interpreter},
        {"--process", "WHICH", "only the processes with this id or program name",
         .values = &chosen->processes},
        {"--thread", "WHICH", "only the threads with this id or name", .values = &chosen->threads},
        {"--module", "NAME", "only the time in this exe or DLL", .values = &chosen->modules},
        {"--phase", "NAME", "only this phase and those nested in it", .values = &chosen->phases},
        {"--from", "S", "only the time from S seconds after the start (or 250ms, 1:30)",
         .value = &chosen->from, .is_single = true},
        {"--to", "S", "only the time until then", .value = &chosen->to, .is_single = true},
        {"--critical-path", NULL,
         "only the time that the end of the run, or --to, depended on, across threads and "
         "processes; shows wall-clock time, and needs a recording made with --waits",
         .flag = &chosen->critical_path},
        {0}};
    const struct option_spec symbols[] = {
        {"--symbols", "DIR",
         "a folder of programs, debug files or PDBs; or 'srv*CACHE*URL', a symbol server and the "
         "folder to keep its files in; may be repeated, and _NT_SYMBOL_PATH gives more",
         .values = &given->symbols, .heading = "Symbols"},
        {0}};
    uint32_t groups = given->command->groups;
    struct vector options = {0};
    add_all(&options, given->command->options);
    add_all(&options, groups & TAKES_LAYOUT ? layout : NULL);
    if (groups & TAKES_MEASURES)
        add_measures(&options, given);
    if (groups & TAKES_SETTINGS)
        add_settings(&options, given);
    add_all(&options, groups & TAKES_FILTERS ? filters : NULL);
    add_all(&options, groups & TAKES_SYMBOLS ? symbols : NULL);
    return options;
}

static const char *choice_at(const struct option_spec *option, size_t position)
{
    const void *item = (const char *)option->choices + position * option->choice_bytes;
    return *(const char *const *)item;
}

static const char *choices_joined(const struct option_spec *option, const char *separator)
{
    const char *list = choice_at(option, 0);
    for (size_t i = 1; choice_at(option, i); i++)
        list = arena_format("%s%s%s", list, separator, choice_at(option, i));
    return list;
}

/* Prints `text` from column `indent` on, after `lead` or, if that is too long, below it. */
static void print_wrapped(const char *lead, const char *text, int indent)
{
    int column = printf("%s", lead);
    if (column && column + 2 > indent)
        column = printf("\n") - 1;
    while (*(text += strspn(text, " "))) {
        int length = (int)strcspn(text, " ");
        if (column > indent && column + 1 + length > HELP_WIDTH)
            column = printf("\n") - 1;
        column += printf("%*s%.*s", column > indent ? 1 : indent - column, "", length, text);
        text += length;
    }
    putchar('\n');
}

static _Noreturn void print_help(const struct command *command, const struct vector *options)
{
    printf("Usage: tickprof %s %s\n\n", command->name, command->usage);
    print_wrapped("", arena_format("%s. %s", command->summary, command->about), 0);
    FOR_EACH (const struct option_spec, option, options) {
        const char *letter = option->letter ? arena_format("-%c, ", option->letter) : "";
        const char *value = option->choices ? choices_joined(option, "|") : option->value_name;
        if (option->heading || option == options->items)
            printf("\n%s:\n", option->heading ? option->heading : "Options");
        print_wrapped(
            arena_format("  %s%s%s%s", letter, option->name, value ? " " : "", value ? value : ""),
            option->help, HELP_COLUMN);
    }
    command_exit(EXIT_SUCCESS);
}

/* Sets *attached to a value given in the same word. */
static bool matches(const struct option_spec *option, const char *word, const char **attached)
{
    size_t length = strlen(option->name);
    if (strncmp(word, option->name, length) == 0 && (!word[length] || word[length] == '=')) {
        *attached = word[length] ? word + length + 1 : NULL;
        return true;
    }
    *attached = word[2] ? word + 2 + (word[2] == '=') : NULL;
    return word[1] == option->letter;
}

/* For a value name such as [a|b]: NULL if `next` is a or b, and otherwise a. */
static const char *implied_value(const char *value_name, const char *next)
{
    const char *bare = command_trimmed(next);
    for (const char *at = value_name; *at != ']'; at += 1 + strcspn(at + 1, "|]"))
        if (text_same_caseless(bare, arena_string(at + 1, strcspn(at + 1, "|]"))))
            return NULL;
    return arena_string(value_name + 1, strcspn(value_name + 1, "|]"));
}

static size_t number_of(const struct option_spec *option, const char *value)
{
    if (option->choices) {
        for (size_t i = 0; choice_at(option, i); i++)
            if (text_same_caseless(value, choice_at(option, i)))
                return i;
        fail("%s cannot be '%s'; choose from: %s", option->name, value,
             choices_joined(option, ", "));
    }
    char *end = NULL;
    long long count = strtoll(value, &end, 10);
    if (count < 1 || end[strspn(end, " ")])
        fail("%s cannot be '%s'; give a number of rows, such as 20", option->name, value);
    return (size_t)count;
}

static bool same_value(const struct option_spec *option, const char *a, const char *b)
{
    return option->choices ? text_same_caseless(a, b) : strcmp(a, b) == 0;
}

static bool is_setting(const char *name)
{
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
        if (strcmp(name, setting_flag(setting)->name) == 0)
            return true;
    return false;
}

/* `option` took no value. A word after it that looks like no file or option may be meant as one. */
static void note_doubt(struct arguments *given, const struct option_spec *option, const char *next)
{
    if (given->doubtful_word || !next || !*next || *next == '-' || !text_lacks(next, "./\\"))
        return;
    given->doubtful_word = next;
    given->doubtful_option = option;
}

const char *options_doubt(const struct arguments *given)
{
    const struct option_spec *option = given->doubtful_option;
    const char *list = "";
    for (const char *at = option->value_name; *at != ']'; at += 1 + strcspn(at + 1, "|]"))
        list =
            arena_format("%s%s%.*s", list, *list ? ", " : "", (int)strcspn(at + 1, "|]"), at + 1);
    return arena_format("%s cannot be '%s'; choose from: %s", option->name, given->doubtful_word,
                        list);
}

/* For a word that is none of the command's own options. Returns how many further words it took. */
static size_t take_foreign_option(struct arguments *given, char **words)
{
    const struct command *command = given->command;
    size_t length = command->foreign_option_length
                        ? command->foreign_option_length((const char *const *)words)
                        : 0;
    for (size_t i = 0; i < length; i++)
        *APPEND(&given->passed_on, const char *) = words[i];
    if (length)
        return length - 1;
    if (is_setting(words[0]))
        fail("%s is an option of run and attach, not of %s%s", words[0], command->name,
             strcmp(words[0], setting_flag(SETTING_WAITS)->name) == 0
                 ? "; report --stalls and --critical-path show what it records"
                 : "");
    fail("unknown option %s; see tickprof %s --help", words[0], command->name);
}

/* Returns how many further words it took. */
static size_t take_option(struct arguments *given, const struct vector *options, char **words)
{
    const struct command *command = given->command;
    if (strcmp(words[0], "--help") == 0 || strcmp(words[0], "-h") == 0)
        print_help(command, options);
    const char *attached = NULL;
    FOR_EACH (struct option_spec, option, options) {
        if (!matches(option, words[0], &attached))
            continue;
        if (option->flag && attached)
            fail("%s takes no value; see tickprof %s --help", option->name, command->name);
        if (option->flag) {
            /* In run it takes a value, so a user may give one here too. */
            if (is_setting(option->name) && words[1] && !host_exists(words[1]))
                note_doubt(given, option, words[1]);
            *option->flag = true;
            return 0;
        }
        if (!attached && option->value_name && option->value_name[0] == '[') {
            attached = implied_value(option->value_name, words[1]);
            note_doubt(given, option, attached ? words[1] : NULL);
        }
        const char *value = attached ? attached : words[1];
        if (!value || !*value)
            fail("%s needs a value; see tickprof %s --help", words[0], command->name);
        if (option->values)
            *APPEND(option->values, const char *) = value;
        if (option->bits)
            *option->bits |= UINT32_C(1) << number_of(option, value);
        if (!option->value) /* so that only the last is made a number */
            option->value = arena_alloc(sizeof value);
        if (option->is_single && *option->value && !same_value(option, *option->value, value))
            fail("%s is given twice, as '%s' and as '%s'; choose one", option->name, *option->value,
                 value);
        *option->value = value;
        return attached ? 0 : 1;
    }
    return take_foreign_option(given, words);
}

void options_parse(struct arguments *given, char **words)
{
    static struct vector options, operands; /* which last as long as the command */
    options = options_of(given);
    for (; *words && strcmp(*words, "--") != 0; words++) {
        if (words[0][0] == '-' && words[0][1])
            words += take_option(given, &options, words);
        else if (given->command->options_come_first)
            break;
        else
            *APPEND(&operands, const char *) = *words;
    }
    given->count_before_dashes = operands.count;
    for (words += *words && strcmp(*words, "--") == 0; *words; words++)
        *APPEND(&operands, const char *) = *words;
    *APPEND(&operands, const char *) = NULL;
    given->operands = (struct operands){operands.items, operands.count - 1};
    if (given->doubtful_word && given->doubtful_option->flag)
        fail("%s takes no value in tickprof %s, and the file or folder '%s' does not exist",
             given->doubtful_option->name, given->command->name, given->doubtful_word);
    FOR_EACH (const struct option_spec, option, &options)
        if (option->number && option->value && *option->value)
            *option->number = number_of(option, *option->value);
    FOR_EACH (const char *const, folder, &given->symbols)
        symbol_path_add(*folder);
}
