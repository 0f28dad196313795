/* win/nt.h: the runtime's way to ntdll and to the thread's own TEB. */
#ifndef WIN_NT_H
#define WIN_NT_H

#include "win/capabilities.h"

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <winternl.h>

#include <stdbool.h>
#include <stdint.h>

/* What a DLL notification is told. */
struct nt_dll_notice {
    ULONG flags;
    const UNICODE_STRING *full_name;
    const UNICODE_STRING *base_name;
    void *base;
    ULONG image_bytes;
};
enum { NT_PAGE_BYTES = 4096 };
enum { NT_DLL_LOADED = 1, NT_DLL_UNLOADED = 2 };
typedef void NTAPI nt_dll_callback(ULONG reason, const struct nt_dll_notice *notice, void *context);
typedef void NTAPI nt_module_callback(const void *module, void *context, BOOLEAN *stop);

/* Looked up by name, because a program's link line has no -lntdll. A DLL notification may call
   these, though not kernel32. None of them touches the last error. */
struct nt_functions {
    NTSTATUS(NTAPI *allocate)(HANDLE, void **, ULONG_PTR, SIZE_T *, ULONG, ULONG);
    NTSTATUS(NTAPI *free)(HANDLE, void **, SIZE_T *, ULONG);
    NTSTATUS(NTAPI *protect)(HANDLE, void **, SIZE_T *, ULONG, ULONG *);
    NTSTATUS(NTAPI *query_memory)(HANDLE, const void *, ULONG, void *, SIZE_T, SIZE_T *);
    NTSTATUS(NTAPI *flush_code)(HANDLE, const void *, SIZE_T);
    NTSTATUS(NTAPI *write_file)
    (HANDLE, HANDLE, void *, void *, IO_STATUS_BLOCK *, const void *, ULONG, LARGE_INTEGER *,
     ULONG *);
    NTSTATUS(NTAPI *create_section)
    (HANDLE *, ACCESS_MASK, void *, LARGE_INTEGER *, ULONG, ULONG, HANDLE);
    NTSTATUS(NTAPI *map_view)
    (HANDLE, HANDLE, void **, ULONG_PTR, SIZE_T, LARGE_INTEGER *, SIZE_T *, ULONG, ULONG, ULONG);
    NTSTATUS(NTAPI *close)(HANDLE);
    NTSTATUS(NTAPI *set_object)(HANDLE, ULONG, void *, ULONG);
    NTSTATUS(NTAPI *query_object)(HANDLE, ULONG, void *, ULONG, ULONG *);
    NTSTATUS(NTAPI *query_mutex)(HANDLE, ULONG, void *, ULONG, ULONG *);
    NTSTATUS(NTAPI *delay)(BOOLEAN, const LARGE_INTEGER *);
    NTSTATUS(NTAPI *query_thread)(HANDLE, ULONG, void *, ULONG, ULONG *);
    NTSTATUS(NTAPI *query_process)(HANDLE, ULONG, void *, ULONG, ULONG *);
    NTSTATUS(NTAPI *query_system)(ULONG, void *, ULONG, ULONG *);
    NTSTATUS(NTAPI *suspend_thread)(HANDLE, ULONG *);
    NTSTATUS(NTAPI *resume_thread)(HANDLE, ULONG *);
    NTSTATUS(NTAPI *terminate_process)(HANDLE, NTSTATUS);
    NTSTATUS(NTAPI *terminate_thread)(HANDLE, NTSTATUS);
    void(NTAPI *exit_process)(NTSTATUS);
    ULONG(NTAPI *status_to_error)(NTSTATUS);
    BOOL(NTAPI *performance_counter)(LARGE_INTEGER *);
    SLIST_ENTRY *(NTAPI *pop)(SLIST_HEADER *);
    SLIST_ENTRY *(NTAPI *push)(SLIST_HEADER *, SLIST_ENTRY *);
    NTSTATUS(NTAPI *lock_loader)(ULONG, ULONG *, ULONG_PTR *);
    NTSTATUS(NTAPI *unlock_loader)(ULONG, ULONG_PTR);
    NTSTATUS(NTAPI *each_module)(ULONG, nt_module_callback *, void *);
    NTSTATUS(NTAPI *watch_dlls)(ULONG, nt_dll_callback *, void *, void **);
    void *(NTAPI *add_vectored_handler)(ULONG, PVECTORED_EXCEPTION_HANDLER);
    ULONG(NTAPI *remove_vectored_handler)(void *);
};

