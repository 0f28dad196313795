/* report/model/waits.c: a thread always waits inside ntdll, so each wait is given to the
   innermost function of the program on its stack. */
#include "report/model/waits.h"

#include "base/bytes.h"
#include "support/arena.h"

#include <string.h>

static struct profile_function *function_at(const struct profile *profile, uint32_t node)
{
    return PROFILE_AT(profile, function, PROFILE_AT(profile, node, node)->function);
}

struct profile_wait waits_attribute(const struct profile *profile,
                                    const struct profile_tally *tally)
{
    const struct profile_node *nodes = profile->nodes.items;
    uint32_t call = tally->call;
    uint32_t at = tally->node;
    /* Inlined code, such as std::mutex::lock, counts as the function that holds it. */
    for (; at && (nodes[at].is_inlined || function_at(profile, at)->is_library);
         at = nodes[at].parent)
        call = nodes[at].is_inlined ? call : nodes[at].function;
    return (struct profile_wait){.thread = tally->thread,
                                 .function = nodes[at ? at : tally->node].function,
                                 .call = at ? call : 0};
}

/* A call such as NtReadFile may work or wait, so the sampler cannot mark it as either. */
static bool is_system_call(const struct profile_function *function)
{
    return function->is_library &&
           (strncmp(function->name, "Nt", 2) == 0 || strncmp(function->name, "Zw", 2) == 0);
}

bool waits_include(const struct profile *profile, const struct profile_tally *tally)
{
    return tally->flags & (RECORD_TALLY_WAITING | TALLY_IN_SYSTEM_CALL) ||
           is_system_call(function_at(profile, tally->node));
}

void waits_remember(const struct profile *profile, struct profile_tally *tally)
{
    tally->call = waits_attribute(profile, tally).call;
    if (is_system_call(function_at(profile, tally->node)))
        tally->flags |= TALLY_IN_SYSTEM_CALL;
}

static bool is_longer(const void *a, const void *b)
{
    return ((const struct profile_wait *)a)->wait_ns > ((const struct profile_wait *)b)->wait_ns;
}

static void chain_waits(struct profile *profile)
{
    for (uint32_t position = (uint32_t)profile->waits.count; position; position--) {
        struct profile_wait *wait = PROFILE_AT(profile, wait, position - 1);
        struct profile_thread *thread = PROFILE_AT(profile, thread, wait->thread);
        struct profile_function *function = PROFILE_AT(profile, function, wait->function);
        wait->next_of_thread = thread->longest_wait;
        wait->next_of_function = function->longest_wait;
        thread->longest_wait = function->longest_wait = position;
    }
}

void waits_sum(struct profile *profile)
{
    struct table index = {0};
    FOR_EACH (const struct profile_tally, tally, &profile->tallies) {
        struct profile_wait wait = waits_attribute(profile, tally);
        cost_add(&PROFILE_AT(profile, function, wait.function)->own, tally->cost);
        if (!waits_include(profile, tally))
            continue;
        struct profile_wait *sum =
            pair_item(&index, wait.thread, (uint64_t)wait.function << 32 | wait.call,
                      &profile->waits, &wait, sizeof wait);
        cost_add(&sum->cost, tally->cost);
    }
    table_free(&index);

    size_t kept = 0;
    for (size_t i = 0; i < profile->waits.count; i++) {
        struct profile_wait wait = *PROFILE_AT(profile, wait, i);
        wait.wait_ns = excess_u64(wait.cost.wall_ns, wait.cost.cpu_ns);
        PROFILE_AT(profile, function, wait.function)->wait_ns += wait.wait_ns;
        PROFILE_AT(profile, thread, wait.thread)->wait_ns += wait.wait_ns;
        profile->wait_ns += wait.wait_ns;
        if (wait.wait_ns)
            *PROFILE_AT(profile, wait, kept++) = wait;
    }
    profile->waits.count = kept;
    need_memory(vector_sort(&profile->waits, sizeof(struct profile_wait), is_longer));
    chain_waits(profile);
}
