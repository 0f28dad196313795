/* sampler/windows/system_windows.c: answers the sampler's questions about its own process. */
#include "sampler/windows/system_windows.h"

#include "sampler/windows/pthread_name.h"
#include "sampler/windows/raised_names.h"
#include "win/handles.h"

struct cpu_reading system_process_clock(struct system *system)
{
    (void)system;
    FILETIME times[4];
    ULONG64 cycles = 0;
    if (!GetProcessTimes(NT_THIS_PROCESS, &times[0], &times[1], &times[2], &times[3]))
        return (struct cpu_reading){0};
    if (!capabilities.has_cycle_counters || !QueryProcessCycleTime(NT_THIS_PROCESS, &cycles))
        cycles = 0;
    return (struct cpu_reading){nt_filetime(times[3]) * 100, nt_filetime(times[2]) * 100, cycles};
}

uint32_t system_page_faults(struct system *system)
{
    (void)system;
    VM_COUNTERS counters = {0};
    nt.query_process(NT_THIS_PROCESS, ProcessVmCounters, &counters, sizeof counters, NULL);
    return counters.PageFaultCount;
}

struct cpu_reading system_sampler_clock(struct system *system)
{
    struct cpu_reading own = clock_sum(system->killed_samplers, workers_clock(system->workers));
    own = clock_sum(own, system->start_cost);
    return system->sampler_thread ? clock_sum(own, windows_thread_clock(system->sampler_thread))
                                  : own;
}

void system_read_name(struct system *system, const struct thread_info *thread, char *name)
{
    (void)system;
    pthread_name_read((const struct windows_thread *)thread, name);
    raised_names_read(thread->system_id, name);
    windows_thread_read_name((const struct windows_thread *)thread, name);
}

void system_release(struct system *system, struct thread_info *thread)
{
    if (workers_keep_thread(system->workers, (const struct windows_thread *)thread))
        return;
    bool has_ended = WaitForSingleObject(thread->handle, 0) == WAIT_OBJECT_0;
    if (has_ended)
        raised_names_forget(thread->system_id);
    handle_close(thread->handle);
    system->release(system->owner, (struct windows_thread *)thread, has_ended || thread->found);
}
