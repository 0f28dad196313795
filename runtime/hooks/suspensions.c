/* runtime/hooks/suspensions.c: the program's own calls of SuspendThread and ResumeThread. */
#include "runtime/hooks/suspensions.h"

#include "base/bytes.h"
#include "dllhook/intercept.h"
#include "runtime/core/profiler.h"
#include "runtime/core/threads.h"

enum { PRIVATE_STACK_TIMEOUT_NS = 1000000000 };

static uint32_t sampler_suspender_id;        /* while the sampler's thread is suspended; else 0 */
static volatile uint64_t sampler_resumed_ns; /* written while it is still suspended */

static uint32_t id_of_thread(HANDLE thread)
{
    return profile_is_running()
               ? threads_id_of(thread, GetThreadId, THREAD_QUERY_LIMITED_INFORMATION)
               : 0;
}

static HANDLE open_sampler(void)
{
    return OpenThread(THREAD_GET_CONTEXT | THREAD_SUSPEND_RESUME, FALSE, profile.sampler_id);
}

/* The sampler really stops, since the program may go on to patch code that it runs, or to write
   its registers. It stops between rounds, where it holds no lock and has no thread suspended. */
static NTSTATUS suspend_sampler(HANDLE thread, ULONG *count)
{
    struct own_work work = own_work_begin(threads_current());
    sampler_thread_hold();
    NTSTATUS status = nt.suspend_thread(thread, count);
    HANDLE sampler = NT_SUCCESS(status) ? open_sampler() : NULL;
    if (sampler) {
        /* A suspension is only a request until the registers have been read. */
        CONTEXT context;
        context.ContextFlags = CONTEXT_CONTROL;
        GetThreadContext(sampler, &context);
        nt.close(sampler);
    }
    if (NT_SUCCESS(status))
        __atomic_store_n(&sampler_suspender_id, nt_thread_id(), __ATOMIC_SEQ_CST);
    sampler_thread_release();
    own_work_end(work);
    return status;
}

/* Under the truce, so that the count does not include a suspension of the sampler's making. */
static NTSTATUS suspend_on_own_stack(HANDLE thread, uint32_t id, ULONG *count)
{
    uint64_t deadline_ns = nt_now_ns() + PRIVATE_STACK_TIMEOUT_NS;
    ULONG before = 0;
    suspend_gate_close(&profile.gate);
    NTSTATUS status = nt.suspend_thread(thread, &before);
    while (NT_SUCCESS(status) && !before && threads_note_suspension(id) &&
           nt_now_ns() < deadline_ns) {
        nt.resume_thread(thread, NULL);
        nt_pause_until(deadline_ns);
        status = nt.suspend_thread(thread, &before);
    }
    suspend_gate_open(&profile.gate);
    if (count && NT_SUCCESS(status))
        *count = before;
    return status;
}

static NTSTATUS NTAPI on_suspend_thread(HANDLE thread, ULONG *count)
{
    if (thread == NT_THIS_THREAD)
        return nt.suspend_thread(thread, count);
    uint32_t id = id_of_thread(thread);
    return id && id == profile.sampler_id ? suspend_sampler(thread, count)
                                          : suspend_on_own_stack(thread, id, count);
}

static NTSTATUS NTAPI on_resume_thread(HANDLE thread, ULONG *count)
{
    ULONG before = 0;
    bool is_sampler = __atomic_load_n(&sampler_suspender_id, __ATOMIC_SEQ_CST) &&
                      id_of_thread(thread) == profile.sampler_id;
    suspend_gate_close(&profile.gate);
    if (is_sampler)
        sampler_resumed_ns = nt_now_ns();
    NTSTATUS status = nt.resume_thread(thread, &before);
    if (is_sampler && NT_SUCCESS(status) && before <= 1)
        __atomic_store_n(&sampler_suspender_id, 0, __ATOMIC_SEQ_CST);
    suspend_gate_open(&profile.gate);
    if (count && NT_SUCCESS(status))
        *count = before;
    return status;
}

bool suspensions_intercept(struct module *module)
{
    const struct intercept intercepts[] = {
        {"NtSuspendThread", (any_function *)nt.suspend_thread, (any_function *)on_suspend_thread},
        {"NtResumeThread", (any_function *)nt.resume_thread, (any_function *)on_resume_thread}};
    return intercept_imports(module, intercepts, COUNT_OF(intercepts));
}

bool suspensions_held_sampler(uint64_t due_ns)
{
    bool is_held = nt_thread_id() != profile.sampler_id &&
                   __atomic_load_n(&sampler_suspender_id, __ATOMIC_SEQ_CST);
    return (is_held ? nt_now_ns() : sampler_resumed_ns) > due_ns;
}

void suspensions_release_sampler(void)
{
    HANDLE sampler =
        __atomic_exchange_n(&sampler_suspender_id, 0, __ATOMIC_SEQ_CST) ? open_sampler() : NULL;
    if (!sampler)
        return;
    sampler_resumed_ns = nt_now_ns();
    for (ULONG before = 0; NT_SUCCESS(nt.resume_thread(sampler, &before)) && before > 1;)
        continue;
    nt.close(sampler);
}

void suspensions_note_thread_end(void)
{
    if (__atomic_load_n(&sampler_suspender_id, __ATOMIC_SEQ_CST) == nt_thread_id())
        suspensions_release_sampler();
}
