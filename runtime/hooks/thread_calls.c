/* runtime/hooks/thread_calls.c: the program's SuspendThread, ResumeThread and TerminateThread. */
#include "runtime/hooks/thread_calls.h"

#include "dllhook/intercept.h"
#include "runtime/core/heap.h"
#include "runtime/core/heap_lock.h"
#include "runtime/core/sampler_lock.h"
#include "runtime/core/sampler_thread.h"
#include "runtime/core/threads.h"
#include "runtime/output/losses.h"
#include "win/handles.h"

enum { PRIVATE_STACK_TIMEOUT_NS = 1000000000, VICTIM_TIMEOUT_MS = 100 };

static struct profiler *owner;

static uint32_t id_of_thread(HANDLE thread)
{
    return profiler_is_running(owner)
               ? threads_id_of(owner, thread, GetThreadId, THREAD_QUERY_LIMITED_INFORMATION)
               : 0;
}

/* Its large frame stays off the stacks of callers that suspend other threads. */
__attribute__((noinline)) static NTSTATUS suspend_worker(struct worker *worker, HANDLE thread,
                                                         ULONG *count)
{
    struct own_work work = own_work_begin(threads_current());
    worker_hold(worker);
    NTSTATUS status = nt.suspend_thread(thread, count);
    /* A suspension is only a request until the registers have been read. */
    CONTEXT context;
    context.ContextFlags = CONTEXT_CONTROL;
    if (NT_SUCCESS(status))
        GetThreadContext(worker->handle, &context);
    worker_release(worker);
    own_work_end(work);
    return status;
}

/* With the thread's gate closed, the count that the program sees includes no suspension of the
   sampler's making. A collector must not find a stack pointer outside its thread's stack, so a
   thread that is stopped on its private stack is let go and stopped again. */
static NTSTATUS NTAPI on_suspend_thread(HANDLE thread, ULONG *count)
{
    if (thread == NT_THIS_THREAD)
        return nt.suspend_thread(thread, count);
    uint32_t id = id_of_thread(thread);
    if (id && id == owner->sampler_thread.id)
        return sampler_thread_suspend(owner, thread, count);
    uint64_t deadline_ns = nt_now_ns() + PRIVATE_STACK_TIMEOUT_NS;
    ULONG before = 0;
    struct suspend_gate *gate = suspend_gates_thread(&owner->gates, id);
    suspend_gate_close(gate);
    struct worker *worker = workers_find(&owner->workers, id);
    NTSTATUS status =
        worker ? suspend_worker(worker, thread, &before) : nt.suspend_thread(thread, &before);
    while (NT_SUCCESS(status) && !before && threads_note_suspension(owner, id) &&
           nt_now_ns() < deadline_ns) {
        nt.resume_thread(thread, NULL);
        nt_pause_until(deadline_ns);
        status = nt.suspend_thread(thread, &before);
    }
    suspend_gate_open(gate);
    if (count && NT_SUCCESS(status))
        *count = before;
    return status;
}

static NTSTATUS NTAPI on_resume_thread(HANDLE thread, ULONG *count)
{
    struct sampler_thread *sampler = &owner->sampler_thread;
    ULONG before = 0;
    uint32_t id = id_of_thread(thread);
    bool is_sampler =
        id && id == sampler->id && __atomic_load_n(&sampler->suspender_id, __ATOMIC_SEQ_CST);
    struct suspend_gate *gate = suspend_gates_thread(&owner->gates, id);
    suspend_gate_close(gate);
    if (is_sampler)
        sampler->resumed_ns = nt_now_ns();
    NTSTATUS status = nt.resume_thread(thread, &before);
    if (is_sampler && NT_SUCCESS(status) && before <= 1)
        __atomic_store_n(&sampler->suspender_id, 0, __ATOMIC_SEQ_CST);
    suspend_gate_open(gate);
    if (count && NT_SUCCESS(status))
        *count = before;
    return status;
}

/* A thread that was killed while it held the sampler lock would end sampling for good, and
   likewise for the heap's. The sampler's own is really killed, since the program may wait for that,
   and is then replaced. */
static NTSTATUS NTAPI on_terminate_thread(HANDLE thread, NTSTATUS status)
{
    uint32_t id = profiler_is_sampling(owner) ? id_of_thread(thread) : 0;
    if (!id || id == nt_thread_id())
        return nt.terminate_thread(thread, status);
    struct own_work work = own_work_begin(threads_current());
    HANDLE victim = handle_keep(OpenThread(SYNCHRONIZE, FALSE, id));
    bool is_sampler = id == owner->sampler_thread.id;
    struct suspend_gate *gate = suspend_gates_thread(&owner->gates, id);
    suspend_gate_close(gate);
    struct worker *worker = workers_find(&owner->workers, id);
    if (is_sampler)
        sampler_thread_hold(owner);
    if (worker)
        worker_hold(worker);
    bool has_lock = sampler_lock_take(owner);
    bool kills_sampler = has_lock && profiler_is_running(owner) && id == owner->sampler_thread.id;
    struct cpu_reading used = {0};
    if (kills_sampler)
        used = clock_sum(owner->system.killed_samplers,
                         windows_thread_clock(owner->system.sampler_thread));
    else if (has_lock && profiler_is_running(owner))
        sampler_save_name(&owner->sampler, id);
    bool has_heap_lock = heap_is_on(owner) && heap_lock_take(&owner->heap.lock);
    NTSTATUS outcome = nt.terminate_thread(thread, status);
    /* Until it has ended, the thread may still run. */
    if (victim && NT_SUCCESS(outcome))
        WaitForSingleObject(victim, VICTIM_TIMEOUT_MS);
    if (has_heap_lock)
        heap_lock_release(&owner->heap.lock);
    handle_close(victim);
    if (kills_sampler && NT_SUCCESS(outcome))
        sampler_thread_replace(owner, used);
    else if (is_sampler && NT_SUCCESS(outcome))
        workers_dismiss(&owner->workers);
    if (is_sampler)
        sampler_thread_release(owner);
    if (worker)
        worker_release(worker);
    if (worker && has_lock)
        worker_reclaim_if_ended(worker);
    suspend_gate_open(gate);
    if (has_lock)
        sampler_lock_release(owner);
    else if (NT_SUCCESS(outcome) && sampler_lock_abandon(owner, id))
        losses_warn_of_killed_holder(owner);
    own_work_end(work);
    return outcome;
}

bool thread_calls_intercept(struct profiler *profiler, struct module *module)
{
    owner = profiler;
    const struct intercept of_threads[] = {
        INTERCEPT("NtSuspendThread", nt.suspend_thread, on_suspend_thread),
        INTERCEPT("NtResumeThread", nt.resume_thread, on_resume_thread),
        INTERCEPT("NtTerminateThread", nt.terminate_thread, on_terminate_thread)};
    /* CloseHandle and SetHandleInformation. Other callers meet the system's own protection. */
    const struct intercept of_handles[] = {
        INTERCEPT("NtClose", nt.close, handles_on_close),
        INTERCEPT("NtSetInformationObject", nt.set_object, handles_on_set_information)};
    if (module->record && text_starts_caseless(record_module_name(module->record), "kernel") &&
        module->record->flags & RECORD_MODULE_SYSTEM)
        intercept_imports(module, of_handles, COUNT_OF(of_handles));
    return intercept_imports(module, of_threads, COUNT_OF(of_threads));
}
