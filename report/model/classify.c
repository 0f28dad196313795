/* report/model/classify.c: knows the libraries that start threads and wait on a program's behalf.
 */
#include "report/model/classify.h"

#include "base/bytes.h"
#include "base/text.h"
#include "support/arena.h"

#include <string.h>

/* Those that programs ship in their own folders. */
static bool is_library_module(const struct profile_module *module)
{
    static const char *const prefixes[] = {
        "ucrtbase", "vcruntime", "msvcr",   "msvcp",       "vcomp",        "libwinpthread-",
        "libgcc_s", "libstdc++", "libgomp", "cygwin1.dll", "msys-2.0.dll", "tickprof.dll"};
    if (!module->record || module->record->flags & RECORD_MODULE_MAIN)
        return false;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_starts_caseless(module->name, prefixes[i]))
            return true;
    return (module->record->flags & RECORD_MODULE_SYSTEM) != 0;
}

/* Those that are linked into the program itself. */
static bool is_library_function(const char *name)
{
    static const char *const prefixes[] = {"pthread_", "_pthread_", "__pthread_", "do_sema_b_wait",
                                           "__scrt_common_main"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return strstr(name, "ainCRTStartup") != NULL;
}

void roles_assign(struct profile *profile)
{
    struct profile_function *functions = profile->functions.items;
    for (size_t i = 1; i < profile->functions.count; i++) {
        struct profile_function *function = &functions[i];
        function->is_library = is_library_function(function->name) ||
                               is_library_module(PROFILE_AT(profile, module, function->module));
        function->only_starts_threads =
            function->is_library && !function->self.cpu_ns && function->total.cpu_ns;
    }
    struct vector list = {0};
    bool *under_own_code = store_extend(&list, profile->nodes.count, sizeof *under_own_code);
    for (size_t i = 1; i < profile->nodes.count; i++) {
        const struct profile_node *node = PROFILE_AT(profile, node, i);
        under_own_code[i] = under_own_code[node->parent] || !functions[node->function].is_library;
        if (under_own_code[i])
            functions[node->function].only_starts_threads = false;
    }
    vector_free(&list);
}
