/* report/model/profile.h: the model behind every view and export: stacks, and their amounts of each
   measure. It holds no sums but those of the whole; report/model/group.h works out the others. */
#ifndef REPORT_MODEL_PROFILE_H
#define REPORT_MODEL_PROFILE_H

#include "base/table.h"
#include "report/model/measure.h"
#include "report/model/process.h"
#include "symbols/listings.h"
#include "symbols/symbols.h"

/* A module with less of the CPU time gets no warning of missing symbols. */
enum { NOTABLE_MODULE_PERCENT = 1 };

/* One build of one file, wherever and however often it was loaded; or, with RECORD_MODULE_LANGUAGE,
   all the named code of one language. */
struct profile_module {
    const char *name;
    const struct record_module *record;     /* a copy of its first record */
    const char *path;                       /* of the file that gave its names, or NULL */
    const struct record_build_id *build_id; /* or NULL; see symbols/files/build_id.h */
    struct symbols *symbols;
    struct symbols_status status;
    bool is_of_interpreter; /* its own, or of its standard library or an installed package */
    bool is_left_out;       /* by a selection; likewise for threads and phases */
};

/* The functions that a compiler or linker has folded into one copy of their code: two or more. */
struct profile_aliases {
    size_t count;
    const char **symbols, **names; /* mangled, and whole */
};

struct profile_function {
    const char *name; /* for people: `full_name`, which labels.h may shorten, then any `mark` */
    const char *full_name;
    const char *short_name; /* see report/model/short_name.h */
    const char *symbol;     /* mangled; NULL for an offset, a pseudo-function and named code */
    uint32_t module;        /* 0 for a pseudo-function */
    uint32_t rva;
    const char *file; /* where it starts; NULL and 0 if unknown */
    uint32_t line;
    const struct profile_aliases *aliases; /* or NULL; this function is at position `alias` */
    uint32_t alias;
    const char *file_tail; /* enough of `file` to tell it from namesakes; NULL if it has none */
    const char *mark;      /* such as " [parse.c]", or empty; see report/model/marks.h */
    bool is_named_code;    /* generated or interpreted: it has no address, and `name` is not C++ */
    bool is_library;       /* of the system or the C runtime */
    bool is_own;           /* neither that, nor from the compiler's headers or static libraries */
    bool has_uncounted_calls; /* see report/load/uncounted.c */
    bool only_starts_threads; /* a library function that is never under the program's code */
};

/* The pseudo-functions, which every profile has. */
enum {
    FUNCTION_UNKNOWN = 1,
    FUNCTION_PROFILER,
    FUNCTION_LEFT_OUT,
    FUNCTION_START_UP,
    FUNCTION_SHUT_DOWN,
    FUNCTION_NOT_SAMPLED
};

/* A node of the call tree. Node 0 is the root, and a parent comes before its children. */
struct profile_node {
    uint32_t parent, function;
    uint32_t owner;    /* the innermost node of its stack that is the user's own code, or 0 */
    bool is_inlined;   /* its code is part of its parent's, so no call was made or counted */
    bool has_own_code; /* it or one of its callers is no library function */
};

/* An instruction, as one function sees it: inlined code has a site in each function that holds it.
   Several sites may be equal. Those numbered as the pseudo-functions are theirs. */
struct profile_site {
    uint32_t function;
    uint32_t outer; /* the site that it is inlined at, or 0 */
    /* In the function's module; for a call, its last byte. 0 where the function ran no code. */
    uint32_t rva;
    uint32_t line;    /* 0 if unknown */
    const char *file; /* NULL if unknown. Equal paths are one pointer */
};

/* One level of a stack. With PROFILE_LINES a tally has one for each of its nodes, of the same
   function. A parent comes before its children. */
struct profile_level {
    uint32_t parent, site;
    uint32_t owner; /* as for a node */
};

/* Beside record_tally_flag. */
enum {
    TALLY_MAY_WAIT = 1 << 28, /* its time off a core counts as waiting */
    /* --module leaves out its innermost function; or the innermost of the user's own. */
    TALLY_LEAF_LEFT_OUT = 1 << 29,
    TALLY_OWNER_LEFT_OUT = 1 << 30
};

/* One thread's amounts with one stack in one phase. */
struct profile_tally {
    uint32_t thread, phase, node;
    uint32_t level; /* the innermost, with PROFILE_LINES; else 0 */
    uint32_t lock;  /* that it waited for or held, or 0 */
    uint32_t file;  /* that it opened, read or wrote, or 0 */
    uint32_t flags;
    uint32_t call; /* the library function that the program had called, as in a wait; or 0 */
    uint32_t slot; /* of its amounts in the profile's columns */
    uint32_t first_interval, interval_count; /* with PROFILE_TIMELINE; in no order */
};

