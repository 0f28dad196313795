/* cli/command.c: what the commands make of their shared arguments. */
#include "cli/command.h"

#include "report/load/bundle.h"
#include "support/arena.h"
#include "support/message.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void command_exit(int status)
{
    if ((fflush(stdout) || ferror(stdout)) && !host_reader_has_gone())
        fail("cannot write to standard output: %s", strerror(errno));
    exit(status);
}

const char *command_trimmed(const char *value)
{
    struct text bare = {0};
    settings_trim(&bare, value ? value : "");
    return arena_take(&bare);
}

struct operands command_recordings(struct operands operands)
{
    static const char *usual[] = {"gmon.out.tick"};
    return operands.count ? operands : (struct operands){usual, 1};
}

struct operands command_recordings_or_run(const struct arguments *given, bool lists_processes)
{
    static const char *here[] = {"."};
    struct operands files = command_recordings(given->operands);
    bool is_about_processes =
        lists_processes || given->selection.processes.count || given->selection.critical_path;
    if (!given->operands.count &&
        (is_about_processes || folder_is_led_by_launcher(here[0], files.items[0])))
        files.items = here;
    return files;
}

void command_spare_recordings(const char *option, const char *out, struct run_files files)
{
    for (size_t i = 0; i < files.count; i++)
        if (host_same_file(out, bundle_file_of(files.paths[i])))
            fail("%s is the recording itself; give %s another name", out, option);
}

const struct sort_choice sort_choices[] = {[SORT_SELF] = {.name = "self"},
                                           [SORT_TOTAL] = {.name = "total"},
                                           [SORT_CALLS] = {.name = "calls"},
                                           {"peak", MEASURE_PEAK},
                                           {"leaks", MEASURE_LEAKS},
                                           {"committed", MEASURE_COMMITTED},
                                           {"read", MEASURE_READ_BYTES},
                                           {"written", MEASURE_WRITTEN_BYTES},
                                           {0}};

static enum measure measure_to_sort_by(const struct arguments *given, enum topic chosen)
{
    enum measure measure = sort_choices[given->sort_key].measure;
    if (measures[measure].topic != chosen)
        fail("--sort %s is a figure of the %s; add --%s", given->sort,
             topic_of(measure)->profile_name, topic_of(measure)->name);
    return measure;
}

enum measure command_measure(const struct arguments *given, enum key key)
{
    enum topic chosen = TOPIC_CPU;
    for (enum topic topic = 0; topic < TOPIC_COUNT; topic++) {
        if (given->topics[topic] && chosen != TOPIC_CPU)
            fail("--%s and --%s are two measures; choose one, and leave out --%s or --%s",
                 topics[chosen].name, topics[topic].name, topics[chosen].name, topics[topic].name);
        chosen = given->topics[topic] ? topic : chosen;
    }
    enum topic of_key = key_topic(key);
    if (of_key != TOPIC_CPU && chosen != TOPIC_CPU && chosen != of_key)
        fail("--by %s has only the figures of --%s; leave out --%s", key_names[key],
             topics[of_key].name, topics[chosen].name);
    chosen = of_key != TOPIC_CPU ? of_key : chosen;
    if (chosen == TOPIC_IO && selection_has_range(&given->selection))
        fail("--%s is not recorded by time; leave out --from and --to, or use --phase",
             topics[chosen].name);
    if (!measure_is_sampled(topics[chosen].lead) && given->selection.critical_path)
        fail("--%s is not recorded by time along a path; leave out --critical-path",
             topics[chosen].name);
    if (given->sort_key > SORT_CALLS)
        return measure_to_sort_by(given, chosen);
    if (given->sort && given->command != &report_command)
        fail("--sort %s orders only the rows of report; leave it out", given->sort);
    /* A path's length is elapsed time, of which CPU time would show only a part. */
    return topics[chosen == TOPIC_CPU && given->selection.critical_path ? TOPIC_WALL : chosen].lead;
}

size_t command_columns(const struct arguments *given)
{
    enum { PIPED_COLUMNS = 160 };
    if (given->full_names && given->short_names)
        fail("--full-names and --short-names are opposites; choose one");
    if (given->full_names)
        return 0;
    size_t columns = host_terminal_columns();
    return !columns && given->short_names ? PIPED_COLUMNS : columns;
}

uint32_t command_flags_for(enum measure measure)
{
    return measure_is_sampled(measure) ? 0 : PROFILE_TOPIC(measures[measure].topic);
}
