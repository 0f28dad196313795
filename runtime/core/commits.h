/* runtime/core/commits.h: the part of the heap profile that follows committed pages. They are kept
   under the heap lock. */
#ifndef RUNTIME_CORE_COMMITS_H
#define RUNTIME_CORE_COMMITS_H

#include "runtime/core/threads.h"

/* Each goes with the function of heap.h that has the same ending. */
bool commits_open(struct profiler *profiler);
void commits_start(struct profiler *profiler);
void commits_reset(struct profiler *profiler);
void commits_close(struct profiler *profiler);

/* Reads the process's own figure. For the holder of the sampler lock. */
void commits_read_process(struct profiler *profiler, bool is_last);

/* Returns the calling thread's state if pages are being followed; else NULL. */
struct thread_state *commits_thread(struct profiler *profiler);

/* A call to NtAllocateVirtualMemory or NtFreeVirtualMemory. The wrapper sets the first four, and
   zeros the rest. */
struct memory_call {
    HANDLE process;
    void *const *base;
    const SIZE_T *bytes;
    ULONG type;
    struct profiler *profiler;
    const struct record_commit *owner;
    bool is_followed;
    uint64_t reservations;
};

/* Any thread may call these, whether or not a profile runs. They keep the last error. One of the
   last two follows the first if the call has succeeded. `owner` is as for commit_log_commit. */
void commits_before_call(struct profiler *profiler, struct memory_call *call);
void commits_after_allocation(struct memory_call *call, const struct record_commit *owner);
void commits_after_free(struct memory_call *call);

/* For a block that the program's own allocator reports. See commit_log_give_to_heap. */
void commits_give_to_heap(struct profiler *profiler, uintptr_t address, size_t bytes);

#endif
