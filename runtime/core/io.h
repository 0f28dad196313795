/* runtime/core/io.h: records the program's calls on files, pipes, consoles and sockets.

   Any thread may call all but the first five, whether or not a profile runs. They take no lock, and
   keep the last error. `caller` is the wrapper's return address. */
#ifndef RUNTIME_CORE_IO_H
#define RUNTIME_CORE_IO_H

#include "runtime/core/backtrace.h"
#include "runtime/core/io_pending.h"
#include "runtime/core/threads.h"
#include "runtime/core/under_way.h"

/* For the start of a profile, which is counted from io_start on. False if there is no room. */
bool io_open(struct profiler *profiler);
void io_start(struct profiler *profiler);
void io_reset(struct profiler *profiler);
void io_carry_overlapped(struct profiler *profiler); /* the last step of a reset */
void io_close(struct profiler *profiler);            /* no thread may be in the runtime */

/* The calling thread's state, if I/O is being profiled and the call is the program's. The second
   is also NULL while the thread is paused. */
struct thread_state *io_thread(struct profiler *profiler);
struct thread_state *io_counted_thread(struct profiler *profiler);

/* Finds or adds a tally, or else counts the call as lost. For a thread's own work. */
struct record_io_tally *io_tally(struct thread_state *state, struct backtrace stack, uint32_t file,
                                 enum record_io_operation operation);

/* A call on a handle. The wrapper fills in the first part, and leaves the rest zero. */
struct io_call {
    enum record_io_operation operation;
    HANDLE handle;
    enum record_file_kind kind; /* or 0, for whatever the handle stands for */
    IO_STATUS_BLOCK *block;     /* NULL unless it may go on after it has returned */
    HANDLE event;
    uint32_t most_bytes;

    struct record_io_tally *tally; /* NULL if it is not being recorded */
    struct under_way under_way;
    uint64_t start_ns;
    uint32_t profile;
    bool is_overlapped;
    struct pending_ticket ticket;
    NTSTATUS earlier_status; /* in `block` */
};

/* It is counted from the first, so that a call that never returns is in the recording too. */
void io_begin(struct profiler *profiler, struct io_call *call, const void *caller);
void io_end(struct profiler *profiler, struct io_call *call, NTSTATUS status, uint64_t bytes);

/* For where the program may learn that overlapped calls have ended: the one with that status block,
   or those of that file or event. It has waited for that since `since_ns`, unless that is 0. */
void io_check_block(struct profiler *profiler, const void *block);
void io_check_handle(struct profiler *profiler, HANDLE handle, uint64_t since_ns);

/* The time from one moment of nt_now_ns to another, less what came before the last reset. */
static inline uint64_t io_time_between(const struct profiler *profiler, uint64_t from_ns,
                                       uint64_t to_ns)
{
    return excess_u64(to_ns, max_u64(from_ns, under_way_reset_ns(profiler)));
}

static inline bool io_has_pending(const struct profiler *profiler)
{
    return __atomic_load_n(&profiler->io.pending_count, __ATOMIC_RELAXED) != 0;
}

#endif
