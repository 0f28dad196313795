/* sampler/windows/samples.c: makes visits, or hands them to workers, and turns what they have
   copied into samples. */
#include "sampler/windows/system_windows.h"

#include "sampler/windows/describe.h"
#include "sampler/windows/table_list.h"
#include "sampler/windows/wait_mark.h"
#include "win/fault_guard.h"

enum { GATE_TIMEOUT_NS = 50000000 };

struct description {
    struct system *system;
    const struct capture *capture;
    struct sample *sample;
};

static void walk_copy(void *context)
{
    const struct description *description = context;
    table_list_allow(&description->system->walk);
    describe_walk(&description->system->walk, description->system->modules, description->capture,
                  NT_THIS_PROCESS);
}

/* If the thread may be in the usual path of counting a call, makes the function that is being
   called the walk's innermost frame. The reader tells by the arcs whether it is a counted one. */
static void enter_counted_function(void *context)
{
    const struct description *description = context;
    struct system *system = description->system;
    struct walk *walk = &system->walk;
    struct walked_frame *frames = walk->frames;
    if (description->capture->in_profiler || !frames[0].is_profiler || !system->thunk_target)
        return;
    size_t dropped = 0;
    uint64_t target = system->thunk_target(system->modules, &frames[0]);
    if (!target && walk->count > 1) { /* in the counter, called by a thunk or by -pg's code */
        dropped = 1;
        target = system->thunk_target(system->modules, &frames[1]);
    }
    if (target)
        frames[dropped] = (struct walked_frame){module_map_find(system->modules, target), target,
                                                false, frames[dropped].sp};
    if (frames[dropped].is_profiler)
        return;
    walk->count -= dropped;
    for (size_t i = 0; dropped && i < walk->count; i++)
        frames[i] = frames[i + 1];
    description->sample->flags |= RECORD_TALLY_OVERHEAD | RECORD_TALLY_COUNTING;
}

static void find_activity(void *context)
{
    const struct description *description = context;
    describe_activity(&description->system->walk, description->system->modules,
                      description->capture, description->sample);
}

/* Whether a frame may lie in a module that was unloaded after the count of unloads was read. */
static bool is_outdated(const struct system *system, uint32_t unloads)
{
    bool has_changed = __atomic_load_n(&system->modules->unloads, __ATOMIC_SEQ_CST) != unloads;
    for (size_t i = 0; has_changed && i < system->walk.count; i++) {
        const struct module *module = system->walk.frames[i].module;
        if (!module || module->unloads_before > unloads)
            return true;
    }
    return false;
}

/* For a caller inside the modules' gate. Both steps read the modules' code and tables, which the
   program may have protected or unmapped. */
static struct sample describe(struct system *system, struct frame_tree *frames,
                              const struct capture *capture, uint32_t unloads)
{
    struct sample sample = capture->sample;
    struct description description = {system, capture, &sample};
    if (!sample.taken)
        return sample;
    if (!fault_guard_run(walk_copy, &description)) {
        system->walk.count = 0;
        system->walk.complete = false;
        walk_add(&system->walk, system->modules, capture->registers.pc);
    }
    /* The capture that first shows a Go runtime could not look for its goroutine. */
    if (is_outdated(system, unloads) ||
        (goroutines_note_module(&system->mixed->go_modules, &system->walk) && system->stacks &&
         !system->walk.complete))
        return (struct sample){0};
    fault_guard_run(find_activity, &description);
    describe_calls(&system->walk, capture, &sample);
    fault_guard_run(enter_counted_function, &description);
    mixed_stacks_resolve(system->mixed, &(struct unwound_stack){&system->walk, capture->code_moment,
                                                                capture, &sample});
    describe_store(&system->walk, frames, system->stacks, capture->in_profiler, &sample);
    return sample;
}

static bool enter_modules(struct system *system)
{
    return suspend_gate_enter(&system->gates->modules, GATE_TIMEOUT_NS);
}

static uint32_t unloads_so_far(const struct system *system)
{
    return __atomic_load_n(&system->modules->unloads, __ATOMIC_SEQ_CST);
}

