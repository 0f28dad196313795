/* record/reader.h: opens a recording and checks it, so that its users need not. */
#ifndef RECORD_READER_H
#define RECORD_READER_H

#include "base/table.h"
#include "base/vector.h"
#include "record/format.h"
#include "record/format_code.h"
#include "record/format_commits.h"
#include "record/format_heap.h"
#include "record/format_io.h"
#include "record/format_kernel.h"
#include "record/format_waits.h"

/* A stretch of the file, in whole blocks. */
struct record_span {
    const uint8_t *bytes;
    size_t size;
};

enum recording_status {
    RECORDING_OK,
    RECORDING_EMPTY,
    RECORDING_FOREIGN,
    RECORDING_NEWER, /* a format version that this release does not know */
    RECORDING_CUT,
    RECORDING_DAMAGED,
    RECORDING_INCOMPLETE, /* it could not grow, and what it holds is a biased part */
    RECORDING_TOO_LARGE,
    RECORDING_NO_MEMORY
};

/* The records of one chunk, for the types that are too many to list or check one by one. */
struct record_array {
    const uint8_t *records;
    uint32_t count, record_bytes;
};

static inline const void *record_array_item(const struct record_array *array, size_t index)
{
    return array->records + index * array->record_bytes;
}

/* The frames or the threads of backtraces, which the reader adds to the ordinary ones. */
struct backtrace_list {
    struct vector records; /* by id */
    struct vector ids;     /* of uint32_t, by id: the ordinary id */
    struct vector added;   /* the ordinary records that had to be made */
};

/* Lists of pointers into the bytes, which must outlive it. Every id in a listed record is 0 or
   names a listed record, strings of variable length are terminated, and an address lies inside its
   module. A recording that is still being written opens too, less its newest records. */
struct recording {
    const struct record_header *header;
    struct vector modules, threads, frames, imports, phases; /* by id; an id may be unused */
    struct vector named_functions; /* likewise; a frame may name one that is missing */
    struct vector tallies, arcs;
    const struct record_kernel *kernel; /* NULL in a recording from before kernel time was kept */
    /* In no order. Their users skip one whose tally is missing, and bound it by that's CPU time. */
    struct vector kernel_tallies;
    uint64_t counting_ns;      /* taken out of the tallies; see record/reader_counting.c */
    struct vector corrections; /* holds the tallies that have changed by that */
    struct vector arc_owners;  /* a struct record_owner for each arc; its thread may be missing */
    struct vector build_ids;   /* by the id of their module */
    const struct record_process *process; /* NULL in a recording from before it was kept */
    struct vector counters;               /* by id */
    /* Of struct record_array, in no order. Their users skip a record that names a missing one. */
    struct vector intervals, counter_values;
    struct backtrace_list backtrace_frames, backtrace_threads;
    const struct record_heap *heap;   /* NULL unless the heap was profiled */
    const struct record_locks *locks; /* likewise */
    /* In no order. Their users skip a tally whose site or lock is missing. */
    struct vector heap_sites, heap_tallies, heap_levels, contended_locks, lock_tallies;
    struct vector heap_cells, heap_frees; /* likewise, and frees whose tally is missing */
    struct vector lock_intervals;         /* likewise, and one whose tally is missing */
    const struct record_io *io;           /* NULL unless I/O was profiled */
    /* In no order. Their users take a file that is missing as one with no name. */
    struct vector files, io_tallies;
    const struct record_waits *waits; /* NULL unless waits were timed */
    /* In no order. Kinds and outcomes are known ones, and times add up without overflow. A wait
       may have been changing, so its users bound its moments by each other. */
    struct vector wait_spans, starts;
    const struct record_memory *memory; /* NULL unless commits were followed */
    struct vector commits, decommits;   /* in no order; a decommit's commit may be missing */
};

/* Opens a whole file, 8-byte aligned in memory. On failure there is nothing to close. */
enum recording_status recording_open(struct recording *recording, const void *bytes, size_t size);

/* Opens a writer's own spans, in the file's order, and trusts the header that starts the first. */
enum recording_status recording_open_spans(struct recording *recording,
                                           const struct record_span *spans, size_t span_count);

/* Finds only the header and the process, even in a file that is cut or damaged further on. Returns
   false if there is no header. There is nothing to close. */
bool recording_peek(struct recording *recording, const void *bytes, size_t size);

void recording_close(struct recording *recording);

/* Returns the first chunk at or after *offset, and moves that past it. Returns NULL at the end, and
   at a chunk of an impossible size, for which it sets *status. */
const struct record_chunk *record_next_chunk(struct record_span span, size_t *offset,
                                             enum recording_status *status);

/* Returns item `index` of one of the lists, or NULL where there is none. */
static inline const void *recording_item(const struct vector *list, size_t index)
{
    return index < list->count ? ((const void *const *)list->items)[index] : NULL;
}

/* By id, from 1 to the list's count - 1. Each returns NULL for 0 and for an unused id. */
static inline const struct record_module *recording_module(const struct recording *recording,
                                                           size_t id)
{
    return recording_item(&recording->modules, id);
}

/* NULL for a module that has none, and in a recording from before they were kept. */
static inline const struct record_build_id *recording_build_id(const struct recording *recording,
                                                               size_t module_id)
{
    return recording_item(&recording->build_ids, module_id);
}

static inline const struct record_thread *recording_thread(const struct recording *recording,
                                                           size_t id)
{
    return recording_item(&recording->threads, id);
}

static inline const struct record_frame *recording_frame(const struct recording *recording,
                                                         size_t id)
{
    return recording_item(&recording->frames, id);
}

static inline const struct record_import *recording_import(const struct recording *recording,
                                                           size_t id)
{
    return recording_item(&recording->imports, id);
}

