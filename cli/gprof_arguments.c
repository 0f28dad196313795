/* cli/gprof_arguments.c: reads gprof's options, its exe and its gmon.out files. */
#include "cli/gprof_arguments.h"

#include "base/bytes.h"
#include "report/load/read.h"
#include "support/arena.h"
#include "support/message.h"
#include "symbols/files/module_file.h"

#include <string.h>

/* As for getopt: one colon for a value, and two for an optional one, which must be attached. */
static const char letters[] =
    "aA::bBcC::d::De:E:f:F:iI:J::k:lLm:n:N:O:p::P::q::Q::rR:sS:t:Tvw:xyzZ::";

static const struct long_option {
    const char *name;
    char letter; /* of the short option that means the same, or 0 */
} long_options[] = {{"all-lines", 'x'},
                    {"annotated-source", 'A'},
                    {"brief", 'b'},
                    {"debug", 'd'},
                    {"demangle", 0},
                    {"directory-path", 'I'},
                    {"display-unused-functions", 'z'},
                    {"exec-counts", 'C'},
                    {"external-symbol-table", 'S'},
                    {"file-format", 'O'},
                    {"file-info", 'i'},
                    {"file-ordering", 'R'},
                    {"flat-profile", 'p'},
                    {"function-ordering", 'r'},
                    {"graph", 'q'},
                    {"ignore-non-functions", 'D'},
                    {"inline-file-names", 0},
                    {"line", 'l'},
                    {"min-count", 'm'},
                    {"no-annotated-source", 'J'},
                    {"no-demangle", 0},
                    {"no-exec-counts", 'Z'},
                    {"no-flat-profile", 'P'},
                    {"no-graph", 'Q'},
                    {"no-static", 'a'},
                    {"no-time", 'N'},
                    {"print-path", 'L'},
                    {"separate-files", 'y'},
                    {"static-call-graph", 'c'},
                    {"sum", 's'},
                    {"table-length", 't'},
                    {"time", 'n'},
                    {"traditional", 'T'},
                    {"version", 'v'},
                    {"width", 'w'}};

/* gprof gets only a list of functions from us, with no code, source lines or true addresses. */
static void check_option(char letter, const char *typed)
{
    if (letter == 'l')
        fail("%s does not work in tickprof gprof, which gives gprof no line numbers; use tickprof "
             "report --by line, or plain gprof for the exe alone",
             typed);
    if (letter == 'A')
        fail("%s does not work in tickprof gprof, which gives gprof no source files; use tickprof "
             "annotate, or plain gprof for the exe alone",
             typed);
    if (letter == 's')
        fail("%s does not work in tickprof gprof, as its gmon.sum would fit no exe; name several "
             "files to see their sum, or use plain gprof for the exe alone",
             typed);
    if (letter == 'S')
        fail("%s does not work in tickprof gprof, which makes its own symbol table; to give it "
             "debug files, use --symbols DIR",
             typed);
    if (letter == 'a' || letter == 'c')
        warn_user("%s has no effect in tickprof gprof; use plain gprof for the exe alone", typed);
}

static size_t colons_of(char letter)
{
    return letter ? strspn(strchr(letters, letter) + 1, ":") : 0;
}

static size_t length_with_value(const char *const *words)
{
    if (!words[1])
        fail("gprof's option %s needs a value; see gprof --help", words[0]);
    return 2;
}

/* Like gprof, it takes any beginning of a name that fits only one. */
static size_t long_option_length(const char *const *words)
{
    const char *name = words[0] + 2;
    size_t length = strcspn(name, "=");
    const struct long_option *found = NULL;
    for (size_t i = 0; i < COUNT_OF(long_options); i++) {
        if (strncmp(name, long_options[i].name, length) != 0)
            continue;
        if (found)
            return 0;
        found = &long_options[i];
    }
    if (!found)
        return 0;
    check_option(found->letter, arena_format("--%s", found->name));
    return colons_of(found->letter) == 1 && !name[length] ? length_with_value(words) : 1;
}

