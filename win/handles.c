/* win/handles.c: handles that are protected from closing, and the set of their values. */
#include "win/handles.h"

#define INVALID_HANDLE_STATUS ((NTSTATUS)0xc0000008)

enum {
    HANDLE_FLAG_INFORMATION = 4,
    LISTED_HANDLES = 1 << 16 /* higher values have the system's protection alone */
};

static uint32_t kept[LISTED_HANDLES / 32];
static handle_watcher *close_watcher;

/* Windows ignores a handle's two lowest bits. */
static uintptr_t index_of(HANDLE handle)
{
    return (uintptr_t)handle >> 2;
}

static bool is_kept(HANDLE handle)
{
    uintptr_t index = index_of(handle);
    return index < LISTED_HANDLES &&
           __atomic_load_n(&kept[index / 32], __ATOMIC_SEQ_CST) >> index % 32 & 1;
}

static void list(HANDLE handle, bool keep)
{
    uintptr_t index = index_of(handle);
    if (index < LISTED_HANDLES && keep)
        __atomic_fetch_or(&kept[index / 32], 1U << index % 32, __ATOMIC_SEQ_CST);
    else if (index < LISTED_HANDLES)
        __atomic_fetch_and(&kept[index / 32], ~(1U << index % 32), __ATOMIC_SEQ_CST);
}

static bool protect(HANDLE handle, bool from_close)
{
    BOOLEAN inherit_and_protect[] = {FALSE, from_close};
    return NT_SUCCESS(nt.set_object(handle, HANDLE_FLAG_INFORMATION, inherit_and_protect,
                                    sizeof inherit_and_protect));
}

HANDLE handle_keep(HANDLE handle)
{
    if (!handle)
        return NULL;
    list(handle, true);
    if (protect(handle, true))
        return handle;
    list(handle, false); /* the program has closed it already */
    return NULL;
}

void handle_disown(HANDLE handle)
{
    protect(handle, false);
    list(handle, false);
}

void handle_close(HANDLE handle)
{
    if (!handle)
        return;
    handle_disown(handle);
    nt.close(handle);
}

void handles_watch_closing(handle_watcher *watcher)
{
    __atomic_store_n(&close_watcher, watcher, __ATOMIC_RELEASE);
}

static NTSTATUS(NTAPI *close_through)(HANDLE handle);

void handles_close_through(NTSTATUS(NTAPI *close)(HANDLE handle))
{
    __atomic_store_n(&close_through, close, __ATOMIC_RELEASE);
}

NTSTATUS NTAPI handles_on_close(HANDLE handle)
{
    if (is_kept(handle))
        return INVALID_HANDLE_STATUS;
    handle_watcher *watcher = __atomic_load_n(&close_watcher, __ATOMIC_ACQUIRE);
    if (watcher)
        watcher(handle);
    NTSTATUS(NTAPI * close)(HANDLE) = __atomic_load_n(&close_through, __ATOMIC_ACQUIRE);
    return (close ? close : nt.close)(handle);
}

NTSTATUS NTAPI handles_on_set_information(HANDLE handle, ULONG kind, void *value, ULONG bytes)
{
    return is_kept(handle) ? INVALID_HANDLE_STATUS : nt.set_object(handle, kind, value, bytes);
}
