/* record/format.h: the layout of a recording. docs/internals/recording.md is its specification. */
#ifndef RECORD_FORMAT_H
#define RECORD_FORMAT_H

#include <stdbool.h>
#include <stdint.h>

#define RECORD_MAGIC "TICKPROF"
#define RECORD_MAX_BYTES (UINT64_C(1) << 30)

enum {
    RECORD_VERSION = 1,
    RECORD_BLOCK_BYTES = 65536, /* the file grows by whole blocks */
    RECORD_CHUNK_ALIGN = 32,
    RECORD_NAME_BYTES = 104, /* of a thread or a phase, with its terminator */
    RECORD_MAX_RATE_HZ = 10000,
    RECORD_BASE_RATE_HZ = 100, /* the lowest that the sampler chooses by itself */
    RECORD_TRIAL_ROUNDS = 16,  /* in which such a rate may still rise */
    RECORD_MAX_MODULES = 65535,
    RECORD_MAX_PDB_NAME_BYTES = 255,           /* without its terminator */
    RECORD_MAX_COMMAND_LINE_BYTES = 3 * 32768, /* all that Windows allows, in UTF-8 */
    RECORD_MAX_FRAMES = 1024                   /* in one stack */
};

enum record_header_flag {
    RECORD_FINISHED = 1,    /* the profile ended in order; clear after a kill */
    RECORD_INCOMPLETE = 2,  /* the file could not grow, so it lacks later data */
    RECORD_ALL_THREADS = 4, /* clear where only registered threads were profiled */
    RECORD_HAS_STACKS = 8,
    RECORD_SHORT_OF_MEMORY = 16, /* an allocation failed, so more may be lacking than is counted */
    /* Threads were timed by cycles, which the process's ticks do not bound. */
    RECORD_CYCLE_TIMES = 32,
    RECORD_HAS_TIMELINE = 64,
    RECORD_HAS_CALL_OWNERS = 128, /* chunks of arcs say whose calls they hold */
    RECORD_ON_ARM = 1 << 16,      /* emulated by Windows on Arm, whose own DLLs hold Arm64 code */
    /* The tallies of the heap and of locks name ordinary frames, not those of backtraces. */
    RECORD_SHARES_FRAMES = 256,
};

/* What counted a call. */
enum record_counter_kind { RECORD_BY_PG, RECORD_BY_LINKED_THUNK, RECORD_BY_MADE_THUNK };
#define RECORD_COUNTER_KINDS (RECORD_BY_MADE_THUNK + 1)

struct record_header {
    char magic[8];
    uint32_t version;
    uint32_t header_bytes; /* where the first chunk starts */
    uint32_t block_count;  /* a file with fewer blocks has been cut */
    uint32_t flags;
    uint32_t machine; /* PE_MACHINE_... */
    uint32_t process_id;
    uint32_t rate_hz; /* as asked for; if the sampler chose it, the lowest since its trial */
    uint32_t dice_seed;
    uint64_t start_filetime;
    uint64_t elapsed_ns;
    uint64_t process_cpu_ns; /* of the whole process while profiled, the sampler included */
    uint64_t sampler_cpu_ns;
    uint64_t rounds; /* how often the sampler woke to take samples */
    uint64_t lost_samples;
    uint64_t lost_calls;
    uint64_t lost_modules;
    uint64_t lost_threads;
    uint64_t lost_imports; /* that were left without a thunk, so that their calls are missing */
    uint64_t late_rounds;  /* under Wine, those that waited over a millisecond for a core */
    uint64_t gap_ns;       /* how long the program worked while the sampler was dead or held up */
    uint64_t estimated_ns; /* CPU time of threads whose clocks failed, judged by their samples */
    uint64_t coarse_ns;    /* from this moment on, if `group_samples`, intervals are groups */
    uint64_t shortest_wait_ns;    /* that has been sure of an interval of its own since then */
    uint32_t group_samples;       /* in the largest group, or 0 */
    uint32_t name_hash;           /* of the file's name, if tickprof chose that; else 0 */
    uint64_t unsampled_ns;        /* the part of `elapsed_ns` that is start-up or shut-down alone */
    uint64_t earlier_heap_bytes;  /* that were in use when the heap profile began */
    uint64_t earlier_heap_blocks; /* ... */
    uint64_t last_read_ns;  /* when the process's clock was last read, as in `steady_ns`; or 0 */
    uint64_t last_clock_ns; /* what it showed then, from the creation of the process */
    uint32_t top_rate_hz;   /* the highest that the sampler chose, or 0 if the rate was fixed */
    uint32_t reserved[5];
    uint64_t doubtful_imports; /* left without a thunk, as they may be data */
    /* What counting adds to a call, by record_counter_kind; 0 if it was not measured. */
    uint32_t call_cost_ps[RECORD_COUNTER_KINDS];
    uint32_t lost_children; /* processes of its run that have no recording */
};

