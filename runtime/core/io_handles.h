/* runtime/core/io_handles.h: what is known of each of the program's handles.

   The table takes no lock and is never freed, so any thread may use it at any time. */
#ifndef RUNTIME_CORE_IO_HANDLES_H
#define RUNTIME_CORE_IO_HANDLES_H

#include "runtime/core/io_state.h"

enum { HANDLES_TO_PAGE = 1024, HANDLE_PAGES = 16384 }; /* all that Windows allows */

struct io_handle {
    struct io_file *file; /* NULL until it is known */
    bool is_overlapped;
    bool is_for_search; /* a folder's, opened only to look for one name in it */
    bool is_for_probe; /* Cygwin's stat looks for "#!" with it, which is no read of the program's */
    /* The overlapped calls that are under way on this file, or that will set this event. */
    uint32_t pending_count;
    const IO_STATUS_BLOCK *latest_pending;
};

/* Makes the table, or empties that of the profile before. Returns false if memory ran out. */
bool io_handles_open(struct io_state *io);

/* NULL stands for an entry of zeros. */
static inline struct io_handle *io_handles_find(const struct io_state *io, HANDLE handle)
{
    uintptr_t index = (uintptr_t)handle >> 2;
    struct io_handle *page =
        io->handles && index / HANDLES_TO_PAGE < HANDLE_PAGES
            ? __atomic_load_n(&io->handles[index / HANDLES_TO_PAGE], __ATOMIC_ACQUIRE)
            : NULL;
    return page ? &page[index % HANDLES_TO_PAGE] : NULL;
}

/* NULL for an impossible handle, or if memory ran out. */
struct io_handle *io_handles_add(struct io_state *io, HANDLE handle);

/* With no file, the system is asked for it when the handle is next used. */
void io_handles_set(struct io_state *io, HANDLE handle, struct io_file *file, bool is_overlapped);

#endif
