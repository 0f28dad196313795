/* launch/watch.c: tells from each process's launch config when it is to be sampled from outside. */
#include "launch/watch.h"

#include "base/bytes.h"
#include "base/memory.h"
#include "launch/completion.h"
#include "launch/guard.h"
#include "sampler/outside/outside_sampler.h"
#include "win/inject.h"

enum {
    /* A start-up or shut-down that is shorter mostly stays a row, and so costs nothing. */
    LOOK_MS = 25,
    LOOK_NS = LOOK_MS * 1000000,
    GUARD_AFTER_NS = 250000000 /* starting the guard costs more than a short stretch is worth */
};

struct watched {
    struct ended_process facts;
    struct text exe_path;
    bool can_be_sampled;
    uint64_t look_ns;                /* when the next look is due, while it is not sampled */
    struct outside_sampler *sampler; /* or NULL */
    struct record_samples *samples;  /* that it fills */
};

static void on_start(void *context, struct descendant *descendant)
{
    struct watch *watch = context;
    struct watched *watched = memory_alloc(sizeof *watched);
    if (!watched || !vector_push(&watch->processes, &watched, sizeof(void *))) {
        memory_free(watched, sizeof *watched);
        return;
    }
    inject_add_exe_path(&watched->exe_path, descendant->process);
    watched->facts = (struct ended_process){
        .process = descendant->process,
        .config = descendant->view.config,
        .first_thread_id = descendant->thread_id,
        .exe_path = descendant->is_stray ? NULL : text_string(&watched->exe_path),
        .settings = &watch->settings};
    watched->can_be_sampled = watch->settings.all_threads && !descendant->is_stray &&
                              inject_machine_of(descendant->process) == INJECT_OWN_MACHINE;
    watched->look_ns = nt_now_ns() + LOOK_NS;
}

static void stop_sampling(struct watched *watched)
{
    if (watched->sampler)
        outside_sampler_close(watched->sampler);
    watched->sampler = NULL;
}

static void on_end(void *context, struct descendant *descendant)
{
    struct watch *watch = context;
    FOR_EACH (struct watched *, each, &watch->processes) {
        struct watched *watched = *each;
        if (watched->facts.process != descendant->process)
            continue;
        *each = ((struct watched **)watch->processes.items)[--watch->processes.count];
        stop_sampling(watched);
        bool has_recording = completion_run(&watched->facts);
        watch->program_has_recording |= has_recording && descendant->is_program;
        record_samples_free(&watched->facts.start_up);
        record_samples_free(&watched->facts.shut_down);
        text_free(&watched->exe_path);
        memory_free(watched, sizeof *watched);
        return;
    }
}

void watch_open(struct watch *watch, struct descendants *all, const struct launch_config *config)
{
    const enum setting needed[] = {SETTING_RATE, SETTING_THREADS, SETTING_STACKS};
    struct text complaint = {0};
    watch->settings = settings_default(true);
    for (size_t i = 0; i < COUNT_OF(needed); i++)
        settings_set(&watch->settings, needed[i],
                     launch_config_get(config, setting_variable(needed[i])), "", &complaint);
    text_free(&complaint);
    SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_TIME_CRITICAL);
    watch->timer = nt_fine_timer_make();
    all->on_start = on_start;
    all->on_end = on_end;
    all->context = watch;
}

/* NULL while the runtime's own sampler is at work. */
static struct record_samples *stretch_of(struct watched *watched)
{
    const struct launch_config *config = watched->facts.config;
    if (__atomic_load_n(&config->ending_thread_id, __ATOMIC_ACQUIRE))
        return &watched->facts.shut_down;
    return launch_config_is_starting_up(config) ? &watched->facts.start_up : NULL;
}

/* Returns when its next round is due, or UINT64_MAX if it is not being sampled. */
static uint64_t attend(struct watch *watch, struct watched *watched)
{
    HANDLE process = watched->facts.process;
    struct record_samples *samples = watched->can_be_sampled ? stretch_of(watched) : NULL;
    if (samples != watched->samples) {
        stop_sampling(watched);
        watched->samples = samples;
    }
    if (samples && !samples->writer && nt_now_ns() >= watched->look_ns) {
        watched->look_ns = nt_now_ns() + LOOK_NS / 2;
        if (outside_sampler_can_open(process))
            watched->sampler =
                outside_sampler_open(process, &watch->settings, guard_stopped_id(), samples);
    }
    if (!samples || !watched->sampler)
        return UINT64_MAX;
    if (nt_now_ns() > samples->started_ns + GUARD_AFTER_NS)
        guard_start();
    uint32_t state = __atomic_load_n(&watched->facts.config->state, __ATOMIC_ACQUIRE);
    return outside_sampler_step(watched->sampler, state != LAUNCH_GIVEN);
}

void watch_wait(struct watch *watch, struct descendants *all, uint64_t due_ns)
{
    FOR_EACH (struct watched *, watched, &watch->processes)
        due_ns = min_u64(due_ns, attend(watch, *watched));
    uint64_t rest_ns = excess_u64(due_ns, nt_now_ns());
    if (rest_ns < LOOK_NS)
        nt_fine_sleep_ns(watch->timer, rest_ns);
    descendants_wait(all, rest_ns < LOOK_NS ? 0 : LOOK_MS);
}