/* The amounts that the time axis divides. */
struct times {
    uint64_t samples, cpu_ns, wall_ns;
    uint64_t kernel_ns; /* a part of `cpu_ns` */
};

static inline void times_add(struct times *sum, struct times times)
{
    sum->samples += times.samples;
    sum->cpu_ns += times.cpu_ns;
    sum->wall_ns += times.wall_ns;
    sum->kernel_ns += times.kernel_ns;
}

static inline uint64_t times_of(struct times times, enum measure clock)
{
    return clock == MEASURE_WALL ? times.wall_ns : times.cpu_ns;
}

/* When a part of a tally's time was spent. See report/model/timeline.h. */
struct profile_interval {
    uint64_t start_ns, length_ns;
    struct times times;
    /* Of a wait: how far its length, with those that it goes on from, may be off. */
    uint32_t error_us;
    bool goes_on;    /* the thread has not left the system call of the interval before */
    bool is_summary; /* of samples from many moments, so it does not say what the thread did then */
    bool is_timed;   /* with PROFILE_WAITS: report/model/waits.h has this wait, exactly */
};

struct counter_value {
    uint64_t moment_ns, value;
};

/* One of a process's own counters, with PROFILE_TIMELINE. */
struct profile_counter {
    const char *name;
    uint32_t process;     /* its position in `processes` */
    struct vector values; /* of struct counter_value, by moment */
    bool is_bytes;        /* the heap's live ones */
};

/* It holds its start and not its end. */
struct time_range {
    uint64_t from_ns, to_ns;
};

/* One for each thread, call site and callee. */
struct profile_arc {
    uint32_t caller, callee;
    uint64_t count;
    uint32_t site;   /* in the caller */
    uint32_t thread; /* 0 if that is not known */
};

struct profile_thread {
    const char *name;           /* that the program gave it; may be empty */
    const char *start_function; /* or NULL; see report/model/thread_names.h */
    uint32_t system_id, process_id;
    uint32_t process;          /* its position in `processes` */
    uint64_t start_ns, end_ns; /* on the run's time axis */
    bool is_left_out;
};

struct profile_phase {
    const char *name;
    uint32_t parent;
    bool is_left_out;
};

struct profile_lock {
    const char *name; /* its symbol, or else its address */
    const char *kind;
    uint32_t module, rva; /* that hold it, or 0 */
    uint32_t process_id;
};

/* When some of a tally's waits for a lock, or holds of one, happened; with PROFILE_TIMELINE. */
struct profile_lock_interval {
    uint32_t slot, thread; /* the tally's */
    struct time_range range;
    bool is_hold;
    bool is_summary; /* of brief ones at any moments in it; else it is one, from start to end */
};

/* Paths may be private, so only rows by file show them. */
struct profile_file {
    const char *path; /* or, in brackets, what stands for one */
    const char *kind;
};

/* Events of a topic that there was no room or time to record. */
struct profile_loss {
    const char *key;  /* in JSON */
    const char *what; /* follows the count */
    uint64_t count;
    bool spoils_whole; /* the whole of the topic's lead measure lacks them */
};

/* What the loader of a topic says of it, beside the amounts. */
struct profile_topic {
    size_t recording_count; /* that hold it */
    bool is_estimated;
    bool lacks_times;          /* in some recording, so a range of time drops the topic */
    uint64_t edge_ns;          /* how far the edges of that range may be off; see moments.h */
    uint64_t peak_error_bytes; /* how far sampling may have moved the heap's peak */
    struct vector losses;      /* profile_loss */
    const char *unseen;        /* a sentence on what could not be seen, or NULL */
};

/* The most memory that a process had, whatever the selection. */
struct profile_peak {
    uint32_t process;         /* its position in `processes` */
    uint64_t committed_bytes; /* from VirtualAlloc */
    bool is_known;            /* the rest; see struct record_memory */
    bool is_of_touched_pages;
    uint64_t process_bytes;
    uint64_t unseen_bytes; /* what that has over the peaks of the heap and of commits together */
};

/* What the user asked for. See report/load/selection.h. */
struct selection {
    struct vector threads, modules, phases, processes; /* of strings; any of each list will do */
    const char *from, *to;
    bool critical_path; /* see report/load/critical_path.h */
    bool own;           /* see report/load/own.h */
    bool interpreter;   /* keep its own frames; see report/load/interpreter.h */
};

