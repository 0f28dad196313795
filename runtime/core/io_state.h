/* runtime/core/io_state.h: what the profiler, and each thread, keeps for the I/O profile. */
#ifndef RUNTIME_CORE_IO_STATE_H
#define RUNTIME_CORE_IO_STATE_H

#include "record/format_io.h"
#include "win/nt.h"

struct io_state {
    uint32_t profile; /* counts the profiles of this process */
    bool is_on;       /* from the end of the profile's start, which has files of its own */
    struct record_io *record;
    uint32_t tally_count;
    struct io_file **files; /* see io_files.c */
    uint32_t file_count;
    struct io_handle **handles;    /* see io_handles.h */
    struct pending_table *pending; /* see io_pending.c */
    uint32_t pending_count;
};

/* An open or a query that may turn out to be only the first step of the next. */
struct io_lookup {
    struct record_io_tally *tally;
    const struct io_file *file;
    HANDLE handle;
    uint64_t ns;
    bool has_failed;
};

/* A thread's own. All zeros at first. */
struct io_recent {
    struct record_io_tally *tally;
    struct io_lookup lookup;
};

#endif
