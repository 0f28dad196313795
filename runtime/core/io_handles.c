/* runtime/core/io_handles.c: a table of pages, indexed by a handle's value. */
#include "runtime/core/io_handles.h"

#include "base/memory.h"

#include <string.h>

#define PAGE_BYTES (HANDLES_TO_PAGE * sizeof(struct io_handle))

bool io_handles_open(struct io_state *io)
{
    for (size_t i = 0; io->handles && i < HANDLE_PAGES; i++)
        if (io->handles[i])
            memset(io->handles[i], 0, PAGE_BYTES);
    if (!io->handles)
        io->handles = (struct io_handle **)memory_alloc(HANDLE_PAGES * sizeof(void *));
    return io->handles != NULL;
}

struct io_handle *io_handles_add(struct io_state *io, HANDLE handle)
{
    uintptr_t number = ((uintptr_t)handle >> 2) / HANDLES_TO_PAGE;
    if (number < HANDLE_PAGES && !io_handles_find(io, handle)) {
        struct io_handle *page = memory_alloc(PAGE_BYTES);
        if (!__sync_bool_compare_and_swap(&io->handles[number], NULL, page))
            memory_free(page, PAGE_BYTES);
    }
    return io_handles_find(io, handle);
}

void io_handles_set(struct io_state *io, HANDLE handle, struct io_file *file, bool is_overlapped)
{
    struct io_handle *entry = file ? io_handles_add(io, handle) : io_handles_find(io, handle);
    if (!entry)
        return;
    entry->is_overlapped = is_overlapped;
    entry->is_for_search = entry->is_for_probe = false;
    __atomic_store_n(&entry->file, file, __ATOMIC_RELEASE);
}
