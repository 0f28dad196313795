/* cli/gprof.c: tickprof gprof. */
#include "base/bytes.h"
#include "cli/command.h"
#include "host/output_files.h"
#include "report/export/export.h"
#include "report/load/load.h"
#include "report/model/checks.h"
#include "report/model/timeline.h"
#include "support/arena.h"
#include "support/message.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Fills in arguments[0]. Returns NULL, or what went wrong. */
static const char *run_gprof(const char **arguments, uint32_t machine)
{
    const char *chosen = host_variable("GPROF");
    bool is_chosen = chosen && *chosen;
    const char *cross =
        machine == PE_MACHINE_I386 ? "i686-w64-mingw32-gprof" : "x86_64-w64-mingw32-gprof";
    int status = 0;
    arguments[0] = is_chosen ? chosen : cross;
    int error = host_run(arguments, &status);
    if (error == ENOENT && !is_chosen) {
        arguments[0] = "gprof";
        error = host_run(arguments, &status);
        if (error == ENOENT)
            return arena_format(
                "cannot find %s or gprof; install binutils%s, or set GPROF", cross,
                host_is_windows() ? " (in MSYS2: pacman -S mingw-w64-ucrt-x86_64-binutils) and add "
                                    "its bin folder to the PATH"
                                  : "");
    }
    if (error)
        return arena_format("cannot run %s: %s; set GPROF to a working gprof", arguments[0],
                            strerror(error));
    return status ? arena_format("%s failed with status %d", arguments[0], status) : NULL;
}

static int run(struct arguments *given)
{
    size_t option_count = given->operands.count - given->count_before_dashes;
    const char **passed = given->operands.items + given->count_before_dashes;
    given->operands.count = given->count_before_dashes;
    struct operands files = given->selection.processes.count || given->selection.critical_path
                                ? command_recordings_or_run(given, true)
                                : command_recordings(given->operands);

    struct profile profile;
    profile_load_selection(&profile, files.items, files.count, PROFILE_NO_INLINES,
                           &given->selection);
    if (!profile.main_module)
        fail("%s names no program for gprof to read; use tickprof report", files.items[0]);
    checks_warn_user(&profile);
    if (timeline_coarseness(&profile))
        warn_user("%s", timeline_coarseness(&profile));
    struct vector gmon = {0};
    struct vector program = {0};
    struct text symbols = {0};
    gprof_input(&profile, &gmon, &symbols);
    gprof_program(&profile, &program);
    const char *stem = arena_format("%s/tickprof", host_temporary_folder());
    struct output outputs[] = {{stem, text_string(&symbols), strlen(text_string(&symbols)), NULL},
                               {stem, gmon.items, gmon.count, NULL},
                               {stem, program.items, program.count, NULL}};
    outputs_stage(outputs, COUNT_OF(outputs));

    const char *ours[] = {
        "-S", outputs[0].staged_path, "--", outputs[2].staged_path, outputs[1].staged_path, NULL};
    const char **arguments = arena_alloc((1 + option_count) * sizeof *arguments + sizeof ours);
    memcpy(arguments + 1, passed, option_count * sizeof *arguments);
    memcpy(arguments + 1 + option_count, ours, sizeof ours);
    const char *problem = run_gprof(arguments, profile.header.machine);
    outputs_discard(outputs, COUNT_OF(outputs));
    vector_free(&gmon);
    vector_free(&program);
    text_free(&symbols);
    profile_free(&profile);
    if (problem)
        fail("%s", problem);
    return 0;
}

const struct command gprof_command = {
    .name = "gprof",
    .summary = "Run stock gprof over the whole process, DLLs and static functions included",
    .usage = "[FILE...] [OPTION...] [-- GPROF_OPTION...]",
    .about = ABOUT_FILE "The words after -- go to gprof, as in: tickprof gprof -- -b -p. It runs "
                        "$GPROF if that is set, or else the first of TRIPLET-gprof and gprof.",
    .groups = TAKES_FILTERS | TAKES_SYMBOLS,
    .run = run};
