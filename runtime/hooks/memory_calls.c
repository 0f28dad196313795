/* runtime/hooks/memory_calls.c: wrappers of ntdll's functions for virtual memory.

   Every form of VirtualAlloc and VirtualFree comes to these through kernel32's own imports, however
   the program found it. Windows' heaps are inside ntdll, so their pages never do. */
#include "runtime/hooks/memory_calls.h"

#include "runtime/core/backtrace.h"
#include "runtime/core/commits.h"
#include "runtime/hooks/allocator_dlls.h"
#include "runtime/hooks/redirects.h"

static struct profiler *owner;

/* NULL unless the thread's commits count just now. */
static struct thread_state *counting_thread(void)
{
    struct thread_state *state = commits_thread(owner);
    return state && !state->calls.muted && !sampler_is_paused(&owner->sampler, &state->thread.info)
               ? state
               : NULL;
}

/* The wrappers of the usual functions take the stack ahead of the commit. So it has their caller
   even where no stack is walked, or none can be through the system's code. The outermost wins. */
static __attribute__((noinline)) void begin_commit(const void *caller)
{
    struct thread_state *state = counting_thread();
    if (!state || state->commit_frame)
        return;
    struct backtrace stack = backtrace_take(state, caller);
    state->commit_frame = stack.frame;
    state->commit_flags = stack.flags;
}

static void *end_commit(void *pages)
{
    struct thread_state *state = threads_current();
    if (state)
        state->commit_frame = 0;
    return pages;
}

static void *(WINAPI *real_virtual_alloc)(void *address, SIZE_T bytes, DWORD type,
                                          DWORD protection);
static void *WINAPI on_virtual_alloc(void *address, SIZE_T bytes, DWORD type, DWORD protection)
{
    if (!(type & MEM_COMMIT))
        return real_virtual_alloc(address, bytes, type, protection);
    begin_commit(CALLER);
    return end_commit(real_virtual_alloc(address, bytes, type, protection));
}

static void *(*real_mmap)(void *address, size_t bytes, int32_t protection, int32_t flags,
                          int32_t file, intptr_t offset);
static void *on_mmap(void *address, size_t bytes, int32_t protection, int32_t flags, int32_t file,
                     intptr_t offset)
{
    begin_commit(CALLER);
    return end_commit(real_mmap(address, bytes, protection, flags, file, offset));
}

/* Finds who made the call. Returns false if that is a heap whose blocks are counted. */
static __attribute__((noinline)) bool find_committer(struct record_commit *commit,
                                                     const void *caller)
{
    struct thread_state *state = counting_thread();
    if (!state || state->is_in_allocator)
        return false;
    struct backtrace stack = state->commit_frame
                                 ? (struct backtrace){state->commit_frame, state->commit_flags}
                                 : backtrace_take(state, caller);
    state->commit_frame = 0;
    const struct module *module = NULL;
    for (;;) {
        const struct record_frame *frame =
            frame_tree_at(&owner->sampler.accounting.frames, stack.frame);
        module = frame ? module_map_find(&owner->modules, frame->address) : NULL;
        if (!frame || !frame->caller || !redirects_is_one_of(module, REDIRECT_KERNEL "\0"))
            break;
        stack.frame = frame->caller;
    }
    if (redirects_is_one_of(module, REDIRECT_CYGWIN "\0") || allocator_dlls_is_seen(module))
        return false;
    *commit = (struct record_commit){.thread = backtrace_thread(state),
                                     .frame = stack.frame,
                                     .phase = state->thread.info.phase,
                                     .flags = stack.flags};
    return true;
}

static NTSTATUS end_allocation(struct memory_call *call, NTSTATUS status, const void *caller)
{
    struct record_commit commit;
    if (!NT_SUCCESS(status))
        return status;
    bool counts = call->is_followed && call->type & MEM_COMMIT && find_committer(&commit, caller);
    commits_after_allocation(call, counts ? &commit : NULL);
    return status;
}

static NTSTATUS(NTAPI *real_allocate)(HANDLE process, void **base, ULONG_PTR zero_bits,
                                      SIZE_T *bytes, ULONG type, ULONG protection);
static NTSTATUS NTAPI on_allocate(HANDLE process, void **base, ULONG_PTR zero_bits, SIZE_T *bytes,
                                  ULONG type, ULONG protection)
{
    struct memory_call call = {process, base, bytes, .type = type};
    commits_before_call(owner, &call);
    return end_allocation(&call, real_allocate(process, base, zero_bits, bytes, type, protection),
                          CALLER);
}

static NTSTATUS(NTAPI *real_allocate_with)(HANDLE process, void **base, SIZE_T *bytes, ULONG type,
                                           ULONG protection, void *parameters, ULONG count);
static NTSTATUS NTAPI on_allocate_with(HANDLE process, void **base, SIZE_T *bytes, ULONG type,
                                       ULONG protection, void *parameters, ULONG count)
{
    struct memory_call call = {process, base, bytes, .type = type};
    commits_before_call(owner, &call);
    return end_allocation(
        &call, real_allocate_with(process, base, bytes, type, protection, parameters, count),
        CALLER);
}

static NTSTATUS(NTAPI *real_free)(HANDLE process, void **base, SIZE_T *bytes, ULONG type);
static NTSTATUS NTAPI on_free(HANDLE process, void **base, SIZE_T *bytes, ULONG type)
{
    struct memory_call call = {process, base, bytes, .type = type};
    commits_before_call(owner, &call);
    NTSTATUS status = real_free(process, base, bytes, type);
    if (NT_SUCCESS(status))
        commits_after_free(&call);
    return status;
}

void memory_calls_redirect(struct profiler *profiler)
{
    static const struct redirect of_ntdll[] = {
        REDIRECT("NtAllocateVirtualMemory", "ntdll.dll", on_allocate, real_allocate),
        REDIRECT("NtAllocateVirtualMemoryEx", "ntdll.dll", on_allocate_with, real_allocate_with),
        REDIRECT("NtFreeVirtualMemory", "ntdll.dll", on_free, real_free)};
    static const struct redirect usual[] = {
        REDIRECT("VirtualAlloc", REDIRECT_KERNEL, on_virtual_alloc, real_virtual_alloc),
        REDIRECT("mmap", REDIRECT_CYGWIN, on_mmap, real_mmap)};
    owner = profiler;
    redirects_add(REDIRECT_SET(of_ntdll, redirects_anywhere));
    redirects_add(REDIRECT_SET(usual, redirects_in_libraries_too));
}
