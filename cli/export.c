/* cli/export.c: tickprof export. */
#include "report/export/export.h"
#include "cli/command.h"
#include "host/encoding.h"
#include "host/output_files.h"
#include "report/html/page.h"
#include "report/load/aggregate.h"
#include "report/load/load.h"
#include "report/model/checks.h"
#include "report/model/labels.h"
#include "report/model/timeline.h"
#include "support/arena.h"
#include "support/message.h"

#include <string.h>

struct format {
    const char *name;
    const char *default_path;
    export_write *write; /* NULL for the page, and for gmon's many files */
    uint32_t topics;     /* a bit to each that it can hold, beside CPU time */
    uint32_t profile_flags;
};

#define ANY_TOPIC UINT32_MAX

static const struct format formats[] = {
    {"pprof", "profile.pb.gz", pprof_export, ANY_TOPIC, PROFILE_LINES | PROFILE_ALL_TOPICS},
    {"speedscope", "profile.speedscope.json", speedscope_export, ANY_TOPIC,
     PROFILE_LINES | PROFILE_TIMELINE},
    {"firefox", "profile.firefox.json", firefox_export, 1 << TOPIC_WALL,
     PROFILE_LINES | PROFILE_TIMELINE},
    {"callgrind", "callgrind.out", callgrind_export, ANY_TOPIC, PROFILE_LINES},
    {"folded", "profile.folded", folded_export, ANY_TOPIC, 0},
    {"html", "profile.html", NULL, ANY_TOPIC, PROFILE_TIMELINE | PROFILE_ALL_TOPICS},
    {"gmon", "gmon.out", NULL, 0, 0},
    {0},
};

static struct {
    const char *out, *encoding;
    size_t format;
    bool full_names, with_sources, no_source;
} request = {.format = SIZE_MAX};

static const struct option_spec options[] = {
    {"--format", NULL,
     "firefox is for the Firefox Profiler, callgrind for KCachegrind and folded for flame graph "
     "tools; html is one offline page with a timeline, a flame graph and a table; gmon is for "
     "stock gprof, with OUT.NAME.dll for each DLL",
     .number = &request.format, .is_single = true, CHOICES(formats)},
    {"--output", "OUT",
     "the file to write, or - for standard output; by default, in the order of the formats, "
     "profile.pb.gz, profile.speedscope.json, profile.firefox.json, callgrind.out, profile.folded, "
     "profile.html or gmon.out",
     .value = &request.out, .letter = 'o'},
    {"--full-names", NULL, "whole C++ names in the html page, as in every other format",
     .flag = &request.full_names},
    {"--sources", NULL, "put source text into the html page, for all who get it to read",
     .flag = &request.with_sources},
    {"--encoding", "NAME",
     "of the files for --sources, such as windows-1252 or Shift_JIS; UTF-8 by default",
     .value = &request.encoding},
    {"--no-source", NULL, "leave it out, as is the default, even after --sources",
     .flag = &request.no_source},
    {0}};

static bool is_standard_output(const char *path)
{
    return strcmp(path, "-") == 0;
}

static void deliver(const char *path, const struct text *contents)
{
    struct output output = {
        .path = path, .bytes = text_string(contents), .size = contents->bytes.count};
    need_memory(!contents->failed);
    if (is_standard_output(path))
        fwrite(output.bytes, 1, output.size, stdout);
    else
        outputs_write(&output, 1);
}

static void warn_of_recordings(struct run_files files)
{
    struct profile headers = {0};
    for (size_t i = 0; i < files.count; i++) {
        struct input input;
        input_open(&input, files.paths[i]);
        *APPEND(&headers.processes, struct profile_process) =
            process_describe(input.path, &input.recording);
        aggregate_header(&headers, &input.recording);
        input_close(&input);
    }
    checks_warn_user(&headers);
    vector_free(&headers.processes);
}

