/* tests/unit/simulation.c: defines sampler/system.h over the simulated machine. */
#include "tests/unit/simulation.h"

#include "base/bytes.h"
#include "tests/unit/scratch.h"

#include <string.h>

#define WINE_STEP_NS (10 * MS)
#define MAX_SLEEP_NS (50 * MS)

enum { SEEDS = 4 };

static struct system world;
static const struct thread_info samplers_info;

static struct machine_thread *thread_of(const struct thread_info *info)
{
    struct machine_thread *thread = info->handle;
    REQUIRE(thread->releases == 0);
    return thread;
}

/* The program runs on while the sampler is in the kernel. */
static void enter_kernel(struct system *system)
{
    uint64_t cost_ns = system->options.platform == WINE ? 30 * US : 2 * US;
    system->calls++;
    system->sampler_cpu_ns += cost_ns;
    machine_run(&system->machine, system->machine.now_ns + cost_ns);
}

static struct cpu_reading shown(struct cpu_reading exact, struct cpu_reading ticked)
{
    if (world.options.platform == WINE)
        return (struct cpu_reading){exact.user_ns / WINE_STEP_NS * WINE_STEP_NS,
                                    exact.kernel_ns / WINE_STEP_NS * WINE_STEP_NS, 0};
    ticked.cycles = world.options.platform == WINDOWS_CYCLES ? exact.cycles : 0;
    return ticked;
}

static struct cpu_reading clock_of(const struct machine_thread *thread)
{
    if (thread->fault == READS_PROCESS)
        return shown(world.machine.exact, world.machine.ticked);
    return thread->fault == READS_ZERO ? (struct cpu_reading){0}
                                       : shown(thread->exact, thread->ticked);
}

uint64_t system_now_ns(struct system *system)
{
    return system->machine.now_ns;
}

uint64_t system_process_cpu_ns(struct system *system)
{
    enter_kernel(system);
    struct cpu_reading exact = system->machine.exact;
    exact.user_ns += system->sampler_cpu_ns;
    struct cpu_reading reading = shown(exact, system->machine.ticked);
    return reading.user_ns + reading.kernel_ns;
}

struct cpu_reading system_sampler_clock(struct system *system)
{
    enter_kernel(system);
    return shown((struct cpu_reading){.user_ns = system->sampler_cpu_ns,
                                      .cycles = system->sampler_cpu_ns * CYCLES_PER_NS},
                 (struct cpu_reading){0});
}

struct cpu_reading system_read_clock(struct system *system, const struct thread_info *thread)
{
    if (thread == &samplers_info)
        return system_sampler_clock(system);
    enter_kernel(system);
    const struct machine_thread *own = thread_of(thread);
    if (own->ended && system->options.platform == WINE)
        return (struct cpu_reading){0};
    return clock_of(own);
}

bool system_hides_clock(struct system *system, const struct thread_info *thread)
{
    enter_kernel(system);
    return thread_of(thread)->fault == READS_ZERO;
}

uint64_t system_thread_age_ns(struct system *system, const struct thread_info *thread)
{
    enter_kernel(system);
    return system->machine.now_ns - thread_of(thread)->born_ns;
}

static enum activity activity_seen(const struct machine_thread *thread)
{
    enum action action = thread->step->action;
    if (action != CALL && action != BLOCK)
        return action == WORK ? ACTIVITY_RUNNING : ACTIVITY_WAITING;
    if (world.options.platform == WINDOWS_CYCLES && thread->wake_ns > world.machine.now_ns)
        return ACTIVITY_WAITING;
    if (world.options.platform == WINDOWS_CYCLES && thread->on_core)
        return ACTIVITY_RUNNING;
    return ACTIVITY_IN_SYSTEM_CALL;
}

void system_take_samples(struct system *system, struct tallies *tallies,
                         struct thread_info *const *threads, struct sample *samples, size_t count)
{
    REQUIRE(count <= SYSTEM_MAX_SAMPLES);
    for (size_t i = 0; i < count; i++) {
        const struct machine_thread *thread = thread_of(threads[i]);
        if (thread->ended)
            continue;
        struct record_frame frame = {.address = thread->step->place};
        samples[i] =
            (struct sample){.taken = true,
                            .paused = thread->info.pause_epoch & 1,
                            .is_unblocked = thread->fault != SOUND && thread->step->action == WORK,
                            .activity = activity_seen(thread),
                            .frame = tallies_frame(tallies, frame)};
    }
    for (size_t i = 0; i < count; i++)
        enter_kernel(system);
}

bool system_has_ended(struct system *system, const struct thread_info *thread, uint32_t *exit_code)
{
    enter_kernel(system);
    *exit_code = thread->system_id;
    return thread_of(thread)->ended;
}

