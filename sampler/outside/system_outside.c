/* sampler/outside/system_outside.c: visits the threads of another process. It has no workers. */
#include "sampler/outside/system_outside.h"

#include "base/bytes.h"
#include "base/memory.h"
#include "sampler/windows/describe.h"
#include "sampler/windows/wait_mark.h"
#include "win/handles.h"

enum { MAX_UNBOUNDED_BYTES = 256 << 10 }; /* of a stack that the TEB does not describe */

struct outside_thread {
    struct windows_thread thread;
    struct cpu_reading clock; /* the highest reading, as Wine forgets that of an ended thread */
};

struct thread_info *system_outside_open_thread(struct system *system, uint32_t system_id,
                                               uint64_t start_filetime)
{
    struct outside_thread *thread = memory_alloc(sizeof *thread);
    if (thread &&
        windows_thread_open(&thread->thread, GetProcessId(system->modules.process), system_id,
                            start_filetime) &&
        vector_push(&system->threads, &thread, sizeof(void *)))
        return &thread->thread.info;
    if (thread)
        handle_close(thread->thread.info.handle);
    memory_free(thread, sizeof *thread);
    return NULL;
}

void system_read_name(struct system *system, const struct thread_info *thread, char *name)
{
    (void)system;
    windows_thread_read_name((const struct windows_thread *)thread, name);
}

void system_release(struct system *system, struct thread_info *thread)
{
    (void)system;
    handle_close(thread->handle);
    thread->handle = NULL;
}

void system_outside_close(struct system *system)
{
    FOR_EACH (struct outside_thread *, thread, &system->threads)
        memory_free(*thread, sizeof **thread);
    vector_free(&system->threads);
    vector_free(&system->stack);
    remote_modules_close(&system->modules);
}

/* The sum of its threads' clocks, since Wine does not give another process's. */
struct cpu_reading system_process_clock(struct system *system)
{
    struct cpu_reading sum = {0};
    FOR_EACH (struct outside_thread *, each, &system->threads) {
        struct outside_thread *thread = *each;
        if (thread->thread.info.handle)
            clock_catch_up(&thread->clock, windows_thread_clock(thread->thread.info.handle));
        sum = clock_sum(sum, thread->clock);
    }
    return sum;
}

/* The runtime counts them, from the creation of the process. */
uint32_t system_page_faults(struct system *system)
{
    (void)system;
    return 0;
}

struct cpu_reading system_sampler_clock(struct system *system)
{
    (void)system;
    return (struct cpu_reading){0};
}

static size_t stack_bytes(HANDLE process, const NT_TIB *tib, uintptr_t sp)
{
    NT_TIB bounds;
    MEMORY_BASIC_INFORMATION region;
    if (tib && ReadProcessMemory(process, tib, &bounds, sizeof bounds, NULL) &&
        sp >= (uintptr_t)bounds.StackLimit && sp < (uintptr_t)bounds.StackBase)
        return (uintptr_t)bounds.StackBase - sp;
    if (!VirtualQueryEx(process, (const void *)sp, &region, sizeof region) ||
        region.Protect & PAGE_GUARD)
        return 0;
    return (size_t)min_u64((uintptr_t)region.BaseAddress + region.RegionSize - sp,
                           MAX_UNBOUNDED_BYTES);
}

static size_t read_stack(void *process, uint8_t *to, uintptr_t from, size_t bytes)
{
    SIZE_T copied = 0;
    ReadProcessMemory(process, (const void *)from, to, bytes, &copied);
    return copied;
}

/* As wait_mark_place, for a stopped thread of another process. Returns whether it is still in the
   system call that an earlier visit marked. */
