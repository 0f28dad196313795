/* report/model/classify.c: knows the libraries that work, start threads and wait on a program's
   behalf. */
#include "report/model/classify.h"

#include "base/bytes.h"
#include "base/text.h"
#include "report/model/toolchain_code.h"

#include <string.h>

bool classify_is_library_module(const struct profile_module *module)
{
    static const char *const prefixes[] = {
        "ucrtbase",     "vcruntime",      "msvcr",       "msvcp",       "vcomp",
        "concrt",       "vccorlib",       "api-ms-win-", "libgcc_s",    "libstdc++",
        "libgomp",      "libwinpthread-", "libgfortran", "libquadmath", "libatomic-",
        "libssp-",      "libc++",         "libunwind",   "libomp",      "libmcfgthread",
        "cygwin1.dll",  "cyggcc_s",       "cygstdc++",   "cyggomp",     "cyggfortran",
        "msys-2.0.dll", "msys-gcc_s",     "msys-stdc++", "tickprof.dll"};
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
    static const char *const prefixes[] = {"pthread_", "_pthread_", "__pthread_", "do_sema_b_wait",
                                           "__scrt_common_main"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return strstr(name, "ainCRTStartup") != NULL;
}

void classify_functions(struct profile *profile)
{
    struct profile_function *functions = profile->functions.items;
    struct toolchain_code known = {0};
    for (size_t i = 1; i < profile->functions.count; i++) {
        struct profile_function *function = &functions[i];
        function->is_library =
            is_library_function(function->name) ||
            classify_is_library_module(PROFILE_AT(profile, module, function->module));
        function->is_own = !function->is_library && !toolchain_code_has(&known, function);
        function->only_starts_threads =
            function->is_library && !function->self.cpu_ns && function->total.cpu_ns;
    }
    toolchain_code_free(&known);
    struct profile_node *nodes = profile->nodes.items;
    for (size_t i = 1; i < profile->nodes.count; i++) {
        struct profile_function *function = &functions[nodes[i].function];
        nodes[i].has_own_code = nodes[nodes[i].parent].has_own_code || !function->is_library;
        function->only_starts_threads &= !nodes[i].has_own_code;
    }
}
