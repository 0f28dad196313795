/* runtime/core/io_opens.c: counts an open once, though it may take several calls to ntdll.

   FindFirstFile opens a folder and then searches it. Cygwin's open first queries the name, and both
   that and its stat try a missing name again with suffixes. */
#include "runtime/core/io_opens.h"

#include "runtime/core/io_files.h"
#include "runtime/core/io_handles.h"
#include "runtime/core/thread_tallies.h"
#include "runtime/cygwin/cygwin.h"
#include "win/fault_guard.h"

struct job {
    struct thread_state *state;
    const struct io_open *open;
    uint64_t ns;
    struct backtrace stack;
};

static bool is_second_step(const struct io_open *open, const struct io_lookup *before,
                           const struct io_file *file, HANDLE folder)
{
    if (open->is_search)
        return folder == before->handle || (cygwin_is_present() && file == before->file);
    return cygwin_is_present() && open->operation == RECORD_IO_OPEN &&
           before->tally->operation == RECORD_IO_QUERY && file == before->file;
}

/* Returns the time of the first step, which goes with its count. */
static uint64_t take_back(const struct io_lookup *before)
{
    before->tally->count--;
    before->tally->failures -= before->has_failed;
    before->tally->sum_ns -= before->ns;
    return before->ns;
}

/* Cygwin's stat and fstat open a file once more, by its handle, to see whether it is a script. */
static bool is_probe(const struct io_open *open, const OBJECT_ATTRIBUTES *name)
{
    USHORT length = 0;
    return cygwin_is_present() && open->access == (SYNCHRONIZE | FILE_READ_DATA) &&
           name->RootDirectory && name->ObjectName &&
           fault_guard_copy(&length, &name->ObjectName->Length, sizeof length) && !length;
}

static void record_probe(const struct job *job, const struct io_file *file)
{
    struct io_handle *entry =
        job->open->handle ? io_handles_find(&job->state->profiler->io, job->open->handle) : NULL;
    struct record_io_tally *tally = io_tally(job->state, job->stack, file->id, RECORD_IO_OTHER);
    if (entry)
        entry->is_for_probe = true;
    if (!tally)
        return;
    tally->count++;
    tally->sum_ns += job->ns;
}

static void record_open(void *context)
{
    const struct job *job = context;
    const struct io_open *open = job->open;
    struct profiler *profiler = job->state->profiler;
    struct thread_tallies *tallies = thread_tallies_of(job->state);
    struct io_lookup *before = tallies ? &tallies->io.lookup : &(struct io_lookup){0};
    bool has_failed = !NT_SUCCESS(open->status);
    OBJECT_ATTRIBUTES name = {0};
    if (!fault_guard_copy(&name, open->name, sizeof name))
        name = (OBJECT_ATTRIBUTES){0};
    bool may_be_retry = has_failed && before->has_failed && cygwin_is_present();
    struct io_file *file = io_file_named(profiler, name.RootDirectory, name.ObjectName,
                                         may_be_retry ? before->file : NULL);
    if (!file && before->tally) {
        before->tally->sum_ns += job->ns;
        before->ns += job->ns;
    }
    if (!file)
        return;
    if (open->handle)
        io_handles_set(&profiler->io, open->handle, io_file_opened(profiler, file, open->handle),
                       open->is_overlapped);
    if (is_probe(open, &name)) {
        record_probe(job, file);
        return;
    }
    struct record_io_tally *tally = io_tally(job->state, job->stack, file->id, open->operation);
    if (!tally)
        return;
    uint64_t ns = job->ns;
    if (before->tally && is_second_step(open, before, file, name.RootDirectory)) {
        struct io_handle *folder =
            open->is_search ? io_handles_find(&profiler->io, before->handle) : NULL;
        if (folder)
            folder->is_for_search = true;
        ns += take_back(before);
    }
    tally->count++;
    tally->failures += has_failed;
    tally->sum_ns += ns;
    *before = (struct io_lookup){tally, file, open->handle, ns, has_failed};
}

void io_record_open(struct profiler *profiler, const struct io_open *open, const void *caller)
{
    uint64_t ns = io_time_between(profiler, open->start_ns, nt_now_ns());
    struct thread_state *state = io_counted_thread(profiler);
    if (open->handle)
        io_handles_set(&profiler->io, open->handle, NULL, false);
    if (state)
        own_work_run(state, record_open,
                     &(struct job){state, open, ns, backtrace_take(state, caller)});
}