/* A recording for a network share is made on a local disk. Until it is copied, the share holds a
   placeholder: a header with this magic, and then the local file's Windows path. */
#define RECORD_PLACEHOLDER_MAGIC "TICKAWAY"

/* The time over which the sampler's rounds were spread. */
static inline uint64_t record_sampled_ns(const struct record_header *header)
{
    return header->elapsed_ns > header->unsampled_ns ? header->elapsed_ns - header->unsampled_ns
                                                     : 0;
}

/* The ticks to a second in gmon.out. gprof can sum only files that agree on it, so it does not
   follow a rate that the sampler chose. */
static inline uint32_t record_gmon_rate_hz(const struct record_header *header)
{
    return header->top_rate_hz ? RECORD_BASE_RATE_HZ : header->rate_hz;
}

static inline bool record_has_losses(const struct record_header *header)
{
    return header->lost_samples || header->lost_calls || header->lost_modules ||
           header->lost_threads || header->lost_imports || header->flags & RECORD_SHORT_OF_MEMORY;
}

enum record_type {
    RECORD_MODULE = 1,
    RECORD_THREAD = 2,
    RECORD_FRAME = 3,
    RECORD_TALLY = 4,
    RECORD_ARC = 5,
    RECORD_IMPORT = 6,
    RECORD_PHASE = 7,
    RECORD_RETIRED = 8, /* what a reset has dropped */
    RECORD_BUILD_ID = 9,
    RECORD_PROCESS = 10,
    RECORD_INTERVAL = 11,
    RECORD_COUNTER = 12,
    RECORD_COUNTER_VALUE = 13,
    RECORD_BACKTRACE_FRAME = 32,
    RECORD_BACKTRACE_THREAD = 33,
    RECORD_HEAP = 34,
    RECORD_HEAP_SITE = 35,
    RECORD_HEAP_TALLY = 36,
    RECORD_HEAP_LEVEL = 37,
    RECORD_LOCKS = 40,
    RECORD_LOCK = 41,
    RECORD_LOCK_TALLY = 42,
    RECORD_LOCK_INTERVAL = 43
};

#define RECORD_SHORT_THREADS UINT32_MAX
#define RECORD_SHORT_THREADS_NAME "[short threads]"

/* Whose calls a chunk of arcs holds. Both are 0 where that is not known. */
struct record_owner {
    uint32_t thread;    /* once it has ended: its id, or RECORD_SHORT_THREADS */
    uint32_t system_id; /* counts while `thread` is 0 */
};

/* `count` records of one type follow. A type of 0 means that the rest of the block is unused. */
struct record_chunk {
    uint32_t type;
    uint32_t bytes; /* with this header */
    uint32_t record_bytes;
    uint32_t count; /* raised only once the record is whole */
    struct record_owner owner;
    uint32_t first_frame; /* the number of its first record, in a chunk of frames; or 0 */
    uint32_t reserved;
};

enum record_module_flag {
    RECORD_MODULE_MAIN = 1,   /* the exe */
    RECORD_MODULE_SYSTEM = 2, /* from the Windows folder, or Wine's own in place of the file */
    RECORD_MODULE_HAS_PTHREADS = 4,  /* linked in; set only where locks are profiled */
    RECORD_MODULE_ARM = 1 << 16,     /* of the system, with RECORD_ON_ARM */
    RECORD_MODULE_OTHER_RELEASE = 8, /* its copy of the runtime stayed idle */
};