/* Each is NULL where ntdll lacks it. */
struct nt_optional_functions {
    NTSTATUS(NTAPI *next_thread)(HANDLE, HANDLE, ACCESS_MASK, ULONG, ULONG, HANDLE *);
    NTSTATUS(NTAPI *wake_thread)(HANDLE);
    NTSTATUS(NTAPI *await_wake)(const void *, const LARGE_INTEGER *);
    NTSTATUS(NTAPI *suspend_process)(HANDLE);
};

extern struct nt_functions nt;
extern struct nt_optional_functions nt_optional;

/* SYSTEM_THREAD_INFORMATION, which older headers lack, for pointers of a given type. */
#define NT_THREAD_STATUS_FIELDS(pointer)  \
    LARGE_INTEGER times[3];               \
    ULONG wait_time;                      \
    pointer start, process_id, thread_id; \
    LONG priorities[2];                   \
    ULONG context_switches, state, wait_reason
struct nt_thread_status {
    NT_THREAD_STATUS_FIELDS(uintptr_t);
};
enum { NT_THREAD_RUNNING = 2, NT_THREAD_TERMINATED = 4, NT_THREAD_WAITING = 5 };

#define NT_ERROR_UNSIGNED_IMAGE 577 /* ERROR_INVALID_IMAGE_HASH, which some headers lack */
#define NT_WRONG_LENGTH 0xc0000004U /* STATUS_INFO_LENGTH_MISMATCH */
#define NT_THIS_PROCESS ((HANDLE)(intptr_t)-1)
#define NT_THIS_THREAD ((HANDLE)(intptr_t)-2)

/* Fills `nt` and `capabilities`; nothing else works before. False if ntdll lacks a function. */
bool nt_open(void);

/* GetProcAddress, with a result that converts to any function type. */
typedef void any_function(void);
any_function *nt_find(const WCHAR *loaded_dll, const char *name);

/* For a DLL of the system's that few runs need, so that the others do not wait for it to load.
   Once nt_load has returned true, NT_CALL(dll, Function)(...) calls into it. */
static inline bool nt_load(const WCHAR *system_dll)
{
    return LoadLibraryExW(system_dll, NULL, LOAD_LIBRARY_SEARCH_SYSTEM32) != NULL;
}
#define NT_CALL(loaded_dll, function) ((__typeof__(&(function)))nt_find(loaded_dll, #function))

/* Returns wine_get_version, or NULL on Windows. Decisions go by `capabilities` instead. */
static inline any_function *nt_find_wine(void)
{
    return nt_find(L"ntdll.dll", "wine_get_version");
}

/* The function that an API set leads to. kernel32's of that name is mostly a jump to it. */
any_function *nt_find_behind_kernel32(const char *name);

/* A steady clock with an arbitrary zero. */
uint64_t nt_now_ns(void);

/* The time of day, as finely as the system gives it. */
uint64_t nt_now_filetime(void);

/* The flags of one of a process's mitigation policies, or 0 if they cannot be read. */
enum nt_policy { NT_POLICY_FLOW_GUARD = 7, NT_POLICY_SIGNATURES = 8 };
uint32_t nt_mitigation_policy(HANDLE process, enum nt_policy policy);

/* Whether this is Windows on Arm, which emulates our code. */
bool nt_machine_is_arm(void);

void nt_sleep_ns(uint64_t duration_ns);

/* On Windows a plain sleep lasts until the next 15.6 ms tick, and raising the timer resolution
   would change the program's own sleeps. The timer is NULL where none is needed, or none can be
   had. */
HANDLE nt_fine_timer_make(void);
void nt_fine_sleep_ns(HANDLE timer, uint64_t duration_ns);

/* Waits a little, on the way to a deadline that nt_now_ns counts. Returns false once past it. */
bool nt_pause_until(uint64_t deadline_ns);

static inline uint64_t nt_filetime(FILETIME time)
{
    return (uint64_t)time.dwHighDateTime << 32 | time.dwLowDateTime;
}

/* These read the TEB, since a call to kernel32 may go through a counting thunk and so come back
   into the runtime. */
static inline TEB *nt_teb(void)
{
    TEB *teb = NULL;
#ifdef __x86_64__
    __asm__ volatile("movq %%gs:0x30, %0" : "=r"(teb));
#else
    __asm__ volatile("movl %%fs:0x18, %0" : "=r"(teb));
#endif
    return teb;
}

static inline uint32_t nt_process_id(void)
{
    return (uint32_t)((const uintptr_t *)(void *)nt_teb())[8];
}

static inline uint32_t nt_thread_id(void)
{
    return (uint32_t)((const uintptr_t *)(void *)nt_teb())[9];
}

static inline volatile uint32_t *nt_last_error(void)
{
    return (volatile uint32_t *)((uintptr_t *)(void *)nt_teb() + 13);
}

/* Whether the calling thread does. */
bool nt_holds_loader_lock(void);

#endif
