/* runtime/core/io_opens.h: records the calls that go by a name: opens, and queries of attributes.
   Any thread, as for io.h. */
#ifndef RUNTIME_CORE_IO_OPENS_H
#define RUNTIME_CORE_IO_OPENS_H

#include "runtime/core/io.h"

/* A call that has returned. Its pointers are the program's. */
struct io_open {
    enum record_io_operation operation;
    uint64_t start_ns; /* by nt_now_ns */
    NTSTATUS status;
    const OBJECT_ATTRIBUTES *name;
    HANDLE handle; /* that it gave, or NULL */
    ACCESS_MASK access;
    bool is_overlapped;
    bool is_search; /* for one name in a folder that is open, as by FindFirstFile */
};

void io_record_open(struct profiler *profiler, const struct io_open *open, const void *caller);

#endif