static bool is_in_marked_wait(HANDLE process, uintptr_t pc, uintptr_t sp, uint32_t flags_register)
{
    const uintptr_t mark = WAIT_MARK;
    uintptr_t *slot = (uintptr_t *)sp - 1;
    uintptr_t found = 0;
    uint8_t opcode = 0;
    if (!capabilities.leaves_flags_below_stack || sp % sizeof found ||
        !ReadProcessMemory(process, slot, &found, sizeof found, NULL) ||
        !wait_mark_fits(found, flags_register) ||
        !ReadProcessMemory(process, (const void *)pc, &opcode, sizeof opcode, NULL) ||
        !wait_mark_is_return(opcode))
        return false;
    if (found != mark)
        WriteProcessMemory(process, slot, &mark, sizeof mark, NULL);
    return found == mark;
}

static void copy_thread(struct system *system, const struct windows_thread *thread,
                        struct capture *capture)
{
    HANDLE process = system->modules.process;
    uint32_t flags_register = 0;
    if (!windows_thread_registers(thread->info.handle, &capture->registers, &flags_register))
        return;
    uintptr_t sp = (uintptr_t)capture->registers.general[REGISTER_SP];
    size_t bytes = stack_bytes(process, thread->tib, sp);
    system->stack.count = 0;
    if (bytes && vector_extend(&system->stack, (size_t)min_u64(bytes, STACK_COPY_MAX_BYTES), 1))
        capture->stack = stack_copy_ends(system->stack.items, sp, bytes, read_stack, process);
    capture->sample.has_not_run =
        bytes && is_in_marked_wait(process, (uintptr_t)capture->registers.pc, sp, flags_register);
    capture->sample.taken = true;
}

/* No sample of another process has a print, so each of its waits is checked by a visit. */
bool system_wait_looks_same(struct system *system, const struct wait_print *print)
{
    (void)system;
    (void)print;
    return false;
}

bool system_has_same_calls(struct system *system, const struct call_print *print)
{
    return describe_has_same_calls(print, read_stack, system->modules.process);
}

/* Once the runtime has started, its frames may be a hook's, with the program's own work under them.
 */
static bool is_starting_runtime(const struct system *system)
{
    for (size_t i = 0; !system->runtime_has_started && i < system->walk.count; i++)
        if (system->walk.frames[i].is_profiler)
            return true;
    return false;
}

struct sample system_visit(struct system *system, struct frame_tree *frames,
                           struct thread_info *thread, struct thread_status status)
{
    struct capture capture = {.state = status.state};
    uint64_t start_ns = nt_now_ns();
    ULONG earlier = 0;
    *system->stopped_id = thread->system_id;
    if (NT_SUCCESS(nt.suspend_thread(thread->handle, &earlier))) {
        copy_thread(system, (const struct windows_thread *)thread, &capture);
        nt.resume_thread(thread->handle, NULL);
    }
    *system->stopped_id = 0;
    capture.suspended_by_program = earlier > 0;
    capture.sample.delay_ns = nt_now_ns() - start_ns;
    struct sample sample = capture.sample;
    if (!sample.taken)
        return sample;
    remote_modules_update(&system->modules);
    describe_walk(&system->walk, &system->modules.map, &capture, system->modules.process);
    describe_activity(&system->walk, &system->modules.map, &capture, &sample);
    describe_calls(&system->walk, &capture, &sample);
    /* Until the loader has listed ntdll, and once the process has gone, no address has a name. */
    bool is_known = system->walk.frames[0].module || system->walk.complete;
    if (is_known)
        describe_store(&system->walk, frames, system->stacks, is_starting_runtime(system), &sample);
    return sample;
}

enum hand_over system_hand_over_visit(struct system *system, struct thread_info *thread)
{
    (void)system;
    (void)thread;
    return NO_WORKER;
}

bool system_collect_visit(struct system *system, struct frame_tree *frames,
                          struct finished_visit *visit)
{
    (void)system;
    (void)frames;
    (void)visit;
    return false;
}

void system_want_workers(struct system *system, uint32_t count)
{
    (void)system;
    (void)count;
}
