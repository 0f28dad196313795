/* sampler/windows/capture.c: stops threads, copies their stacks, lets them go, and then walks the
   copies. While a thread is stopped, nothing here takes a lock that it could hold. */
#include "sampler/windows/system_windows.h"

#include "base/bytes.h"
#include "sampler/windows/system_calls.h"
#include "win/fault_guard.h"

#include <string.h>

enum {
    MAX_STACK_BYTES = STACK_COPIER_MAX_MIB << 20,
    TOP_OF_STACK_BYTES = 64, /* enough to see through a system-call stub when stacks are off */
    GATE_TIMEOUT_NS = 50000000,
    QUERY_STATE = 40,
    STATE_RUNNING = 2,
    STATE_WAITING = 5
};

struct capture {
    bool stopped;
    bool suspended_by_program;
    bool in_profiler;
    uint32_t state; /* the scheduler's, or 0 */
    struct registers registers;
    struct stack_copy stack;
    struct open_calls open_calls;
};

/* Asked before suspending, which would make any thread a waiting one. */
static uint32_t scheduler_state(HANDLE thread)
{
    struct { /* SYSTEM_THREAD_INFORMATION, which older headers lack */
        LARGE_INTEGER times[3];
        ULONG wait_time;
        uintptr_t start_and_ids[3];
        LONG priorities[2];
        ULONG context_switches;
        ULONG state;
        ULONG wait_reason;
    } answer;
    if (!capabilities.has_thread_states ||
        !NT_SUCCESS(nt.query_thread(thread, QUERY_STATE, &answer, sizeof answer, NULL)))
        return 0;
    return answer.state;
}

static bool read_registers(HANDLE thread, struct registers *registers)
{
    CONTEXT context;
    context.ContextFlags = CONTEXT_CONTROL | CONTEXT_INTEGER;
    if (!GetThreadContext(thread, &context))
        return false;
#ifdef __x86_64__
    registers->pc = context.Rip;
    memcpy(registers->general, (const uint8_t *)&context + offsetof(CONTEXT, Rax),
           sizeof registers->general);
#else
    registers->pc = context.Eip;
    const DWORD general[] = {context.Eax, context.Ecx, context.Edx, context.Ebx,
                             context.Esp, context.Ebp, context.Esi, context.Edi};
    for (size_t i = 0; i < COUNT_OF(general); i++)
        registers->general[i] = general[i];
#endif
    return true;
}

static void copy_stack(struct system *system, const struct windows_thread *thread,
                       struct capture *capture)
{
    struct registers *registers = &capture->registers;
    if (sizeof(void *) == 4 && thread->open_calls)
        capture->open_calls = *thread->open_calls;
    /* On its private stack, a thread is taken to be where it left the program's. */
    if (thread->private_stack &&
        private_stack_holds(thread->private_stack, registers->general[REGISTER_SP])) {
        registers->pc = (uintptr_t)call_on_stack_return;
        registers->general[REGISTER_SP] = registers->general[REGISTER_BP] =
            thread->private_stack->caller_sp;
    }
    capture->stack =
        stack_copier_take(&system->copier, thread->tib, (uintptr_t)registers->general[REGISTER_SP],
                          system->stacks ? MAX_STACK_BYTES : TOP_OF_STACK_BYTES);
}

/* Stores the walk from its root inwards, less the profiler's own frames. */
static void store_walk(struct system *system, struct tallies *tallies, bool in_profiler,
                       struct sample *sample)
{
    const struct walk *walk = &system->walk;
    size_t innermost = 0;
    if (in_profiler || walk->frames[0].is_profiler) {
        sample->flags |= RECORD_TALLY_OVERHEAD;
        while (innermost < walk->count && !walk->frames[innermost].is_profiler)
            innermost++;
    }
    if (system->stacks && !walk->complete)
        sample->flags |= RECORD_TALLY_CUT;
    for (size_t i = system->stacks ? walk->count : 1; i-- > innermost && !sample->lost;) {
        const struct walked_frame *frame = &walk->frames[i];
        if (frame->is_profiler)
            continue;
        if (frame->module)
            frame->module->has_samples = true;
        sample->frame =
            tallies_frame(tallies, (struct record_frame){sample->frame, module_id(frame->module),
                                                         frame->address});
        sample->lost = sample->frame == 0;
    }
}

struct description {
    struct system *system;
    const struct capture *capture;
    struct sample *sample;
};

static void walk_copy(void *context)
{
    const struct description *description = context;
    struct system *system = description->system;
    const struct capture *capture = description->capture;
#ifdef __x86_64__
    walk_x86_64(&system->walk, system->modules, capture->registers, &capture->stack);
#else
    walk_i686(&system->walk, system->modules, capture->registers, &capture->stack,
              &capture->open_calls);
#endif
}