static void capture_now(struct system *system, const struct windows_thread *thread,
                        enum scheduler_state state, bool whole_stack)
{
    system->capture.sample.taken = false;
    if (workers_use_gate_of(system->workers, thread->info.system_id))
        return;
    capture_take(
        &system->capture, system->gates,
        (struct capture_request){thread, state, whole_stack, GATE_TIMEOUT_NS, system->mixed});
    if (!system->stopped_ns)
        system->stopped_ns = system->capture.stopped_ns;
}

bool system_wait_looks_same(struct system *system, const struct wait_print *print)
{
    (void)system;
    return wait_mark_is_undisturbed(print);
}

static size_t read_directly(void *context, uint8_t *to, uintptr_t from, size_t bytes)
{
    (void)context;
    for (size_t i = 0; i < bytes; i++)
        to[i] = ((const volatile uint8_t *)from)[i];
    return bytes;
}

struct call_check {
    const struct call_print *print;
    bool is_same;
};

static void check_calls(void *context)
{
    struct call_check *check = context;
    check->is_same = describe_has_same_calls(check->print, read_directly, NULL);
}

bool system_has_same_calls(struct system *system, const struct call_print *print)
{
    (void)system;
    struct call_check check = {print, false};
    fault_guard_run(check_calls, &check);
    return check.is_same;
}

struct sample system_visit(struct system *system, struct frame_tree *frames,
                           struct thread_info *thread, struct thread_status status)
{
    if (!enter_modules(system))
        return (struct sample){0};
    uint32_t unloads = unloads_so_far(system);
    capture_now(system, (const struct windows_thread *)thread, status.state, system->stacks);
    struct sample sample = describe(system, frames, &system->capture, unloads);
    suspend_gate_leave(&system->gates->modules);
    return sample;
}

enum hand_over system_hand_over_visit(struct system *system, struct thread_info *thread)
{
    enum hand_over outcome = workers_hand_over(
        system->workers, (struct worker_job){.thread = (struct windows_thread *)thread,
                                             .system_id = thread->system_id,
                                             .whole_stack = system->stacks,
                                             .unloads = unloads_so_far(system)});
    if (outcome == HANDED_OVER && !system->stopped_ns)
        system->stopped_ns = nt_now_ns();
    return outcome;
}

static void close_job(struct system *system, struct worker *worker)
{
    struct worker_job job = worker->job;
    workers_close_job(worker);
    if (job.is_released)
        system_release(system, &job.thread->info);
}

bool system_collect_visit(struct system *system, struct frame_tree *frames,
                          struct finished_visit *visit)
{
    bool was_made = false;
    struct worker *worker = workers_find_finished(system->workers, &was_made);
    if (!worker)
        return false;
    *visit = (struct finished_visit){.system_id = worker->job.system_id};
    if (was_made && enter_modules(system)) {
        visit->sample = describe(system, frames, &worker->capture, worker->job.unloads);
        visit->reading = worker->reading;
        visit->read_ns = worker->read_ns;
        suspend_gate_leave(&system->gates->modules);
    }
    close_job(system, worker);
    return true;
}

void system_want_workers(struct system *system, uint32_t count)
{
    __atomic_store_n(&system->workers->wanted, count, __ATOMIC_RELAXED);
}

bool system_end_workers(struct system *system)
{
    if (!workers_end(system->workers))
        return false;
    bool was_made = false;
    for (struct worker *worker = NULL;
         (worker = workers_find_finished(system->workers, &was_made));)
        close_job(system, worker);
    return workers_end(system->workers); /* frees the slots that those jobs had kept */
}

bool system_thread_is_outside(struct system *system, const struct windows_thread *thread)
{
    if (!enter_modules(system))
        return false;
    capture_now(system, thread, SCHEDULER_UNKNOWN, false);
    const struct capture *capture = &system->capture;
    uint64_t pc = capture->registers.pc;
    bool outside =
        capture->sample.taken && !capture->in_profiler &&
        !module_is_profiler_code(system->modules, module_map_find(system->modules, pc), pc);
    suspend_gate_leave(&system->gates->modules);
    return outside || WaitForSingleObject(thread->info.handle, 0) == WAIT_OBJECT_0;
}