/* Most formats have no field for a warning, so these go to standard error. */
static void warn_of_losses(const struct profile *profile, enum measure measure)
{
    if (!(formats[request.format].profile_flags & PROFILE_ALL_TOPICS) &&
        checks_commits_left_out(profile, measure))
        warn_user("%s", checks_commits_left_out(profile, measure));
    checks_warn_user(profile);
    if (timeline_coarseness(profile))
        warn_user("%s", timeline_coarseness(profile));
    bool is_empty = true;
    for (enum topic topic = 0; topic < TOPIC_COUNT; topic++) {
        checks_warn_of_topic(profile, topics[topic].lead);
        is_empty &= !profile->topics[topic].recording_count;
    }
    if (is_empty && !profile->whole[MEASURE_CPU])
        warn_user("the export holds no CPU time; see tickprof report");
}

static int run(struct arguments *given)
{
    if (request.format == SIZE_MAX)
        fail("export needs --format; see tickprof export --help");
    const struct format *format = &formats[request.format];
    bool is_page = strcmp(format->name, "html") == 0;
    bool is_gmon = !format->write && !is_page; /* which holds one program */
    struct operands files =
        is_gmon ? command_recordings(given->operands) : command_recordings_or_run(given, false);
    if (request.with_sources && !is_page)
        fail("--format %s cannot hold source text; leave out --sources", format->name);
    if (request.encoding && !request.with_sources)
        fail("--encoding is that of source text; add --sources, with --format html");
    uint32_t code_page = code_page_named(request.encoding);
    const char *out = request.out ? request.out : format->default_path;
    if (is_gmon && *selection_describe(&given->selection))
        fail("--format gmon holds the whole profile; leave out --process, --thread, --module, "
             "--phase, --from, --to and --critical-path, or use tickprof gprof");
    enum measure measure = command_measure(given, BY_FUNCTION);
    if (measure != MEASURE_CPU && !(format->topics & 1U << measures[measure].topic))
        fail("--format %s cannot hold what --%s measures, as it %s; try --format pprof or html",
             format->name, topic_of(measure)->name,
             is_gmon ? "has only CPU time and calls" : "is a timeline");
    struct run_files all = folder_expand_all(files.items, files.count);
    folder_drop_delay(&all);
    if (!is_standard_output(out))
        command_spare_recordings("-o", out, all);
    if (is_gmon) {
        if (is_standard_output(out))
            fail("--format gmon writes a file to a module; give -o a file name");
        if (given->selection.own)
            fail("--format gmon holds addresses as they were sampled; leave out --own");
        gmon_export(out, all.paths, all.count);
        warn_of_recordings(all);
        return 0;
    }
    struct profile profile;
    struct text contents = {0};
    uint32_t flags =
        format->profile_flags | command_flags_for(measure) |
        (request.with_sources && !request.no_source ? PROFILE_LINES | PROFILE_LISTINGS : 0U);
    struct html_run page = {0};
    if (is_page)
        page = html_run_load(&profile, files.items, files.count, flags, &given->selection);
    else
        profile_load_selection(&profile, files.items, files.count, flags, &given->selection);
    checks_need(&profile, measure, "this recording");
    profile.listings.code_page = code_page;
    if (is_page && !request.full_names)
        labels_apply(&profile, 1);
    if (is_page)
        html_profile(&contents, &page, measure);
    else
        format->write(&contents, &profile, measure);
    deliver(out, &contents);
    warn_of_losses(&profile, measure);
    text_free(&contents);
    html_run_free(&page);
    profile_free(&profile);
    return 0;
}

const struct command export_command = {.name = "export",
                                       .summary = "Write a recording in another tool's format",
                                       .usage = "--format FORMAT [OPTION...] [FILE...]",
                                       .about = ABOUT_FILE,
                                       .options = options,
                                       .groups = TAKES_MEASURES | TAKES_FILTERS | TAKES_SYMBOLS,
                                       .run = run};