static void find_activity(void *context)
{
    const struct description *description = context;
    const struct system *system = description->system;
    const struct capture *capture = description->capture;
    struct sample *sample = description->sample;
    sample->activity = activity_of(&system->walk);
    bool in_call = sample->activity == ACTIVITY_IN_SYSTEM_CALL;
    if (capture->suspended_by_program || (in_call && capture->state == STATE_WAITING))
        sample->activity = ACTIVITY_WAITING;
    else if (in_call && capture->state == STATE_RUNNING)
        sample->activity = ACTIVITY_RUNNING;
    sample->is_unblocked = sample->activity == ACTIVITY_RUNNING &&
                           (capture->state ? capture->state != STATE_WAITING
                                           : !may_be_blocked(&system->walk, system->modules));
}

/* Both steps read the modules' code and tables, which the program may have protected or unmapped.
 */
static void describe(struct system *system, struct tallies *tallies, const struct capture *capture,
                     struct sample *sample)
{
    struct description description = {system, capture, sample};
    if (!fault_guard_run(walk_copy, &description)) {
        system->walk.count = 0;
        system->walk.complete = false;
        walk_add(&system->walk, system->modules, capture->registers.pc);
    }
    fault_guard_run(find_activity, &description);
    store_walk(system, tallies, capture->in_profiler, sample);
    system->large_stacks += capture->stack.size == MAX_STACK_BYTES && !system->walk.complete &&
                            system->walk.count < RECORD_MAX_FRAMES && !sample->paused;
}

/* The captures are too large for a frame that has no stack probe, and one thread uses them. */
static struct capture captures[SYSTEM_MAX_SAMPLES];

/* Stops the threads from `first` up to `end`, copies what is needed, and lets them go. */
static void capture_together(struct system *system, struct thread_info *const *threads,
                             struct sample *samples, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++)
        captures[i] = (struct capture){.state = scheduler_state(threads[i]->handle)};
    for (size_t i = first; i < end; i++) {
        ULONG earlier = 0;
        captures[i].stopped = NT_SUCCESS(nt.suspend_thread(threads[i]->handle, &earlier));
        captures[i].suspended_by_program = earlier > 0;
        if (!system->stopped_ns)
            system->stopped_ns = nt_now_ns();
    }
    /* A suspension is only a request until the registers have been read. */
    for (size_t i = first; i < end; i++) {
        const struct thread_info *info = threads[i];
        if (!captures[i].stopped || !read_registers(info->handle, &captures[i].registers))
            continue;
        copy_stack(system, (const struct windows_thread *)info, &captures[i]);
        samples[i].taken = true;
        samples[i].paused = __atomic_load_n(&info->pause_epoch, __ATOMIC_RELAXED) & 1;
        samples[i].phase = __atomic_load_n(&info->phase, __ATOMIC_ACQUIRE);
        captures[i].in_profiler = __atomic_load_n(&info->in_profiler, __ATOMIC_RELAXED) != 0;
    }
    for (size_t i = first; i < end; i++)
        if (captures[i].stopped)
            nt.resume_thread(threads[i]->handle, NULL);
}

void system_take_samples(struct system *system, struct tallies *tallies,
                         struct thread_info *const *threads, struct sample *samples, size_t count)
{
    if (!suspend_gate_enter(system->gate, GATE_TIMEOUT_NS))
        return;
    /* Under Wine a thread that is ending, or making another, cannot be stopped while it waits for
       the host's C library, whose lock a stopped thread may hold. So they stop one at a time, the
       newest first: a short one could end while its maker waited for a core to be stopped on. */
    size_t together = capabilities.has_lock_free_suspend ? count : 1;
    for (size_t end = count; end > 0; end -= together)
        capture_together(system, threads, samples, end - together, end);
    for (size_t i = 0; i < count; i++)
        if (samples[i].taken)
            describe(system, tallies, &captures[i], &samples[i]);
    suspend_gate_leave(system->gate);
    stack_copier_end_batch(&system->copier);
}

bool windows_thread_is_outside(struct system *system, const struct windows_thread *thread)
{
    HANDLE handle = thread->info.handle;
    struct registers registers;
    bool outside = false;
    if (!suspend_gate_enter(system->gate, GATE_TIMEOUT_NS))
        return false;
    if (NT_SUCCESS(nt.suspend_thread(handle, NULL))) {
        outside =
            read_registers(handle, &registers) &&
            !__atomic_load_n(&thread->info.in_profiler, __ATOMIC_RELAXED) &&
            !module_is_profiler_code(system->modules,
                                     module_map_find(system->modules, registers.pc), registers.pc);
        nt.resume_thread(handle, NULL);
    }
    suspend_gate_leave(system->gate);
    return outside || WaitForSingleObject(handle, 0) == WAIT_OBJECT_0;
}
