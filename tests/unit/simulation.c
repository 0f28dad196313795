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

uint32_t system_core_count(struct system *system)
{
    (void)system;
    return CORES;
}

struct cpu_reading system_process_clock(struct system *system)
{
    enter_kernel(system);
    struct cpu_reading exact = system->machine.exact;
    exact.user_ns += system->sampler_cpu_ns;
    exact.cycles += system->sampler_cpu_ns * CYCLES_PER_NS;
    return shown(exact, system->machine.ticked);
}

uint32_t system_page_faults(struct system *system)
{
    /* The count is about to wrap. */
    return system->options.platform == WINE ? 0 : system->machine.page_faults - 1000;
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
    if (thread == &samplers_info) {
        machine_run(&system->machine, system->machine.now_ns + system->options.spin_break_ns);
        return system_sampler_clock(system);
    }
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

static bool is_in_own_code(const struct machine_thread *thread)
{
    return thread->step->action == WORK || thread->step->action == FAULT;
}

static enum activity activity_seen(const struct machine_thread *thread)
{
    enum action action = thread->step->action;
    if (action != CALL && action != EMULATE && action != BLOCK)
        return is_in_own_code(thread) ? ACTIVITY_RUNNING : ACTIVITY_WAITING;
    if (world.options.platform == WINDOWS_CYCLES && thread->wake_ns > world.machine.now_ns)
        return ACTIVITY_WAITING;
    if (world.options.platform == WINDOWS_CYCLES && thread->on_core)
        return ACTIVITY_RUNNING;
    return ACTIVITY_IN_SYSTEM_CALL;
}

static bool is_ready(const struct machine_thread *thread)
{
    return !thread->ended && !thread->on_core && thread->wake_ns <= world.machine.now_ns;
}

struct thread_status system_read_status(struct system *system, const struct thread_info *info)
{
    const struct machine_thread *thread = thread_of(info);
    if (system->options.platform != WINDOWS_CYCLES || thread->ended)
        return (struct thread_status){0};
    system->status_calls++;
    enum scheduler_state state = thread->on_core ? SCHEDULER_RUNNING : SCHEDULER_WAITING;
    return (struct thread_status){is_ready(thread) ? SCHEDULER_READY : state,
                                  clock_of(thread).cycles};
}

/* What a visit finds, once the thread has stopped where it is now. */
static struct sample look_at(struct system *system, struct machine_thread *thread)
{
    system->visits_to_ended += thread->ended;
    if (thread->ended)
        return (struct sample){0};
    const struct frame_node *frame = frame_tree_add(&system->sampler.accounting.frames, NULL, 0,
                                                    thread->step->place, FRAME_TREE_NO_LIMIT);
    uint64_t cycles = (uint64_t)system->options.visit_cost_ns * CYCLES_PER_NS;
    thread->exact.cycles += cycles;
    system->machine.exact.cycles += cycles;
    system->visits++;
    bool is_marked = system->options.platform == WINE && !is_in_own_code(thread);
    bool was_marked = is_marked && thread->marked_step == thread->steps_begun;
    thread->marked_step = thread->steps_begun;
    struct wait_print print = {(uintptr_t)(thread - system->machine.threads), 1,
                               thread->steps_begun};
    return (struct sample){
        .taken = true,
        .has_not_run = was_marked,
        .print = is_marked ? print : (struct wait_print){0},
        .calls = {.address = print.address, .hash = thread->step->place},
        .paused = thread->info.pause_epoch & 1,
        .is_unblocked =
            (thread->fault != SOUND || system->options.stops_need_cores) && is_in_own_code(thread),
        .works_in_call = !is_in_own_code(thread) && activity_seen(thread) == ACTIVITY_RUNNING,
        .activity = activity_seen(thread),
        .frame = frame_number(frame)};
}

/* Work that follows a wait may leave the stack alone, and here it always does. */
bool system_wait_looks_same(struct system *system, const struct wait_print *print)
{
    const struct machine_thread *thread = &system->machine.threads[print->address];
    return thread->steps_begun == print->hash + is_in_own_code(thread);
}

bool system_has_same_calls(struct system *system, const struct call_print *print)
{
    return system->machine.threads[print->address].step->place == print->hash;
}

/* A thread that is stopped gives up its core. */
static void send_to_back(struct system *system, struct machine_thread *thread)
{
    if (system->options.stops_need_cores && thread->turn)
        thread->turn = ++system->machine.turns;
}

struct sample system_visit(struct system *system, struct frame_tree *frames,
                           struct thread_info *info, struct thread_status status)
{
    (void)frames, (void)status;
    struct machine_thread *thread = thread_of(info);
    struct sample sample = look_at(system, thread);
    machine_run(&system->machine, system->machine.now_ns + system->options.visit_delay_ns);
    while (system->options.stops_need_cores && is_ready(thread)) {
        machine_run(&system->machine, system->machine.now_ns + 100 * US);
        sample.delay_ns += 100 * US;
    }
    send_to_back(system, thread);
    enter_kernel(system);
    return sample;
}

enum hand_over system_hand_over_visit(struct system *system, struct thread_info *info)
{
    struct machine_thread *thread = thread_of(info);
    if (system->job_count >= system->worker_count)
        return system->worker_count ? WORKERS_BUSY : NO_WORKER;
    struct sample sample = look_at(system, thread);
    system->jobs[system->job_count++] = (struct job){thread, sample, system->machine.now_ns,
                                                     is_ready(thread) ? thread->exact.cycles : 0};
    if (!is_ready(thread))
        send_to_back(system, thread);
    return HANDED_OVER;
}

bool system_collect_visit(struct system *system, struct frame_tree *frames,
                          struct finished_visit *visit)
{
    (void)frames;
    for (uint32_t i = 0; i < system->job_count; i++) {
        struct job job = system->jobs[i];
        if (job.queued_at_cycles == job.thread->exact.cycles && !job.thread->ended)
            continue;
        system->jobs[i] = system->jobs[--system->job_count];
        job.sample.delay_ns = system->machine.now_ns - job.given_ns;
        *visit = (struct finished_visit){job.thread->info.system_id, job.sample,
                                         clock_of(job.thread), system->machine.now_ns};
        return true;
    }
    return false;
}

void system_want_workers(struct system *system, uint32_t count)
{
    system->worker_count += system->worker_count < min_u64(count, MAX_JOBS);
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
    if (options.chooses_rate)
        rate_leave_open(writer->header);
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
    for (;;) {
        uint64_t min_ns = SECOND / world.sampler.header->rate_hz / 4;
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
