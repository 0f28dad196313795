/* cli/gprof.c: tickprof gprof. */
#include "base/bytes.h"
#include "cli/gprof_arguments.h"
#include "host/output_files.h"
#include "report/export/export.h"
#include "report/load/load.h"
#include "report/model/checks.h"
#include "report/model/timeline.h"
#include "support/arena.h"
#include "support/message.h"
#include "symbols/files/symbol_path.h"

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

/* What follows "--" goes to gprof even if we do not know it, unless it is a file. */
static void take_words_after_dashes(struct arguments *given)
{
    const char **words = given->operands.items + given->count_before_dashes;
    given->operands.count = given->count_before_dashes;
    while (*words) {
        size_t length = gprof_option_length(words);
        if (!length && host_exists(*words))
            given->operands.items[given->operands.count++] = *words++;
        else
            for (length = length ? length : 1; length; length--)
                *APPEND(&given->passed_on, const char *) = *words++;
    }
}

/* Returns the first recording's operand. */
static const char *load(struct profile *profile, struct arguments *given)
{
    struct gprof_operands named = gprof_sort_operands(given->operands);
    given->operands = named.recordings;
    struct operands files = given->selection.processes.count || given->selection.critical_path
                                ? command_recordings_or_run(given, true)
                                : command_recordings(given->operands);
    struct run_files *runs = arena_alloc(files.count * sizeof *runs);
    for (size_t i = 0; i < files.count; i++) {
        runs[i] = folder_expand(files.items[i]);
        if (named.exe)
            gprof_check_exe(named.exe, files.items[i], &runs[i]);
    }
    if (named.exe && text_file_name(named.exe) != named.exe) /* it may have been moved there */
        symbol_path_add(arena_string(named.exe, (size_t)(text_file_name(named.exe) - named.exe)));
    profile_load_runs(profile, runs, files.count, PROFILE_NO_INLINES, &given->selection);
    return files.items[0];
}

static int run(struct arguments *given)
{
    take_words_after_dashes(given);
    struct profile profile;
    const char *first = load(&profile, given);
    if (!profile.main_module)
        fail("%s names no program for gprof to read; use tickprof report", first);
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
    size_t option_count = given->passed_on.count;
    const char **arguments = arena_alloc((1 + option_count) * sizeof *arguments + sizeof ours);
    for (size_t i = 0; i < option_count; i++)
        arguments[1 + i] = ((const char **)given->passed_on.items)[i];
    memcpy(arguments + 1 + option_count, ours, sizeof ours);
    const char *problem = run_gprof(arguments, profile.header.machine);
    outputs_discard(outputs, COUNT_OF(outputs));
    vector_free(&given->passed_on);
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
    .summary = "Run gprof on the whole process, with its DLLs and static functions",
    .usage = "[GPROF_OPTION...] [EXE] [FILE...] [OPTION...]",
    .about =
        "Put tickprof before your usual command: tickprof gprof -b -p app.exe gmon.out. "
        "gprof's -l, -A, -s and -S do not work this way. EXE may be left out. " ABOUT_FILE
        "gmon.out stands for the gmon.out.tick beside it. This runs $GPROF if that is set, or else "
        "mingw-w64's gprof or plain gprof from the PATH.",
    .foreign_option_length = gprof_option_length,
    .groups = TAKES_FILTERS | TAKES_SYMBOLS,
    .run = run};
