/* cli/pack.c: tickprof pack. */
#include "report/model/pack.h"
#include "cli/command.h"
#include "support/message.h"

#include <string.h>

static int run(char **words)
{
    const char *out = NULL;
    bool with_sources = false;
    const struct option_spec options[] = {{.name = "--output", .letter = 'o', .value = &out},
                                          {.name = "--sources", .flag = &with_sources},
                                          {0}};
    struct operands files = command_recordings(command_parse(&pack_command, words, options));
    if (out && files.count > 1)
        fail("-o takes one recording; leave it out to pack several in place");
    if (out && strcmp(out, "-") == 0)
        fail("pack writes a file; give -o a file name");
    struct namer namer = {.flags = NAMER_SYSTEM_LINES};
    pack_expect(&namer, files.items, files.count);
    for (size_t i = 0; i < files.count; i++) {
        const char *target = out ? out : files.items[i];
        const char *problem = pack_recording(&namer, files.items[i], target, with_sources);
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
    .usage = "[FILE...] [-o OUT] [--sources]",
    .help = "  FILE       a recording, gmon.out.tick by default\n"
            "  -o OUT     the file to write (also --output); without it FILE is packed in place\n"
            "  --sources  add the source files and the machine code of the sampled functions\n",
    .run = run};
