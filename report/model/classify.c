/* report/model/classify.c: knows the libraries that work, start threads and wait on a program's
   behalf. */
#include "report/model/classify.h"

#include "base/bytes.h"
#include "base/text.h"
#include "support/arena.h"
#include "symbols/sources/fortran_names.h"

#include <string.h>

/* The native code of .NET and Node, and the add-ons of installed packages. */
static bool is_of_managed_runtime(const struct profile_module *module)
{
    static const char *const names[] = {"node.exe",    "libnode.dll",    "dotnet.exe",
                                        "hostfxr.dll", "hostpolicy.dll", "coreclr.dll",
                                        "clrjit.dll",  "clrgc.dll",      "clrgcexp.dll"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (text_same_caseless(module->name, names[i]))
            return true;
    return strstr(module->record->path, "\\Microsoft.NETCore.App\\") ||
           (strstr(module->record->path, "\\node_modules\\") && strstr(module->name, ".node"));
}

bool classify_is_library_module(const struct profile_module *module)
{
    static const char *const prefixes[] = {
        "ucrtbase",     "vcruntime",      "msvcr",       "msvcp",       "vcomp",
        "concrt",       "vccorlib",       "api-ms-win-", "libgcc_s",    "libstdc++",
        "libgomp",      "libwinpthread-", "libgfortran", "libquadmath", "libatomic-",
        "libssp-",      "libc++",         "libunwind",   "libomp",      "libmcfgthread",
        "cygwin1.dll",  "cyggcc_s",       "cygstdc++",   "cyggomp",     "cyggfortran",
        "msys-2.0.dll", "msys-gcc_s",     "msys-stdc++", "tickprof.dll"};
    if (module->is_of_interpreter || (module->record && is_of_managed_runtime(module)))
        return true;
    if (!module->record || module->record->flags & RECORD_MODULE_MAIN)
        return false;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_starts_caseless(module->name, prefixes[i]))
            return true;
    return (module->record->flags & RECORD_MODULE_SYSTEM) != 0;
}

/* Start-up and thread code that is linked into the program itself. */
static bool is_library_function(const char *name)
{
    static const char *const prefixes[] = {"pthread_",           "_pthread_",
                                           "__pthread_",         "do_sema_b_wait",
                                           "__scrt_common_main", "execute_native_thread_routine"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return strstr(name, "ainCRTStartup") || strcmp(name, "runtime.goexit") == 0 ||
           strcmp(name, "runtime.main") == 0;
}

void classify_function(const struct profile *profile, struct toolchain_code *known,
                       struct profile_function *function)
{
    if (function->is_named_code) { /* the recording has said whether it is a library's */
        function->is_own = !function->is_library;
        return;
    }
    function->is_library =
        is_library_function(function->name) ||
        classify_is_library_module(PROFILE_AT(profile, module, function->module));
    function->is_own = !function->is_library && !toolchain_code_has(known, function);
}

/* The inner functions of a static libgfortran have plain names and no DWARF, so they are known by
   their callers. What it calls back, for a type's own I/O, has a name of Fortran's. */
static void classify_under_gfortran(struct profile *profile)
{
    struct vector list = {0};
    bool *is_inside = must_extend(&list, profile->nodes.count, sizeof *is_inside);
    for (uint32_t i = 1; i < profile->nodes.count; i++) {
        const struct profile_node *node = PROFILE_AT(profile, node, i);
        struct profile_function *function = PROFILE_AT(profile, function, node->function);
        const char *symbol = function->symbol;
        if (!symbol || function->file || function->is_library) {
            is_inside[i] = is_inside[node->parent] && !function->is_own;
            continue;
        }
        is_inside[i] = is_inside[node->parent]
                           ? !fortran_name(symbol) && *symbol && symbol[strlen(symbol) - 1] != '_'
                           : !function->is_own && toolchain_code_enters_gfortran(symbol);
        function->is_own &= !is_inside[i];
    }
    vector_free(&list);
}

/* The user can fetch the symbols of a runtime or an installed package, but hardly rebuild it. */
static void advise_on_packages(struct profile *profile)
{
    FOR_EACH (struct profile_module, module, &profile->modules)
        if (module->status.advice &&
            (strstr(module->status.advice, "build it") ||
             strstr(module->status.advice, "link it")) &&
            (module->is_of_interpreter || is_of_managed_runtime(module)))
            module->status.advice =
                "it is library code, whose time --own gives to your code that called it";
}

void classify_functions(struct profile *profile)
{
    struct toolchain_code known = {0};
    for (size_t i = 1; i < profile->functions.count; i++)
        classify_function(profile, &known, PROFILE_AT(profile, function, i));
    toolchain_code_free(&known);
    advise_on_packages(profile);
    classify_under_gfortran(profile);
    classify_stacks(profile);
    FOR_EACH (const struct profile_node, node, &profile->nodes)
        PROFILE_AT(profile, function, node->function)->only_starts_threads = node->function != 0;
    FOR_EACH (const struct profile_node, node, &profile->nodes)
        PROFILE_AT(profile, function, node->function)->only_starts_threads &= !node->has_own_code;
}

void classify_stacks(struct profile *profile)
{
    struct profile_node *nodes = profile->nodes.items;
    struct profile_level *levels = profile->levels.items;
    for (uint32_t i = 1; i < profile->nodes.count; i++) {
        const struct profile_node *parent = &nodes[nodes[i].parent];
        nodes[i].has_own_code = parent->has_own_code || !node_function(profile, i)->is_library;
        nodes[i].owner = node_function(profile, i)->is_own ? i : parent->owner;
    }
    for (uint32_t i = 1; i < profile->levels.count; i++)
        levels[i].owner = PROFILE_AT(profile, function, level_site(profile, i)->function)->is_own
                              ? i
                              : levels[levels[i].parent].owner;
}

/* A call such as NtReadFile may work or wait, so the sampler cannot mark it as either. */
static bool is_system_call(const struct profile_function *function)
{
    return function->is_library &&
           (strncmp(function->name, "Nt", 2) == 0 || strncmp(function->name, "Zw", 2) == 0);
}

void classify_waits(struct profile *profile)
{
    struct vector list = {0};
    uint32_t *calls = must_extend(&list, profile->nodes.count, sizeof *calls);
    for (uint32_t i = 1; i < profile->nodes.count; i++) {
        const struct profile_node *node = PROFILE_AT(profile, node, i);
        bool is_call = node_function(profile, i)->is_library && !node->is_inlined;
        if (node->has_own_code && (is_call || node->is_inlined))
            calls[i] = calls[node->parent] || !is_call ? calls[node->parent] : node->function;
    }
    FOR_EACH (struct profile_tally, tally, &profile->tallies) {
        tally->call = calls[tally->node];
        if (tally->flags & RECORD_TALLY_WAITING ||
            is_system_call(node_function(profile, tally->node))) {
            tally->flags |= TALLY_MAY_WAIT;
            tally_set_times(profile, tally, tally_times(profile, tally));
        }
    }
    vector_free(&list);
}
