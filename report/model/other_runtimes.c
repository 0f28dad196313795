/* report/model/other_runtimes.c: the runtimes whose functions may lack names, and their tools. */
#include "report/model/other_runtimes.h"

#include "base/bytes.h"
#include "base/text.h"
#include "support/arena.h"

#include <ctype.h>
#include <string.h>

enum { NOTABLE_PERCENT = 10, NOTABLE_SAMPLES = 5 };

enum {
    HIDES_CALLERS = 1, /* all time under its modules is for code that has no names */
    GENERATES_CODE = 2 /* each of these also has a collected heap of its own */
};

struct runtime {
    const char *modules; /* each ends with a space; one * in a name stands for any text */
    const char *language;
    uint32_t traits;
    const char *advice;
};

enum { NO_RUNTIME, UNKNOWN_JIT, FIRST_KNOWN };

static const struct runtime runtimes[] = {
    [UNKNOWN_JIT] = {"", "generated", GENERATES_CODE,
                     "use its runtime's own profiler, or have its JIT call tickprof_code_added"},
    {"jvm.dll j9vm*.dll j9jit*.dll ", "Java", HIDES_CALLERS | GENERATES_CODE,
     "use Java Flight Recorder (java -XX:StartFlightRecording)"},
    {"lua51.dll luajit*.exe luajit*.dll libluajit*.dll ", "Lua", HIDES_CALLERS | GENERATES_CODE,
     "use LuaJIT's own profiler (luajit -jp)"},
    {"lua5*.dll liblua*.dll lua.dll ", "Lua", HIDES_CALLERS, "use LuaProfiler"},
    {"*-ruby*.dll ", "Ruby", HIDES_CALLERS | GENERATES_CODE, "use rbspy"},
    {"php5*.dll php7*.dll php8*.dll ", "PHP", HIDES_CALLERS | GENERATES_CODE,
     "use Xdebug's profiler"},
    {"mono-2.0*.dll monosgen-2.0*.dll libmonosgen-2.0*.dll mono.dll ", "Mono",
     HIDES_CALLERS | GENERATES_CODE, "use mono --profile=log, or Unity's Profiler"},
    {"R.dll ", "R", HIDES_CALLERS, "use Rprof()"},
    {"python2*.dll python3*.dll libpython*.dll msys-python*.dll ", "Python", HIDES_CALLERS,
     "use an ordinary 64-bit release of CPython 3.11 to 3.14, or py-spy"},
    {"libpypy*.dll ", "PyPy", HIDES_CALLERS | GENERATES_CODE, "use vmprof or cProfile"},
    {"perl5*.dll cygperl5*.dll msys-perl5*.dll ", "Perl", HIDES_CALLERS, "use Devel::NYTProf"},
    {"libjulia-internal.dll ", "Julia", HIDES_CALLERS | GENERATES_CODE,
     "use Julia's Profile module"},
    {"clr.dll mscorwks.dll ", ".NET Framework", GENERATES_CODE, "use PerfView"},
    {"coreclr.dll ", ".NET", GENERATES_CODE,
     "start a 64-bit program with tickprof run, or use dotnet-trace"},
    {"node.exe libnode.dll ", "JavaScript", GENERATES_CODE,
     "start a 64-bit Node with tickprof run, or use node --cpu-prof"}};

/* The pattern ends at a space. It allocates nothing, as there may be 65,535 modules to try. */
static bool name_fits(const char *name, const char *pattern)
{
    const char *after_star = NULL;
    const char *star_end = NULL; /* in the name */
    while (*name) {
        if (*pattern == '*') {
            after_star = ++pattern;
            star_end = name;
        } else if (*pattern != ' ' && tolower((uint8_t)*pattern) == tolower((uint8_t)*name)) {
            pattern++;
            name++;
        } else if (after_star) {
            pattern = after_star;
            name = ++star_end;
        } else {
            return false;
        }
    }
    return *pattern == ' ';
}

static uint8_t runtime_of_module(const char *name)
{
    for (size_t i = FIRST_KNOWN; i < COUNT_OF(runtimes); i++)
        for (const char *at = runtimes[i].modules; *at; at = strchr(at, ' ') + 1)
            if (name_fits(name, at))
                return (uint8_t)i;
    return NO_RUNTIME;
}

/* Returns a uint8_t for each node, to be freed: the innermost runtime on its stack. */
static struct vector runtimes_of_nodes(const struct profile *profile)
{
    struct vector modules = {0};
    struct vector nodes = {0};
    uint8_t *of_module = must_extend(&modules, profile->modules.count, 1);
    uint8_t *of_node = must_extend(&nodes, profile->nodes.count, 1);
    for (size_t i = 1; i < profile->modules.count; i++)
        if (!PROFILE_AT(profile, module, i)->is_of_interpreter)
            of_module[i] = runtime_of_module(PROFILE_AT(profile, module, i)->name);
    for (uint32_t i = 1; i < profile->nodes.count; i++) {
        uint8_t own = of_module[node_function(profile, i)->module];
        of_node[i] = own ? own : of_node[PROFILE_AT(profile, node, i)->parent];
    }
    vector_free(&modules);
    return nodes;
}

