/* runtime/core/process_memory.c: reads the commit charge, and takes the profiler's part out.

   Wine gives for both PagefileUsage and its peak the private pages that have been touched by now.
   Its peak is thus only the highest of our readings. The profiler's memory may not have been
   touched yet, so taking it out errs on the low side. */
#include "runtime/core/process_memory.h"

#include "win/nt.h"
#include "win/own_memory.h"

#include <psapi.h>

enum { SPACING_NS = 4000000 };

/* Wine writes to this much of a stack as its thread starts. Windows commits only a few pages. */
enum { WINE_STACK_BYTES = 1 << 20 };

static bool ask(PROCESS_MEMORY_COUNTERS *counters)
{
    return K32GetProcessMemoryInfo(NT_THIS_PROCESS, counters, sizeof *counters) &&
           counters->PagefileUsage;
}

void process_memory_begin(struct process_memory *memory, struct record_memory *record,
                          uint32_t own_threads)
{
    PROCESS_MEMORY_COUNTERS counters;
    *memory = (struct process_memory){0};
    record->flags = 0;
    record->process_peak_bytes = 0;
    own_memory_take_highest();
    int64_t own_bytes = own_memory_take_highest();
    if (!ask(&counters))
        return;
    record->flags =
        RECORD_MEMORY_WAS_READ | (capabilities.has_commit_charge ? 0 : RECORD_MEMORY_TOUCHED);
    *memory = (struct process_memory){record,      (int64_t)counters.PagefileUsage - own_bytes,
                                      own_threads, counters.PeakPagefileUsage,
                                      own_bytes,   nt_now_ns()};
}

/* The system's peak counts only when it has risen: it may be from before the profile, or the
   profiler's memory may have been another then. */
void process_memory_read(struct process_memory *memory, uint32_t own_threads, bool is_last)
{
    PROCESS_MEMORY_COUNTERS counters;
    if (!memory->record || (!is_last && nt_now_ns() - memory->read_ns < SPACING_NS) ||
        !ask(&counters))
        return;
    int64_t own_bytes = own_memory_take_highest();
    if (memory->record->flags & RECORD_MEMORY_TOUCHED)
        own_bytes += ((int64_t)own_threads - memory->own_threads) * WINE_STACK_BYTES;
    uint64_t highest_bytes = counters.PeakPagefileUsage > memory->system_peak_bytes
                                 ? counters.PeakPagefileUsage
                                 : counters.PagefileUsage;
    int64_t programs_bytes = (int64_t)highest_bytes - memory->start_bytes -
                             (own_bytes > memory->own_bytes ? own_bytes : memory->own_bytes);
    if (programs_bytes > (int64_t)memory->record->process_peak_bytes)
        memory->record->process_peak_bytes = (uint64_t)programs_bytes;
    memory->system_peak_bytes = counters.PeakPagefileUsage;
    memory->own_bytes = own_bytes;
    memory->read_ns = nt_now_ns();
}
