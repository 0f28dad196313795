/* runtime/core/io.c: the tallies of I/O, and the calls that go by a handle. */
#include "runtime/core/io.h"

#include "runtime/core/io_files.h"
#include "runtime/core/io_handles.h"
#include "runtime/core/thread_tallies.h"
#include "win/fault_guard.h"
#include "win/file_names.h"

enum { MAX_TALLIES = 2000000 }; /* after which files are no longer told apart */
enum { SHORTEST_QUEUE_NS = 10000000 };

bool io_open(struct profiler *profiler)
{
    struct io_state *io = &profiler->io;
    *io = (struct io_state){.profile = io->profile + 1, .handles = io->handles};
    if (!profiler->settings.io)
        return true;
    io->record = record_append_alone(&profiler->writer, RECORD_IO, &(struct record_io){0},
                                     sizeof(struct record_io));
    return io->record && file_names_open() && io_handles_open(io) && io_files_open(io) &&
           io_pending_open(io);
}

void io_start(struct profiler *profiler)
{
    __atomic_store_n(&profiler->io.is_on, profiler->settings.io, __ATOMIC_RELEASE);
}

void io_reset(struct profiler *profiler)
{
    record_writer_retire(&profiler->writer, RECORD_IO_TALLY);
    if (profiler->io.record)
        *profiler->io.record = (struct record_io){0};
}

void io_carry_overlapped(struct profiler *profiler)
{
    if (io_has_pending(profiler))
        io_pending_carry(&profiler->io, &profiler->writer, profiler->tally_generation);
}

void io_close(struct profiler *profiler)
{
    profiler->io.is_on = false;
    profiler->io.pending_count = 0;
    io_files_close(&profiler->io);
    io_pending_close(&profiler->io);
}

/* It goes on after the sampling, since a C runtime writes out its buffers as the process ends. */
static bool is_on(const struct profiler *profiler)
{
    return profiler_is_running(profiler) && __atomic_load_n(&profiler->io.is_on, __ATOMIC_ACQUIRE);
}

struct thread_state *io_thread(struct profiler *profiler)
{
    struct thread_state *state = threads_current();
    if (!LIKELY(state) && is_on(profiler))
        state = threads_adopt_aside(profiler);
    return state && !state->calls.muted && is_on(profiler) ? state : NULL;
}

struct thread_state *io_counted_thread(struct profiler *profiler)
{
    struct thread_state *state = io_thread(profiler);
    return state && !sampler_is_paused(&profiler->sampler, &state->thread.info) ? state : NULL;
}

struct record_io_tally *io_tally(struct thread_state *state, struct backtrace stack, uint32_t file,
                                 enum record_io_operation operation)
{
    struct io_state *io = &state->profiler->io;
    struct thread_tallies *tallies = thread_tallies_of(state);
    struct record_io_tally *tally = NULL;
    if (file >= RECORD_FIRST_FILE &&
        __atomic_load_n(&io->tally_count, __ATOMIC_RELAXED) >= MAX_TALLIES)
        file = RECORD_OTHER_FILES;
    if (tallies) {
        size_t count = tallies->of_kind[IO_TALLIES].index.count;
        tally = thread_tally(state, IO_TALLIES,
                             &(struct record_io_tally){tallies->thread, stack.frame,
                                                       state->thread.info.phase, stack.flags, file,
                                                       .operation = operation});
        if (tallies->of_kind[IO_TALLIES].index.count != count)
            __atomic_add_fetch(&io->tally_count, 1, __ATOMIC_RELAXED);
    }
    if (!tally)
        record_count(&io->record->lost_calls, 1);
    return tally;
}

struct job {
    struct thread_state *state;
    struct io_call *call;
    struct backtrace stack;
    const struct io_file *file;
    NTSTATUS status;
    uint64_t bytes;
    uint64_t queued_ns;
};

/* For a handle from before the profile, or one that was inherited or made unseen. */
static void ask_for_file(void *context)
{
    struct job *job = context;
    struct profiler *profiler = job->state->profiler;
    struct io_call *call = job->call;
    uint64_t asked_ns = nt_now_ns();
    struct io_file *file = io_file_of_handle(profiler, call->handle);
    job->file = file;
    call->is_overlapped = file_is_overlapped(call->handle);
    /* Windows serves one request at a time on a synchronous handle. So the questions may have
       queued behind another thread's read, in place of the call itself. */
    uint64_t taken_ns = nt_now_ns() - asked_ns;
    job->queued_ns = !call->is_overlapped && taken_ns >= SHORTEST_QUEUE_NS ? taken_ns : 0;
    /* An invalid handle must not be kept, as it will never be closed. */
    if (file->id != RECORD_UNNAMED_FILE || !call->is_overlapped)
        io_handles_set(&profiler->io, call->handle, file, call->is_overlapped);
}

static void prepare(void *context)
{
    const struct job *job = context;
    struct io_call *call = job->call;
    call->tally = io_tally(job->state, job->stack, job->file->id, call->operation);
    if (!call->tally)
        return;
    job->state->tallies->io.tally = call->tally;
    if (!call->is_overlapped)
        return;
    fault_guard_copy(&call->earlier_status, &call->block->Status, sizeof call->earlier_status);
    call->ticket =
        io_pending_add(&job->state->profiler->io,
                       (struct pending_call){call->tally, call->block, call->handle, call->event,
                                             call->most_bytes, job->state->tally_generation});
}