enum profile_flag {
    PROFILE_LINES = 1,      /* fill in levels, and the sites' `file` and `line`, which takes time */
    PROFILE_NO_INLINES = 2, /* inlined code counts as the function that holds it */
    PROFILE_LISTINGS = 4,   /* fill in `listings` */
    PROFILE_TIMELINE = 8,   /* fill in `intervals` and `counters`; a range of time implies it */
    /* Fill in `waits`, with PROFILE_TIMELINE. A waker may be in any process, so those that the
       selection leaves out are loaded too, and dropped when it is applied. Without that part,
       any recording that has timed waits turns both flags on. */
    PROFILE_WAITS = 1 << 24,
    PROFILE_UNSELECTED = 1 << 25, /* the caller will apply the selection */
    PROFILE_MOMENTS = 1 << 26,    /* fill in `moments`; a range of time implies it */
};

/* The flags that load a topic beside the samples. The critical path cancels them. */
#define PROFILE_TOPIC(topic) (UINT32_C(16) << (topic))
#define PROFILE_ALL_TOPICS (PROFILE_TOPIC(TOPIC_COUNT) - PROFILE_TOPIC(TOPIC_WALL + 1))

struct profile {
    uint32_t flags;            /* profile_flag */
    uint32_t main_module;      /* the first recording's exe, or 0 */
    uint32_t slot_count;       /* of `columns` */
    uint32_t unfinished_count; /* recordings of a process that was killed or still runs */
    /* Each holds the struct of its name. Item 0 of these stands for "none". */
    struct vector modules, functions, nodes, sites, levels, threads, phases, locks, files;
    struct vector tallies, arcs, intervals, counters;
    struct vector lock_intervals;
    struct vector moments; /* see report/model/moments.h */
    struct vector peaks;
    struct vector processes; /* profile_process: one to a recording */

    /* Of uint64_t, by a tally's slot. Past its end, a column has only zeros. */
    struct vector columns[MEASURE_COUNT];
    struct profile_topic topics[TOPIC_COUNT];
    struct profile_waits *waits; /* see report/model/waits.h */

    struct selection selection;
    struct time_range range;  /* the selected one, or the whole run */
    uint64_t ownerless_calls; /* that --thread dropped, since their thread is not known */
    /* The amounts in the selection; those of them whose stacks are cut short; those outside it. */
    uint64_t whole[MEASURE_COUNT], cut[MEASURE_COUNT], left_out[MEASURE_COUNT];
    struct group_store *groups; /* see report/model/group.h */

    struct record_header header; /* the first recording's, with the counters and flags of all */
    size_t recording_count;
    uint64_t elapsed_ns;    /* of each file, or each folder's run from start to end, summed */
    size_t other_run_count; /* recordings in those folders that are of other runs */
    size_t set_size, set_position; /* of a set of runs, and of the one that was loaded; or 0 */
    bool set_ends_oddly;       /* that run was loaded for how it ended, and not as the fastest */
    const char *unreadable;    /* a file there that may be of the run and was left out, or NULL */
    const char *other_runtime; /* see report/model/other_runtimes.h */
    uint64_t page_faults;      /* of the chosen processes, whatever else is selected */
    uint32_t min_rate_hz, max_rate_hz;
    bool follows_commits, has_commits;         /* some recording could hold them; some does */
    bool lacks_page_faults, lacks_kernel_time; /* one of the chosen processes does */
    bool has_i686;
    bool has_wrappers;           /* the heap, locks, waits or I/O were profiled */
    bool has_patched_calls;      /* counted by thunks made at run time */
    bool has_built_in_calls;     /* counted by -pg or an import library */
    uint64_t overbilled_threads; /* with more CPU time than they lived; see report/model/checks.h */
    uint64_t overbilled_ns;      /* CPU time that cannot have been used */
    /* Whatever the selection: all CPU time, and the profiler's part of it. */
    uint64_t recorded_ns, overhead_ns;
    uint64_t counting_ns;  /* likewise, and in no tally: see record/reader_counting.c */
    uint64_t idle_pool_ns; /* wall-clock time in no tally: see report/load/idle_pool.h */
    struct listings listings;
    struct table file_index, named_code_index;
    struct table module_index, function_index, node_index, arc_index, phase_index, lock_index;
};