/* Placeholder functions of a module that links the runtime, RECORD_ANCHOR_BYTES apart. */
enum record_anchor {
    RECORD_ANCHOR_OTHER_MODULES,
    RECORD_ANCHOR_OVERHEAD,
    RECORD_ANCHOR_NOT_SAMPLED
};
enum { RECORD_ANCHOR_BYTES = 16 };

/* One file at one address, however often it was loaded there. */
struct record_module {
    uint32_t id; /* from 1; elsewhere, 0 stands for no module */
    uint32_t flags;
    uint64_t load_base;
    uint64_t link_base;  /* these three come from the file, and are 0 until it has been read */
    uint64_t file_bytes; /* ... */
    uint64_t code_hash;  /* pe_code_hash */
    uint64_t load_ns;    /* the first load, from the start of the profile */
    uint64_t unload_ns;  /* the last unload; 0 while it is loaded */
    uint32_t image_bytes;
    uint32_t time_stamp;
    uint32_t checksum;
    uint32_t anchor_rva; /* the first record_anchor, or 0 */
    char path[];         /* the Windows path in UTF-8, terminated */
};

/* From a module's CodeView entry, if it has one. */
struct record_build_id {
    uint32_t module;
    uint32_t age;
    uint8_t guid[16];
    char pdb_name[]; /* terminated; empty for a build id that names no PDB */
};

enum record_ending {
    RECORD_EXITED = 1, /* `status` is the exit status */
    RECORD_CRASHED,    /* ... the code of an unhandled exception */
    RECORD_SIGNALLED,  /* ... the number of a Cygwin signal */
    RECORD_DETACHED    /* ... RECORD_STATUS_CONTROL_C if that ended `run` while it worked, or 0 */
};

/* `run` detaches from the processes that outlive its program once they have been idle so long. */
enum { RECORD_IDLE_SECONDS = 5 };

#define RECORD_STATUS_CONTROL_C UINT32_C(0xc000013a)

/* Whether an exit status is one of Windows' own error codes, as after __fastfail. */
static inline bool record_status_is_crash(uint32_t status)
{
    return status >> 16 == 0xc000 && status != RECORD_STATUS_CONTROL_C;
}

enum record_process_flag {
    RECORD_PROCESS_LAUNCHED = 1,     /* named to `run` or `attach`, so the first of its run */
    RECORD_PROCESS_CYGWIN_CHILD = 2, /* a Cygwin program whose parent is one too */
    RECORD_PROCESS_IN_DELAY = 4,     /* all of the recording is from before the end of --delay */
    RECORD_PROCESS_TIME_WAS_UP = 8,  /* it was detached from at the end of --seconds */
    RECORD_PROCESS_WAS_DELAYED = 16  /* it was reset at the end of --delay */
};

/* The profiled process. Of several records, the one with the highest id counts. */
struct record_process {
    uint32_t id; /* from 1 */
    uint32_t flags;
    uint32_t parent_id;
    uint32_t ancestor_id;  /* the nearest that was being profiled at the start, or 0 */
    uint64_t run_filetime; /* when the run started; with `run_id`, the same in all its processes */
    uint32_t run_id;
    uint32_t child_count; /* those whose ancestor it is; set with `ending` */
    uint64_t created_filetime;
    uint64_t steady_ns; /* the profile's start, on a clock that all processes share */
    uint64_t reset_ns;  /* the last tickprof_reset, from which the header's elapsed_ns counts */
    uint32_t ending;    /* record_ending, or 0 */
    uint32_t status;
};

/* It follows the record, is terminated, and is empty if it was left out. */
static inline const char *record_command_line(const struct record_process *record)
{
    return (const char *)(record + 1);
}

struct record_thread {
    uint32_t id; /* from 1 */
    uint32_t system_id;
    uint64_t start_ns;
    uint64_t end_ns; /* 0 if it outlived the profile */
    char name[RECORD_NAME_BYTES];
};

/* With module 0, the address of a frame that stands for the middle of a deep stack. */
#define RECORD_FRAMES_LEFT_OUT UINT64_C(0x8000000067617021)

/* Frames form a tree, and are numbered from 1 in the order of the file. */
struct record_frame {
    uint32_t caller; /* an earlier frame, or 0 */
    uint32_t module;
    uint64_t address; /* at run time, inside the instruction: for a call, its return address - 1 */
};