static inline const struct record_phase *recording_phase(const struct recording *recording,
                                                         size_t id)
{
    return recording_item(&recording->phases, id);
}

/* By position, from 0 to the list's count - 1. */
static inline const struct record_tally *recording_tally(const struct recording *recording,
                                                         size_t index)
{
    return recording_item(&recording->tallies, index);
}

static inline const struct record_arc *recording_arc(const struct recording *recording,
                                                     size_t index)
{
    return recording_item(&recording->arcs, index);
}

/* Whether any call was counted by -pg, and not by a thunk. */
static inline bool recording_has_pg_calls(const struct recording *recording)
{
    for (size_t i = 0; i < recording->arcs.count; i++)
        if (!recording_arc(recording, i)->import)
            return true;
    return false;
}

static inline uint32_t backtrace_list_id(const struct backtrace_list *list, uint32_t id)
{
    return id < list->ids.count ? ((const uint32_t *)list->ids.items)[id] : 0;
}

/* Turn the `frame` or `thread` of a record that holds a backtrace into an id for recording_frame or
   recording_thread. They give 0 for one that is missing, as the newest may be in a dump. */
static inline uint32_t recording_backtrace_frame(const struct recording *recording, uint32_t id)
{
    if (recording->header->flags & RECORD_SHARES_FRAMES)
        return id < recording->frames.count ? id : 0;
    return backtrace_list_id(&recording->backtrace_frames, id);
}

/* Such a `frame` is less than this. */
static inline size_t recording_backtrace_frame_end(const struct recording *recording)
{
    return recording->header->flags & RECORD_SHARES_FRAMES ? recording->frames.count
                                                           : recording->backtrace_frames.ids.count;
}

static inline uint32_t recording_backtrace_thread(const struct recording *recording, uint32_t id)
{
    return backtrace_list_id(&recording->backtrace_threads, id);
}

/* By position, from 0 to the list's count - 1. */
static inline const struct record_heap_site *recording_heap_site(const struct recording *recording,
                                                                 size_t index)
{
    return recording_item(&recording->heap_sites, index);
}

static inline const struct record_heap_tally *
recording_heap_tally(const struct recording *recording, size_t index)
{
    return recording_item(&recording->heap_tallies, index);
}

static inline const struct record_heap_level *
recording_heap_level(const struct recording *recording, size_t index)
{
    return recording_item(&recording->heap_levels, index);
}

static inline const struct record_lock *recording_lock(const struct recording *recording,
                                                       size_t index)
{
    return recording_item(&recording->contended_locks, index);
}

static inline const struct record_lock_tally *
recording_lock_tally(const struct recording *recording, size_t index)
{
    return recording_item(&recording->lock_tallies, index);
}

static inline const struct record_wait *recording_wait(const struct recording *recording,
                                                       size_t index)
{
    return recording_item(&recording->wait_spans, index);
}

static inline const struct record_start *recording_start(const struct recording *recording,
                                                         size_t index)
{
    return recording_item(&recording->starts, index);
}

/* The function of a frame address. NULL for any other frame. */
const struct record_named_function *recording_frame_function(const struct recording *recording,
                                                             const struct record_frame *frame);

/* The second and the third of its strings. */
const char *record_function_file(const struct record_named_function *function);
const char *record_function_language(const struct record_named_function *function);

/* The reader's own steps, in reader_chunks.c. The first two need the `header` set. */
enum recording_status chunks_list_all(struct recording *recording, const struct record_span *spans,
                                      size_t span_count);
void chunks_find_process(struct recording *recording, struct record_span span);
void chunks_free_lists(struct recording *recording);

/* The reader's own steps, in reader_code.c, reader_commits.c, reader_io.c and reader_waits.c. */
bool named_function_is_valid(const uint8_t *record, size_t bytes);
bool commits_are_valid(const struct recording *recording);
bool io_is_valid(const struct recording *recording);
bool waits_are_valid(const struct recording *recording);

/* The reader's own steps, in reader_backtraces.c. The first adds the frames and threads of
   backtraces to the ordinary ones, and the second checks the records of the heap and of locks. */
enum recording_status backtraces_merge(struct recording *recording);
bool backtraces_users_are_valid(const struct recording *recording);
void backtraces_free(struct recording *recording);

/* The reader's last step, in reader_counting.c. Replaces tallies with corrected copies, at the same
   positions, and sets `counting_ns` to what they lost. Changes nothing in a recording that holds no
   measured cost. Returns false if memory ran out. */
bool counting_cost_take_out(struct recording *recording);

/* The header's name_hash for a recording at `path`. It is never 0. */
uint32_t record_path_hash(const char *path);

/* An address's offset in its module, or 0 outside every module. */
static inline uint32_t rva_of(const struct recording *recording, uint32_t module_id,
                              uint64_t run_address)
{
    const struct record_module *module = recording_module(recording, module_id);
    return module ? (uint32_t)(run_address - module->load_base) : 0;
}

/* The exe, or NULL. */
const struct record_module *recording_main_module(const struct recording *recording);

/* The last part of the module's path. */
const char *record_module_name(const struct record_module *module);

/* Whether both are the same build of a file of the same name, wherever each was loaded. */
bool record_module_same(const struct record_module *a, const struct record_module *b);

/* Equal for file names that differ only in the case of ASCII letters. */
uint64_t record_name_hash(const char *name);

/* Returns the value that a table of modules holds for the same build, or else adds the module with
   `value`, which is not 0, and returns that. Returns 0 if memory ran out. */
uint32_t record_module_intern(struct table *builds, const struct record_module *module,
                              uint32_t value);

/* The second of the import's names. */
const char *record_import_function(const struct record_import *import);

#endif