/* A number's item in one of the vectors: PROFILE_AT(profile, function, 3). */
#define PROFILE_AT(profile, kind, number) \
    ((struct profile_##kind *)(profile)->kind##s.items + (number))

static inline struct profile_tally *tally_at(const struct profile *profile, size_t position)
{
    return (struct profile_tally *)profile->tallies.items + position;
}

static inline struct profile_process *process_at(const struct profile *profile, size_t position)
{
    return (struct profile_process *)profile->processes.items + position;
}

static inline struct profile_function *node_function(const struct profile *profile, uint32_t node)
{
    return PROFILE_AT(profile, function, PROFILE_AT(profile, node, node)->function);
}

static inline const struct profile_site *level_site(const struct profile *profile, uint32_t level)
{
    return PROFILE_AT(profile, site, PROFILE_AT(profile, level, level)->site);
}

/* The name of a function's module; empty for a pseudo-function. */
static inline const char *module_name_of(const struct profile *profile, uint32_t function)
{
    return PROFILE_AT(profile, module, PROFILE_AT(profile, function, function)->module)->name;
}

/* In one of the system's DLLs, whose files and lines are read only with PROFILE_LINES. */
bool function_is_of_system(const struct profile *profile, const struct profile_function *function);

/* Some form of the function's name, followed by its mark. */
const char *function_marked(const struct profile_function *function, const char *name);

/* The user's own innermost function on a tally's stack; or with none, its innermost of all. */
static inline uint32_t tally_owner(const struct profile *profile, const struct profile_tally *tally)
{
    uint32_t owner = PROFILE_AT(profile, node, tally->node)->owner;
    return PROFILE_AT(profile, node, owner ? owner : tally->node)->function;
}

/* False where --module leaves out the function whose self the amount is. */
static inline bool tally_counts(const struct profile_tally *tally, enum measure measure)
{
    return !(tally->flags &
             (measures[measure].goes_to_own_code ? TALLY_OWNER_LEFT_OUT : TALLY_LEAF_LEFT_OUT));
}

static inline uint64_t tally_amount_in_any_module(const struct profile *profile,
                                                  const struct profile_tally *tally,
                                                  enum measure measure)
{
    const struct vector *column = &profile->columns[measure];
    return tally->slot < column->count ? ((const uint64_t *)column->items)[tally->slot] : 0;
}

static inline uint64_t tally_amount(const struct profile *profile,
                                    const struct profile_tally *tally, enum measure measure)
{
    return tally_counts(tally, measure) ? tally_amount_in_any_module(profile, tally, measure) : 0;
}

/* Makes room for so many more tallies with times, which are then added more quickly. */
void tallies_reserve(struct profile *profile, size_t count);

/* Adds a tally that has no amounts yet. */
struct profile_tally *tally_add(struct profile *profile, struct profile_tally tally);

void tally_set(struct profile *profile, const struct profile_tally *tally, enum measure measure,
               uint64_t amount);

/* Its samples and its time on both clocks, in any module. Setting them also sets what it waited. */
struct times tally_times(const struct profile *profile, const struct profile_tally *tally);
void tally_set_times(struct profile *profile, const struct profile_tally *tally,
                     struct times times);

/* Whether it is in a wait, or in a system call that spent most of its time off a core. */
bool tally_mostly_waits(const struct profile *profile, const struct profile_tally *tally);

/* Whether its topic was loaded, and some chosen process has that. Kernel time is a part of CPU
 * time, so all must have it. */
static inline bool profile_has(const struct profile *profile, enum measure measure)
{
    if (measure_is_of_commits(measure) && !profile->follows_commits)
        return false;
    if (measure == MEASURE_KERNEL)
        return !profile->lacks_kernel_time;
    return measure_is_sampled(measure) || profile->topics[measures[measure].topic].recording_count;
}

/* Whether it also deserves a column or a button. Most programs commit no pages themselves. */
static inline bool profile_offers(const struct profile *profile, enum measure measure)
{
    return profile_has(profile, measure) &&
           (!measure_is_of_commits(measure) || profile->has_commits);
}

/* False for a function of a module that the selection leaves out. */
bool profile_shows(const struct profile *profile, uint32_t function);

/* Such as "eval > gc"; for phase 0, "[no phase]". */
const char *phase_path(const struct profile *profile, uint32_t phase);

/* Process CPU time that neither a tally nor the sampler accounts for. */
uint64_t profile_unexplained_ns(const struct profile *profile);

/* Whether so much of the selected CPU time was the kernel's that text for people shows it. */
bool profile_kernel_is_notable(const struct profile *profile);

double profile_achieved_hz(const struct profile *profile);

#endif
