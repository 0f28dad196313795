/* sampler/outside/outside_sampler.c: times the rounds over another process, and finds its threads.
 */
#include "sampler/outside/outside_sampler.h"

#include "base/memory.h"
#include "sampler/outside/system_outside.h"
#include "sampler/sampler.h"
#include "sampler/windows/thread_list.h"

#define SEARCH_SPACING_NS (200 * MS)

struct outside_sampler {
    struct sampler sampler;
    struct system system;
    struct record_samples *samples;
    uint64_t start_filetime;
    uint64_t round_ns, search_ns; /* when the next is due */
};

bool outside_sampler_can_open(HANDLE process)
{
    return remote_modules_exist(process);
}

/* Returns the threads that are new, linked by `next`. */
static struct thread_info *find_threads(struct outside_sampler *outside)
{
    struct vector ids = {0};
    struct thread_info *found = NULL;
    thread_list_read(&ids, outside->system.modules.process);
    FOR_EACH (const uint32_t, id, &ids) {
        struct thread_info *info =
            sampler_knows(&outside->sampler, *id)
                ? NULL
                : system_outside_open_thread(&outside->system, *id, outside->start_filetime);
        if (info) {
            info->next = found;
            found = info;
        }
    }
    vector_free(&ids);
    outside->search_ns = nt_now_ns() + SEARCH_SPACING_NS;
    return found;
}

static void register_threads(struct sampler *sampler, struct thread_info *info)
{
    for (struct thread_info *next = NULL; info; info = next) {
        next = info->next;
        sampler_register(sampler, info);
    }
}

struct outside_sampler *outside_sampler_open(HANDLE process, const struct settings *settings,
                                             volatile uint32_t *stopped_id,
                                             struct record_samples *samples)
{
    struct outside_sampler *outside = memory_alloc(sizeof *outside);
    if (!outside || !record_samples_open(samples, settings->rate_hz)) {
        memory_free(outside, sizeof *outside);
        return NULL;
    }
    if (!settings->is_rate_given)
        rate_leave_open(samples->writer->header);
    outside->samples = samples;
    outside->start_filetime = nt_now_filetime();
    outside->system.modules.process = process;
    outside->system.modules.map.writer = samples->writer;
    outside->system.stacks = settings->stacks;
    outside->system.stopped_id = stopped_id;
    samples->writer->header->flags |= nt_machine_is_arm() ? RECORD_ON_ARM : 0U;
    samples->writer->header->dice_seed = (uint32_t)hash_mix(0, nt_now_ns());
    /* First, since the process's clock is the sum of theirs. */
    struct thread_info *threads = find_threads(outside);
    sampler_open(&outside->sampler, &outside->system, samples->writer);
    register_threads(&outside->sampler, threads);
    sampler_calibrate(&outside->sampler, &(struct thread_info){.handle = NT_THIS_THREAD});
    samples->started_ns = outside->sampler.started_ns;
    outside->round_ns = samples->started_ns + sampler_next_period_ns(&outside->sampler);
    return outside;
}

uint64_t outside_sampler_step(struct outside_sampler *outside, bool runtime_has_started)
{
    struct sampler *sampler = &outside->sampler;
    uint64_t now_ns = nt_now_ns();
    if (now_ns < outside->round_ns)
        return outside->round_ns;
    if (now_ns >= outside->search_ns)
        register_threads(sampler, find_threads(outside));
    outside->system.runtime_has_started = runtime_has_started;
    sampler_round(sampler, true);
    uint64_t period_ns = sampler_next_period_ns(sampler);
    /* Some rest in any case, so that the threads just resumed get to run. */
    outside->round_ns = max_u64(outside->round_ns + period_ns, nt_now_ns() + period_ns / 4);
    return outside->round_ns;
}

void outside_sampler_close(struct outside_sampler *outside)
{
    sampler_close(&outside->sampler);
    system_outside_close(&outside->system);
    memory_free(outside, sizeof *outside);
}