/* A loop of small reads finds its tally here, with no hash and no change of stacks. */
static struct record_io_tally *latest_tally(const struct job *job)
{
    const struct thread_state *state = job->state;
    struct record_io_tally *tally =
        thread_tallies_are_current(state->profiler, state) ? state->tallies->io.tally : NULL;
    return tally && tally->frame == job->stack.frame && tally->flags == job->stack.flags &&
                   tally->file == job->file->id && tally->operation == job->call->operation &&
                   tally->phase == state->thread.info.phase
               ? tally
               : NULL;
}

/* The profile may have ended while the thread was outside the runtime. */
static bool is_current(const struct profiler *profiler, const struct io_call *call)
{
    return is_on(profiler) && call->profile == profiler->io.profile;
}

void io_begin(struct profiler *profiler, struct io_call *call, const void *caller)
{
    struct job job = {io_counted_thread(profiler), .call = call};
    if (!job.state)
        return;
    const struct io_handle *known = io_handles_find(&profiler->io, call->handle);
    job.file = call->kind ? io_file_of_kind(call->kind)
               : known    ? __atomic_load_n(&known->file, __ATOMIC_ACQUIRE)
                          : NULL;
    call->profile = profiler->io.profile;
    call->is_overlapped = call->kind || (known && known->is_overlapped);
    if (job.file && !call->kind && known->is_for_probe)
        call->operation = RECORD_IO_OTHER;
    if (!job.file)
        own_work_run(job.state, ask_for_file, &job);
    call->is_overlapped &= call->block != NULL;
    job.stack = backtrace_take(job.state, caller);
    job.stack.flags |= call->is_overlapped ? RECORD_IO_OVERLAPPED : 0U;
    call->tally = call->is_overlapped ? NULL : latest_tally(&job);
    if (!call->tally)
        own_work_run(job.state, prepare, &job);
    if (!call->tally)
        return;
    call->tally->count++;
    call->start_ns = quick_clock_ns(&job.state->clock) - job.queued_ns;
    if (!is_current(profiler, call))
        return;
    call->tally->since_ns = call->start_ns - profiler->sampler.started_ns;
    call->under_way = under_way_begin(job.state, UNDER_WAY_IO, call->tally);
}

static void return_overlapped(void *context)
{
    const struct job *job = context;
    const struct io_call *call = job->call;
    NTSTATUS status = 0;
    if (call->ticket.entry) {
        io_pending_return(&job->state->profiler->io, call->ticket, job->status, job->bytes);
    } else if (job->status != (NTSTATUS)STATUS_PENDING) {
        io_tally_add_outcome(call->tally, job->status, job->bytes);
        record_count(&call->tally->unended, UINT64_MAX);
    }
    /* A call that is refused leaves its block as it was. */
    if (io_is_error(job->status) && call->earlier_status != (NTSTATUS)STATUS_PENDING &&
        fault_guard_copy(&status, &call->block->Status, sizeof status) &&
        status == (NTSTATUS)STATUS_PENDING)
        fault_guard_copy(&call->block->Status, &call->earlier_status, sizeof status);
}

void io_end(struct profiler *profiler, struct io_call *call, NTSTATUS status, uint64_t bytes)
{
    struct thread_state *state = call->tally ? threads_current() : NULL;
    uint64_t now_ns = state ? quick_clock_ns(&state->clock) : 0;
    if (!state || !is_current(profiler, call))
        return;
    call->tally = under_way_end(state, UNDER_WAY_IO, &call->under_way);
    if (call->tally != call->under_way.record && call->is_overlapped && !call->ticket.entry)
        call->tally->count = call->tally->unended = 1;
    call->tally->since_ns = 0;
    io_tally_add(call->tally, &call->tally->sum_ns,
                 io_time_between(profiler, call->start_ns, now_ns));
    if (call->is_overlapped)
        own_work_run(state, return_overlapped, &(struct job){state, call, .status = status, bytes});
    else
        io_tally_add_outcome(call->tally, status, bytes);
}

struct check {
    struct profiler *profiler;
    const void *block;
    HANDLE handle;
    uint64_t since_ns;
};

static void check(void *context)
{
    const struct check *of = context;
    struct io_state *io = &of->profiler->io;
    if (of->block)
        io_pending_check_block(io, of->block);
    else
        io_pending_check_handle(
            io, of->handle,
            of->since_ns ? io_time_between(of->profiler, of->since_ns, nt_now_ns()) : 0);
}

void io_check_block(struct profiler *profiler, const void *block)
{
    struct thread_state *state = block && io_has_pending(profiler) ? io_thread(profiler) : NULL;
    if (state)
        own_work_run(state, check, &(struct check){profiler, .block = block});
}

void io_check_handle(struct profiler *profiler, HANDLE handle, uint64_t since_ns)
{
    const struct io_handle *known = io_handles_find(&profiler->io, handle);
    struct thread_state *state = known && known->pending_count ? io_thread(profiler) : NULL;
    if (state)
        own_work_run(state, check, &(struct check){profiler, NULL, handle, since_ns});
}
