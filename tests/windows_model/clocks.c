/* tests/windows_model/clocks.c: Windows' CPU clocks, from Linux's exact ones. */
#include "tests/windows_model/clocks.h"

#include "tests/windows_model/linux.h"

#include <stdatomic.h>

enum { TICK_NS = 15625000, UNITS_PER_TICK = TICK_NS / 100, QUERY_PROCESS_TIMES = 4 };

static struct cpu_clock process_clock;
static int64_t process_created;
static NTSTATUS(NTAPI *real_NtQueryInformationProcess)(HANDLE, ULONG, void *, ULONG, ULONG *);

/* Microsoft promises no rate, so this one is not the processor's. */
static uint64_t cycles_of(uint64_t cpu_ns)
{
    return cpu_ns * 27 / 10;
}

static uint64_t read_ns(struct cpu_clock *clock, int32_t tid)
{
    uint64_t now_ns = linux_cpu_ns(tid, LINUX_EXACT);
    uint64_t last_ns = clock->last_ns;
    while (now_ns > last_ns && !atomic_compare_exchange_weak(&clock->last_ns, &last_ns, now_ns))
        continue;
    return now_ns > last_ns ? now_ns : last_ns;
}

/* Windows charges a whole tick to the thread that it finds running. So the first comes after any
   part of a tick, here by the time of creation, and a short thread reads one tick or none. */
static struct cpu_times read_times(struct cpu_clock *clock, int32_t tid, int64_t created)
{
    uint64_t phase_ns = ((uint64_t)created * 0x9e3779b97f4a7c15U >> 32) % TICK_NS;
    uint64_t due = (read_ns(clock, tid) + phase_ns) / TICK_NS;
    uint64_t ticks = clock->ticks;
    while ((ticks >> 32) + (uint32_t)ticks < due) {
        uint64_t user_ns = linux_cpu_ns(tid, LINUX_USER);
        uint64_t both_ns = linux_cpu_ns(tid, LINUX_USER_AND_KERNEL);
        uint64_t kernel = both_ns > user_ns ? due * (both_ns - user_ns) / both_ns : 0;
        /* Neither part may go back. */
        kernel = kernel < ticks >> 32 ? ticks >> 32 : kernel;
        kernel = kernel > due - (uint32_t)ticks ? due - (uint32_t)ticks : kernel;
        uint64_t next = kernel << 32 | (due - kernel);
        if (atomic_compare_exchange_strong(&clock->ticks, &ticks, next))
            ticks = next;
    }
    return (struct cpu_times){created, 0, (int64_t)(ticks >> 32) * UNITS_PER_TICK,
                              (int64_t)(uint32_t)ticks * UNITS_PER_TICK};
}

uint64_t clocks_thread_ns(struct thread_ref ref)
{
    return ref.thread ? read_ns(&ref.thread->clock, ref.thread->tid) : 0;
}

uint64_t clocks_thread_cycles(struct thread_ref ref)
{
    return cycles_of(clocks_thread_ns(ref));
}

struct cpu_times clocks_thread_times(struct thread_ref ref)
{
    return ref.thread ? read_times(&ref.thread->clock, ref.thread->tid, ref.created)
                      : (struct cpu_times){.created = ref.created};
}

static bool is_this_process(HANDLE process)
{
    return process == THIS_PROCESS || GetProcessId(process) == GetCurrentProcessId();
}

static NTSTATUS NTAPI on_NtQueryInformationProcess(HANDLE process, ULONG kind, void *answer,
                                                   ULONG bytes, ULONG *needed)
{
    if (kind != QUERY_PROCESS_TIMES || bytes != sizeof(struct cpu_times)) {
        NTSTATUS status = real_NtQueryInformationProcess(process, kind, answer, bytes, needed);
        if (kind == ProcessVmCounters && !status && is_this_process(process))
            ((VM_COUNTERS *)answer)->PageFaultCount = linux_page_faults();
        return status;
    }
    /* For another process Wine gives this one's CPU time. None is nearer to the truth. */
    if (!is_this_process(process)) {
        NTSTATUS status = real_NtQueryInformationProcess(process, kind, answer, bytes, needed);
        ((struct cpu_times *)answer)->kernel = ((struct cpu_times *)answer)->user = 0;
        return status;
    }
    *(struct cpu_times *)answer = read_times(&process_clock, LINUX_WHOLE_PROCESS, process_created);
    if (needed)
        *needed = bytes;
    return 0;
}

static BOOL WINAPI on_QueryThreadCycleTime(HANDLE handle, ULONG64 *cycles)
{
    if (is_refusing)
        return succeeded(LENGTH_MISMATCH);
    struct thread_ref ref = threads_find(handle);
    *cycles = clocks_thread_cycles(ref);
    return succeeded(ref.slot ? 0 : (NTSTATUS)STATUS_INVALID_HANDLE);
}

/* Another process's count is only as fine as Wine's clock. */
static BOOL WINAPI on_QueryProcessCycleTime(HANDLE process, ULONG64 *cycles)
{
    struct cpu_times times = {0};
    if (is_refusing)
        return succeeded(LENGTH_MISMATCH);
    if (is_this_process(process)) {
        *cycles = cycles_of(read_ns(&process_clock, LINUX_WHOLE_PROCESS));
        return TRUE;
    }
    NTSTATUS status =
        real_NtQueryInformationProcess(process, QUERY_PROCESS_TIMES, &times, sizeof times, NULL);
    *cycles = cycles_of((uint64_t)(times.kernel + times.user) * 100);
    return succeeded(status);
}

void clocks_open(void)
{
    struct cpu_times times = {0};
    HOOK(NtQueryInformationProcess);
    REPLACE(QueryThreadCycleTime);
    REPLACE(QueryProcessCycleTime);
    real_NtQueryInformationProcess(THIS_PROCESS, QUERY_PROCESS_TIMES, &times, sizeof times, NULL);
    process_created = times.created;
}
