/* cli/pack.c: tickprof pack. */
#include "report/load/pack.h"
#include "cli/command.h"
#include "report/load/bundle.h"
#include "support/arena.h"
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

static void check(const char *target, const char *problem)
{
    if (problem)
        fail("cannot write %s: %s; give -o another %s", target, problem,
             problem == pack_is_in_use ? "name for a copy, or wait for the process to end"
                                       : "place");
}

static void pack_as_one(struct namer *namer, const struct run_files *files, uint32_t flags)
{
    const char *target = out ? out : files->bundle;
    if (files->unreadable)
        fail("%s cannot be read, and may be of this run; one file would hide that it is missing, "
             "so copy it again or delete it",
             files->unreadable);
    if (!files->bundle)
        command_spare_recordings("-o", target, *files);
    check(target, pack_bundle(namer, files, target, flags));
}

static void pack_each(struct namer *namer, const struct run_files *files, uint32_t flags)
{
    for (size_t i = 0; i < files->count; i++) {
        const char *target = out ? out : files->paths[i];
        if (!out && bundle_file_of(target) != target)
            fail("%s is a part of %s; pack that, or give -o a name for a copy", target,
                 bundle_file_of(target));
        check(target, pack_recording(namer, files->paths[i], target, flags));
    }
}

static int run(struct arguments *given)
{
    struct operands named = command_recordings(given->operands);
    struct run_files *all = arena_alloc(named.count * sizeof *all);
    for (size_t i = 0; i < named.count; i++)
        all[i] = folder_expand(named.items[i]);
    uint32_t flags =
        (with_sources ? PACK_SOURCES : 0U) | (erases_command_line ? PACK_NO_COMMAND_LINE : 0U);
    if (out && named.count > 1)
        fail("-o takes one recording or one folder; leave it out to pack several in place");
    if (out && strcmp(out, "-") == 0)
        fail("pack writes a file; give -o a file name");
    struct namer namer = {.flags = NAMER_SYSTEM_LINES};
    struct vector paths = {0};
    for (const struct run_files *files = all; files < all + named.count; files++)
        for (size_t number = 0; number < run_files_run_count(files); number++)
            for (size_t i = 0; i < run_files_run(files, number)->count; i++)
                *APPEND(&paths, const char *) = run_files_run(files, number)->paths[i];
    pack_expect(&namer, paths.items, paths.count);
    vector_free(&paths);
    for (const struct run_files *files = all; files < all + named.count; files++) {
        if (files->bundle || (out && files->count > 1))
            pack_as_one(&namer, files, flags);
        else
            pack_each(&namer, files, flags);
    }
    namer_free(&namer);
    return 0;
}

const struct command pack_command = {
    .name = "pack",
    .summary = "Put names and lines into a recording, so that it needs no other file",
    .usage = "[FILE...] [OPTION...]",
    .about = "The run and attach commands do this themselves. FILE is a recording, gmon.out.tick "
             "by default, or a folder for its latest run. With -o, all the processes of that run, "
             "or all the runs of a set, go into one file.",
    .options = options,
    .groups = TAKES_SYMBOLS,
    .run = run};