void system_read_name(struct system *system, const struct thread_info *thread, char *name)
{
    enter_kernel(system);
    if (!thread_of(thread)->ended)
        memcpy(name, "worker", sizeof "worker");
}

void system_save_name(struct system *system, struct thread_info *thread)
{
    (void)thread;
    enter_kernel(system);
}

void system_release(struct system *system, struct thread_info *thread)
{
    system->calls++;
    thread_of(thread)->releases++;
}

static void on_start(struct machine_thread *thread)
{
    thread->info.handle = thread;
    thread->born_ns = world.machine.now_ns;
    sampler_register(&world.sampler, &thread->info);
}

static void on_end(struct machine_thread *thread)
{
    thread->info.last_reading = clock_of(thread);
    thread->info.left_ns = world.machine.now_ns;
    thread->info.leaving = 1;
}

struct system *simulation_begin(struct options options)
{
    struct record_writer *writer = scratch_open(options.rate_hz ? options.rate_hz : 100);
    writer->header->dice_seed = (uint32_t)hash_mix(1, options.seed);
    memset(&world, 0, sizeof world);
    world.options = options;
    world.machine.dice.state = (uint32_t)hash_mix(2, options.seed << 8);
    world.machine.now_ns = 10 * SECOND + dice_roll(&world.machine.dice, SECOND);
    world.machine.on_start = on_start;
    world.machine.on_end = on_end;
    sampler_open(&world.sampler, &world, writer);
    if (options.calibrated)
        sampler_calibrate(&world.sampler, &samplers_info);
    world.sample_ns = world.machine.now_ns + SECOND / writer->header->rate_hz / 2;
    return &world;
}

struct machine_thread *simulation_spawn(const struct step *script, uint64_t delay_ns)
{
    return machine_spawn(&world.machine, script, delay_ns);
}

/* Keeps the schedule of runtime/sampler_loop.c. */
void simulation_run(uint64_t duration_ns)
{
    struct machine *machine = &world.machine;
    uint64_t end_ns = machine->now_ns + duration_ns;
    uint64_t min_ns = SECOND / world.sampler.header->rate_hz / 4;
    for (;;) {
        uint64_t rest_ns = max_u64(excess_u64(world.sample_ns, machine->now_ns), min_ns);
        uint64_t wake_ns = machine->now_ns + min_u64(rest_ns, MAX_SLEEP_NS) +
                           dice_roll(&machine->dice, world.options.late_ns + 1);
        if (world.options.wakes_on_tick)
            wake_ns = (wake_ns + TICK_NS - 1) / TICK_NS * TICK_NS;
        machine_run(machine, min_u64(wake_ns, end_ns));
        if (wake_ns > end_ns)
            return;
        bool due = wake_ns >= world.sample_ns;
        sampler_round(&world.sampler, due);
        if (due) {
            uint64_t period_ns = sampler_next_period_ns(&world.sampler);
            world.sample_ns = max_u64(world.sample_ns, wake_ns - 4 * period_ns) + period_ns;
        }
    }
}

void simulation_end(void)
{
    sampler_flush(&world.sampler, true);
    sampler_close(&world.sampler);
    uint32_t wrongly_released = 0;
    for (uint32_t i = 0; i < world.machine.thread_count; i++) {
        const struct machine_thread *thread = &world.machine.threads[i];
        wrongly_released += thread->releases != (thread->step != NULL);
    }
    CHECK_EQUAL(wrongly_released, 0);
    CHECK_EQUAL(world.sampler.header->lost_samples, 0);
    if (!world.options.has_faults) {
        CHECK_EQUAL(world.sampler.header->estimated_ns, 0);
        CHECK_EQUAL(world.sampler.header->gap_ns, 0);
    }
}

double billed_ms(uint32_t place)
{
    const struct recording *recording = scratch_read();
    uint64_t cpu_ns = 0;
    for (size_t i = 0; i < recording->tallies.count; i++) {
        const struct record_tally *tally = recording_tally(recording, i);
        const struct record_frame *frame = recording_frame(recording, tally->frame);
        if (place == EVERYWHERE || place == (frame ? frame->address : NOT_SAMPLED))
            cpu_ns += tally->cpu_ns;
    }
    return (double)cpu_ns / MS;
}

double true_ms(uint32_t place)
{
    uint64_t cpu_ns = 0;
    for (uint32_t i = 0; i < MAX_PLACES; i++)
        if (place == EVERYWHERE || place == i)
            cpu_ns += world.machine.true_ns[i];
    return (double)cpu_ns / MS;
}

void simulate(void (*body)(struct options options), enum platform platform)
{
    for (uint32_t seed = 1; seed <= SEEDS; seed++)
        body((struct options){.platform = platform, .seed = seed, .calibrated = seed % 2});
}