enum record_tally_flag {
    RECORD_TALLY_WAITING = 1,    /* in a wait: wall-clock time only */
    RECORD_TALLY_CUT = 2,        /* the stack does not reach the thread's root */
    RECORD_TALLY_OVERHEAD = 4,   /* inside the profiler, which `frame`, if any, had called */
    RECORD_TALLY_START_UP = 8,   /* with no frame: from before the sampler could run */
    RECORD_TALLY_SHUT_DOWN = 16, /* ... from after it had stopped */
    /* With OVERHEAD: perhaps in the usual path of counting a call to the function at `frame`. */
    RECORD_TALLY_COUNTING = 64,
    /* Not waiting, and sampled after the sampler was held up: a sample stands for many periods. */
    RECORD_TALLY_LATE = 128,
    /* Not waiting: by how many times RECORD_BASE_RATE_HZ the sampler had raised its rate. */
    RECORD_TALLY_RAISE_UNIT = 1 << 12,
    RECORD_TALLY_RAISE_MASK = 15 << 12,
};

/* The flags of samples that are taken now. */
static inline uint32_t record_raise_flags(const struct record_header *header)
{
    return header->top_rate_hz
               ? (header->rate_hz / RECORD_BASE_RATE_HZ - 1) * RECORD_TALLY_RAISE_UNIT
               : 0;
}

/* The rate at which a tally was sampled, if the sampler chose it. */
static inline uint32_t record_chosen_rate_hz(uint32_t flags)
{
    return ((flags & RECORD_TALLY_RAISE_MASK) / RECORD_TALLY_RAISE_UNIT + 1) * RECORD_BASE_RATE_HZ;
}

/* All that one thread did at one stack in one phase. With no frame and no OVERHEAD flag it holds
   CPU time that the thread used but no sample caught. */
struct record_tally {
    uint32_t thread;
    uint32_t frame; /* the innermost, or 0 */
    uint32_t phase; /* or 0 */
    uint32_t flags;
    uint64_t samples;
    uint64_t cpu_ns;
    uint64_t wall_ns;
};

#define RECORD_STEP_NS UINT64_C(100000)
#define RECORD_MAX_STEPS ((UINT64_C(1) << 36) - 1)

enum { RECORD_MAX_TALLY = (1 << 25) - 1 };

/* In a further one, the thread is still in the system call of the interval that ends there. */
enum record_interval_kind {
    RECORD_RUN,
    RECORD_FURTHER_RUN,
    RECORD_GROUP, /* samples from many moments, one of which is its start */
    RECORD_WAIT,
    RECORD_FURTHER_WAIT
};

/* When some of a tally's time was spent. Its figures only say how to divide the tally's. */
struct record_interval {
    uint32_t tally : 25; /* numbered from 1 in the order of the file */
    uint32_t kind : 3;
    uint32_t start_high : 4;
    uint32_t start_low; /* in steps of RECORD_STEP_NS */
    uint32_t length;    /* likewise */
    union {
        uint32_t cpu_us;
        uint32_t error_us; /* of a wait: how far its whole length may be off */
    };
};

static inline uint64_t record_interval_start_ns(const struct record_interval *interval)
{
    return ((uint64_t)interval->start_high << 32 | interval->start_low) * RECORD_STEP_NS;
}

static inline void record_interval_set_start(struct record_interval *interval, uint64_t start_ns)
{
    uint64_t steps = start_ns / RECORD_STEP_NS;
    steps = steps < RECORD_MAX_STEPS ? steps : RECORD_MAX_STEPS;
    interval->start_low = (uint32_t)steps;
    interval->start_high = (uint32_t)(steps >> 32) & (RECORD_MAX_STEPS >> 32);
}

/* One of the program's own counters. */
struct record_counter {
    uint32_t id; /* from 1 */
    uint32_t reserved;
    char name[RECORD_NAME_BYTES];
};

struct record_counter_value {
    uint32_t counter;
    uint32_t reserved;
    uint64_t moment_ns;
    uint64_t value;
};

/* Calls from one site to one function. Records with the same ends add up. */
struct record_arc {
    uint64_t from_address; /* the return address, at run time */
    uint64_t to_address;   /* inside the function called, or inside its thunk */
    uint64_t count;
    uint16_t from_module;
    uint16_t to_module;
    uint32_t import; /* the DLL function, for a call through a thunk; else 0 */
};

