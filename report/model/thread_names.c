/* report/model/thread_names.c: names a thread for the outermost function of the user's own. */
#include "report/model/thread_names.h"

#include "base/bytes.h"
#include "support/arena.h"

#include <inttypes.h>
#include <string.h>

/* The time of one thread's whole stacks that have one outermost function. */
struct start {
    uint32_t thread, function;
    uint64_t wall_ns;
};

/* Returns a vector of function numbers, by node. */
static struct vector outermost_own_functions(const struct profile *profile)
{
    struct vector list = {0};
    uint32_t *outermost = must_extend(&list, profile->nodes.count, sizeof *outermost);
    for (uint32_t i = 1; i < profile->nodes.count; i++) {
        const struct profile_node *node = PROFILE_AT(profile, node, i);
        const struct profile_function *function = node_function(profile, i);
        outermost[i] = outermost[node->parent];
        if (!outermost[i] && function->is_own && function->module)
            outermost[i] = node->function;
    }
    return list;
}

/* An offset would mean nothing in another build, and __stdcall's "@4" is no part of a name. */
static const char *name_of(const struct profile_function *function)
{
    const char *name = function->short_name;
    const char *suffix = strrchr(name, '@');
    if (!function->symbol)
        return function->is_named_code ? name : NULL;
    bool is_decorated = suffix && suffix > name && !suffix[1 + strspn(suffix + 1, "0123456789")];
    return is_decorated ? arena_string(name, (size_t)(suffix - name)) : name;
}

static bool is_main(const char *name)
{
    static const char *const names[] = {"main", "wmain", "WinMain", "wWinMain"};
    for (size_t i = 0; name && i < COUNT_OF(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

/* A thread may have several, as with constructors and DllMain. It is named for main if that is
   among them, and else for the one that it spent longest under. */
void threads_find_start_functions(struct profile *profile)
{
    struct vector outermost = outermost_own_functions(profile);
    struct vector starts = {0};
    struct table index = {0};
    FOR_EACH (const struct profile_tally, tally, &profile->tallies) {
        uint32_t function = ((const uint32_t *)outermost.items)[tally->node];
        uint64_t wall_ns = tally_times(profile, tally).wall_ns;
        if (!function || !wall_ns || tally->flags & RECORD_TALLY_CUT)
            continue;
        struct start *start = PAIR_ITEM(&index, tally->thread, function, &starts, struct start,
                                        .thread = tally->thread, .function = function);
        start->wall_ns += wall_ns;
    }
    uint64_t *longest_ns = arena_alloc(profile->threads.count * sizeof *longest_ns);
    FOR_EACH (const struct start, start, &starts) {
        struct profile_thread *thread = PROFILE_AT(profile, thread, start->thread);
        const char *name = name_of(PROFILE_AT(profile, function, start->function));
        uint64_t rank_ns = is_main(name) ? UINT64_MAX : start->wall_ns;
        if (!thread->system_id || rank_ns <= longest_ns[start->thread])
            continue; /* one with no id stands for many */
        longest_ns[start->thread] = rank_ns;
        thread->start_function = name;
    }
    table_free(&index);
    vector_free(&starts);
    vector_free(&outermost);
}

const char *thread_key(const struct profile_thread *thread)
{
    if (*thread->name)
        return thread->name;
    return thread->start_function ? thread->start_function : "[unnamed threads]";
}

const char *thread_title(const struct profile_thread *thread)
{
    if (*thread->name)
        return arena_format("%" PRIu32 " %s", thread->system_id, thread->name);
    return thread->start_function
               ? arena_format("%" PRIu32 " (%s)", thread->system_id, thread->start_function)
               : arena_format("%" PRIu32, thread->system_id);
}