/* Under Wine, the Linux half of a system call is in no module either. */
static bool is_unnamed_code(const struct profile *profile, uint32_t number)
{
    const struct profile_node *node = PROFILE_AT(profile, node, number);
    const struct profile_function *caller = node_function(profile, node->parent);
    return node->function == FUNCTION_UNKNOWN &&
           !(caller->is_library && strncmp(caller->name, "Nt", 2) == 0);
}

static uint32_t process_of(const struct profile *profile, const struct profile_tally *tally)
{
    return PROFILE_AT(profile, thread, tally->thread)->process;
}

/* Generated code whose stack is cut belongs to a JIT that its process has been seen in. */
static void sum_hidden(const struct profile *profile, struct times *hidden)
{
    struct vector nodes = runtimes_of_nodes(profile);
    struct vector processes = {0};
    const uint8_t *of_node = nodes.items;
    uint8_t *jit_of_process = must_extend(&processes, profile->processes.count + 1, 1);
    FOR_EACH (const struct profile_tally, tally, &profile->tallies)
        if (runtimes[of_node[tally->node]].traits & GENERATES_CODE)
            jit_of_process[process_of(profile, tally)] = of_node[tally->node];
    FOR_EACH (const struct profile_tally, tally, &profile->tallies) {
        uint8_t runtime = of_node[tally->node];
        if (!is_unnamed_code(profile, tally->node))
            runtime = runtimes[runtime].traits & HIDES_CALLERS ? runtime : NO_RUNTIME;
        else if (!runtime && tally->flags & RECORD_TALLY_CUT)
            runtime = jit_of_process[process_of(profile, tally)];
        if (!runtime && is_unnamed_code(profile, tally->node) && !profile->header.lost_modules)
            runtime = UNKNOWN_JIT;
        if (tally_times(profile, tally).cpu_ns)
            times_add(&hidden[runtime], tally_times(profile, tally));
    }
    vector_free(&nodes);
    vector_free(&processes);
}

const char *other_runtimes_warning(const struct profile *profile)
{
    struct times hidden[COUNT_OF(runtimes)] = {0};
    sum_hidden(profile, hidden);
    uint64_t whole_ns = hidden[NO_RUNTIME].cpu_ns;
    size_t most = UNKNOWN_JIT;
    for (size_t i = UNKNOWN_JIT; i < COUNT_OF(runtimes); i++) {
        whole_ns += hidden[i].cpu_ns;
        most = hidden[i].cpu_ns > hidden[most].cpu_ns ? i : most;
    }
    double percent = percent_of(hidden[most].cpu_ns, whole_ns);
    if (percent < NOTABLE_PERCENT || hidden[most].samples < NOTABLE_SAMPLES)
        return NULL;
    return arena_format("%.0f%% of the CPU time is in %s code, whose functions are not named; %s",
                        percent, runtimes[most].language, runtimes[most].advice);
}

static void add_heap_note(struct text *note, const char *language)
{
    text_add(note, note->bytes.count ? ". " : "");
    if (strcmp(language, "Python") == 0)
        text_add(note, "Python's objects of up to 512 bytes are in its own heap, so they are not "
                       "counted, unless PYTHONMALLOC=malloc is set");
    else
        text_add_all(note, language,
                     " objects are in the runtime's own heap, so they are not "
                     "counted; only that heap's growth is, as committed pages",
                     NULL);
}

const char *other_runtimes_heap_note(const struct profile *profile)
{
    bool is_present[COUNT_OF(runtimes)] = {0};
    bool has_go = false;
    struct text note = {0};
    for (size_t i = 1; i < profile->modules.count; i++)
        is_present[runtime_of_module(PROFILE_AT(profile, module, i)->name)] = true;
    for (size_t i = FIRST_KNOWN; i < COUNT_OF(runtimes); i++)
        if (is_present[i] &&
            (runtimes[i].traits & GENERATES_CODE || strcmp(runtimes[i].language, "Python") == 0))
            add_heap_note(&note, runtimes[i].language);
    FOR_EACH (const struct profile_function, function, &profile->functions)
        has_go |=
            function->symbol && strncmp(function->symbol, "runtime.", strlen("runtime.")) == 0 &&
            function->file && (strstr(function->file, ".go") || strstr(function->file, "runtime/"));
    if (has_go)
        add_heap_note(&note, "Go");
    return note.bytes.count ? arena_take(&note) : NULL;
}