size_t gprof_option_length(const char *const *words)
{
    if (words[0][0] != '-' || !words[0][1])
        return 0;
    if (words[0][1] == '-')
        return long_option_length(words);
    for (const char *at = words[0] + 1; *at; at++) {
        if (*at == ':' || !strchr(letters, *at))
            return 0;
        check_option(*at, arena_format("-%c", *at));
        if (colons_of(*at))
            return colons_of(*at) == 1 && !at[1] ? length_with_value(words) : 1;
    }
    return 1;
}

static bool has_suffix(const char *path, const char *suffix)
{
    const char *dot = strrchr(path, '.');
    return dot && text_same_caseless(dot, suffix);
}

static bool file_starts(const char *path, const char *magic)
{
    struct host_file file;
    if (host_read(&file, path, strlen(magic)))
        return false;
    bool starts = file.size == strlen(magic) && memcmp(file.bytes, magic, file.size) == 0;
    host_unmap(&file);
    return starts;
}

/* Returns NULL unless the operand names a program. A shell may leave out the .exe. */
static const char *program_of(const char *operand)
{
    const char *with_exe = arena_format("%s.exe", operand);
    if (host_exists(operand))
        return file_starts(operand, "MZ") ? operand : NULL;
    if (has_suffix(operand, ".exe"))
        fail("%s does not exist; check its name, or leave it out, as the recording names its exe",
             operand);
    return file_starts(with_exe, "MZ") ? with_exe : NULL;
}

static bool is_named_gmon_out(const char *path)
{
    const char *name = text_file_name(path);
    if (!text_starts_caseless(name, "gmon.out"))
        return false;
    const char *rest = name + strlen("gmon.out");
    return !rest[strspn(rest, ".0123456789")];
}

static const char *recording_of(const char *operand)
{
    const char *beside = arena_format("%s.tick", operand);
    if (folder_exists(operand) || file_starts(operand, "TICK"))
        return operand;
    return host_exists(beside) || is_named_gmon_out(operand) ? beside : operand;
}

static bool is_among(const char *path, struct operands operands)
{
    for (size_t i = 0; i < operands.count; i++)
        if (host_same_file(path, operands.items[i]))
            return true;
    return false;
}

struct gprof_operands gprof_sort_operands(struct operands operands)
{
    struct gprof_operands sorted = {.recordings.items =
                                        arena_alloc((operands.count + 1) * sizeof(const char *))};
    for (size_t i = 0; i < operands.count; i++) {
        const char *operand = operands.items[i];
        const char *recording = recording_of(operand);
        const char *program = recording == operand ? program_of(operand) : NULL;
        if (program && has_suffix(program, ".dll"))
            fail("%s is a DLL, and tickprof gprof shows all modules at once; for this one alone, "
                 "use tickprof gprof --module %s",
                 program, text_file_name(program));
        if (program && sorted.exe)
            fail("%s and %s are both programs; name only the one that was profiled", sorted.exe,
                 program);
        if (program)
            sorted.exe = program;
        else if (recording == operand || !is_among(recording, operands)) /* gmon.out* has both */
            sorted.recordings.items[sorted.recordings.count++] = recording;
    }
    return sorted;
}

void gprof_check_exe(const char *exe, const char *operand, const struct run_files *run)
{
    const char *profiled = NULL;
    bool has_namesake = false;
    for (size_t i = 0; i < run->count; i++) {
        struct input input;
        input_open(&input, run->paths[i]);
        const struct record_module *module = recording_main_module(&input.recording);
        const char *name = arena_format("%s", module ? record_module_name(module) : "[unknown]");
        bool is_same = module && module_file_is_build_of(exe, module);
        input_close(&input);
        if (is_same)
            return;
        has_namesake |= text_same_caseless(name, text_file_name(exe));
        profiled = profiled ? profiled : name;
    }
    if (has_namesake)
        fail("%s is not the build that was profiled in %s; run it again for a new profile, or "
             "leave out %s to read the old one",
             exe, operand, exe);
    fail("%s is a profile of %s, not of %s; name the right recording, or leave out %s", operand,
         profiled, exe, exe);
}
