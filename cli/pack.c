/* cli/pack.c: tickprof pack. */
#include "report/load/pack.h"
#include "cli/command.h"
#include "report/load/folder.h"
#include "support/message.h"

#include <string.h>

static const char *const switches[] = {"on", "off", NULL};
static const char *out;
static bool with_sources;
static size_t erases_command_line;

static const struct option_spec options[] = {
    {"--output", "OUT", "the file to write; without it FILE is packed in place", .value = &out,
     .letter = 'o'},
    {"--sources", NULL, "add the source files and the machine code of the sampled functions",
     .flag = &with_sources},
    {"--command-lines", NULL,
     "off erases the command line and the paths of --io; on masks only named secrets",
     .number = &erases_command_line, CHOICES(switches)},
    {0}};

static int run(struct arguments *given)
{
    struct operands named = command_recordings(given->operands);
    struct run_files files = folder_expand_all(named.items, named.count);
    uint32_t flags =
        (with_sources ? PACK_SOURCES : 0U) | (erases_command_line ? PACK_NO_COMMAND_LINE : 0U);
    if (out && files.count > 1)
        fail("-o takes one recording; leave it out to pack several in place");
    if (out && strcmp(out, "-") == 0)
        fail("pack writes a file; give -o a file name");
    struct namer namer = {.flags = NAMER_SYSTEM_LINES};
    pack_expect(&namer, files.paths, files.count);
    for (size_t i = 0; i < files.count; i++) {
        const char *target = out ? out : files.paths[i];
        const char *problem = pack_recording(&namer, files.paths[i], target, flags);
        if (problem)
            fail("cannot write %s: %s; give -o another %s", target, problem,
                 problem == pack_is_in_use ? "name for a copy, or wait for the process to end"
                                           : "place");
    }
    namer_free(&namer);
    return 0;
}

const struct command pack_command = {
    .name = "pack",
    .summary = "Put names and lines into a recording, so that it needs no other file",
    .usage = "[FILE...] [OPTION...]",
    .about = "The run and attach commands do this themselves. FILE is a recording, gmon.out.tick "
             "by default, or a folder for its latest run.",
    .options = options,
    .groups = TAKES_SYMBOLS,
    .run = run};