static inline enum record_counter_kind record_arc_counter(const struct record_arc *arc)
{
    if (!arc->import)
        return RECORD_BY_PG;
    return arc->to_module ? RECORD_BY_LINKED_THUNK : RECORD_BY_MADE_THUNK;
}

/* A DLL function whose calls a thunk counts. Records of the same function add up. */
struct record_import {
    uint32_t id;             /* from 1 */
    uint32_t target_module;  /* where the thunk leads; for a forwarder, not the DLL named */
    uint64_t target_address; /* at run time */
    char names[]; /* the DLL's name, then the function's or "#ORDINAL"; each terminated */
};

/* Phases form a tree: the same name under another parent is another phase. */
struct record_phase {
    uint32_t id;     /* from 1 */
    uint32_t parent; /* a lower id, or 0 */
    char name[RECORD_NAME_BYTES];
};

/* A backtrace is a stack that a thread took of itself. Threads write these records with no lock, so
   they have ids of their own, which the reader turns into those of ordinary frames and threads.
   Only a recording without RECORD_SHARES_FRAMES has such frames. */
struct record_backtrace_frame {
    uint32_t id;     /* from 1 */
    uint32_t caller; /* a lower id, or 0 */
    uint32_t module;
    uint32_t reserved;
    uint64_t address; /* as in struct record_frame */
};

struct record_backtrace_thread {
    uint32_t id;     /* from 1 */
    uint32_t thread; /* its record_thread, or 0 until the sampler has made one */
    uint32_t system_id;
    uint32_t reserved;
    uint64_t start_ns; /* its first backtrace */
};

enum record_heap_flag {
    /* Stacks were sampled by bytes, so all but the record_heap_site records are estimates. */
    RECORD_HEAP_SAMPLED = 1
};

/* There is one, if the heap was profiled. */
struct record_heap {
    uint32_t flags;
    uint32_t reserved;
    uint64_t live_bytes;
    uint64_t peak_bytes;
    uint64_t peak_count;       /* how often the peak has risen */
    uint64_t lost_allocations; /* that are at no site */
    uint64_t lost_blocks;      /* that were sampled, but could not be kept until they were freed */
    uint64_t lost_frees;       /* that could not be noted, so their blocks may pass for leaks */
};

/* Counts exactly what one thread allocated by one call in one phase. A realloc is a free and an
   allocation. */
struct record_heap_site {
    uint32_t thread; /* a record_backtrace_thread, or 0 */
    uint32_t phase;  /* or 0 */
    uint64_t caller; /* these two only tell the thread's sites apart */
    uint32_t depth;
    uint32_t id; /* from 1; 0 until it has one */
    uint64_t allocations;
    uint64_t bytes;
};

/* The part of a site that has one stack, in one cell of time. */
struct record_heap_tally {
    uint32_t site;
    uint32_t frame; /* the allocator's caller; see RECORD_SHARES_FRAMES */
    uint8_t flags;  /* RECORD_TALLY_CUT */
    /* Of those live at an orderly end: ones the C runtime points to; small, wiped ones. */
    uint8_t held_blocks;
    uint16_t blank_blocks;
    uint32_t cell; /* the record_heap_cell in which these were allocated; 0 in older recordings */
    uint64_t allocations;
    uint64_t bytes;
    uint64_t live_blocks; /* at the end of the profile, these two are its leaks */
    uint64_t live_bytes;
    uint64_t peak_bytes; /* see record_heap_tally_peak */
    uint64_t peak_count; /* the heap's, when this last changed */
};

/* The bytes that the tally held at the heap's peak. They are saved only at its next change. */
static inline uint64_t record_heap_tally_peak(const struct record_heap *heap,
                                              const struct record_heap_tally *tally)
{
    return tally->peak_count < heap->peak_count ? tally->live_bytes : tally->peak_bytes;
}

/* The heap's live bytes at a moment, and the most since the level before. */
struct record_heap_level {
    uint64_t moment_ns;
    uint64_t live_bytes;
    uint64_t highest_bytes;
};

/* There is one, if locks were profiled. */
struct record_locks {
    uint64_t lost_waits;
};

enum record_lock_kind {
    RECORD_CRITICAL_SECTION = 1,
    RECORD_SRW_LOCK,
    RECORD_WIN32_MUTEX,
    RECORD_PTHREAD_MUTEX,
    RECORD_PTHREAD_RWLOCK,
    RECORD_OPENMP_LOCK,
    RECORD_OPENMP_CRITICAL,        /* at the variable that the compiler made for its name */
    RECORD_OPENMP_UNNAMED_CRITICAL /* where the compiler makes none */
};

/* A lock that a thread has waited for. */
struct record_lock {
    uint32_t id; /* from 1, with gaps */
    uint32_t kind;
    uint32_t module; /* that holds it, or 0 */
    uint32_t reserved;
    uint64_t address; /* or a Win32 mutex's handle */
};

enum { RECORD_LOCK_HELD = 1 << 16 };

/* One thread's waits for one lock at one stack; or, with RECORD_LOCK_HELD, the times for which it
   kept others waiting before it released the lock there. */
struct record_lock_tally {
    uint32_t thread; /* a record_backtrace_thread, or 0 */
    uint32_t frame;  /* see RECORD_SHARES_FRAMES */
    uint32_t phase;  /* or 0 */
    uint32_t flags;  /* RECORD_TALLY_CUT, and the one above */
    uint32_t lock;
    uint32_t reserved;
    uint64_t count;
    uint64_t sum_ns;
    uint64_t longest_ns;
    uint64_t since_ns; /* the start of a wait that has not ended, and is only in `count`; or 0 */
};

/* When a part of a lock's tally happened. Each wait or hold that has ended is in exactly one. That
   is either its own, whose `sum_ns` is its whole length; or one for several that ended in it, each
   far shorter than it. */
struct record_lock_interval {
    uint32_t thread, frame, phase, flags, lock; /* those of its tally */
    uint32_t reserved;
    uint64_t start_ns, end_ns;
    uint64_t count;
    uint64_t sum_ns;
    uint64_t longest_ns;
};

_Static_assert(sizeof(struct record_header) == 256, "the same on every architecture");
_Static_assert(sizeof(struct record_chunk) == RECORD_CHUNK_ALIGN, "keeps arcs in one cache line");
_Static_assert(sizeof(struct record_module) == 72, "the same on every architecture");
_Static_assert(sizeof(struct record_build_id) == 24, "the same on every architecture");
_Static_assert(sizeof(struct record_process) == 64, "the same on every architecture");
_Static_assert(sizeof(struct record_thread) == 128, "the same on every architecture");
_Static_assert(sizeof(struct record_frame) == 16, "the same on every architecture");
_Static_assert(sizeof(struct record_tally) == 40, "the same on every architecture");
_Static_assert(sizeof(struct record_interval) == 16, "the same on every architecture");
_Static_assert(sizeof(struct record_counter) == 112, "the same on every architecture");
_Static_assert(sizeof(struct record_counter_value) == 24, "the same on every architecture");
_Static_assert(RECORD_MAX_BYTES / sizeof(struct record_tally) <= RECORD_MAX_TALLY, "all fit");
_Static_assert(sizeof(struct record_arc) == 32, "the same on every architecture");
_Static_assert(sizeof(struct record_import) == 16, "the same on every architecture");
_Static_assert(sizeof(struct record_phase) == 112, "the same on every architecture");
_Static_assert(sizeof(struct record_backtrace_frame) == 24, "the same on every architecture");
_Static_assert(sizeof(struct record_backtrace_thread) == 24, "the same on every architecture");
_Static_assert(sizeof(struct record_heap) == 56, "the same on every architecture");
_Static_assert(sizeof(struct record_heap_site) == 40, "the same on every architecture");
_Static_assert(sizeof(struct record_heap_tally) == 64, "the same on every architecture");
_Static_assert(sizeof(struct record_heap_level) == 24, "the same on every architecture");
_Static_assert(sizeof(struct record_lock) == 24, "the same on every architecture");
_Static_assert(sizeof(struct record_lock_interval) == 64, "the same on every architecture");
_Static_assert(sizeof(struct record_lock_tally) == 56, "the same on every architecture");

#endif
