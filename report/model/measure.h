/* report/model/measure.h: the table of all that can be measured on a stack.

   A profile holds a column of amounts to each measure. Every grouping, filter, view and export
   goes by this table, and so serves any measure in it. */
#ifndef REPORT_MODEL_MEASURE_H
#define REPORT_MODEL_MEASURE_H

#include <stdbool.h>
#include <stdint.h>

/* The measures that one report shows together, and that one flag, such as --heap, asks for. */
enum topic { TOPIC_CPU, TOPIC_WALL, TOPIC_HEAP, TOPIC_LOCKS, TOPIC_IO, TOPIC_COUNT };

enum measure {
    MEASURE_CPU,
    MEASURE_SAMPLES, /* taken while running */
    MEASURE_WALL,
    MEASURE_WAITED, /* the part of wall-clock time that was spent in a wait */
    MEASURE_KERNEL, /* the part of CPU time that was spent in the kernel */
    MEASURE_BYTES,
    MEASURE_ALLOCATIONS,
    MEASURE_PEAK,  /* bytes that were live at their process's peak */
    MEASURE_LEAKS, /* bytes that were live at the end of its profile, less the runtime's */
    MEASURE_LEAKED_BLOCKS,
    MEASURE_RUNTIME,         /* bytes that the language's runtime then kept for itself */
    MEASURE_COMMITTED,       /* bytes of pages from VirtualAlloc that no heap has taken */
    MEASURE_STILL_COMMITTED, /* those of them that had not been given back at the end */
    MEASURE_LOCK_WAIT,
    MEASURE_LOCK_WAITS,
    MEASURE_LONGEST_LOCK_WAIT,
    MEASURE_UNENDED_LOCK_WAITS,
    MEASURE_HOLD, /* of a lock, for as long as it kept another thread waiting */
    MEASURE_HOLDS,
    MEASURE_LONGEST_HOLD,
    MEASURE_IO_TIME,
    MEASURE_IO_CALLS, /* opens, reads and writes; and closes, flushes and listings */
    MEASURE_OPENS,
    MEASURE_QUERIES, /* the opens that only asked for attributes */
    MEASURE_READS,
    MEASURE_WRITES,
    MEASURE_READ_BYTES,
    MEASURE_WRITTEN_BYTES,
    MEASURE_FAILURES,
    MEASURE_COUNT
};

enum unit { UNIT_NS, UNIT_BYTES, UNIT_COUNT };

/* What limits a measure's accuracy. See report/analysis/comparison_noise.c. */
enum noise { NOISE_CPU_SAMPLES, NOISE_ROUNDS, NOISE_HEAP_SAMPLES, NOISE_SCHEDULER };

struct measure_info {
    enum topic topic;
    enum unit unit;
    const char *key;   /* in JSON and CSV */
    const char *title; /* of its column; NULL for one that only JSON holds */
    /* For the page: in its address, on its button, and after an amount. With no id it is not there.
     */
    const char *id, *label, *noun;
    const char *pprof_type, *callgrind_event; /* NULL if that format leaves it out */
    bool is_maximum;                          /* amounts combine as the larger, not as their sum */
    /* A thread always waits inside a library, so such an amount is the self of the user's own
       innermost function. Any other amount is the self of the innermost function of all. */
    bool goes_to_own_code;
};

struct topic_info {
    const char *name;   /* as in its flag */
    enum measure lead;  /* orders its rows, and is what a gate judges */
    enum measure count; /* the events behind `lead` */
    enum noise noise;
    const char *profile_name; /* as in "no heap profile"; NULL for what every recording holds */
    const char *variable;     /* that turns it on */
    const char *shows;        /* follows "report --heap shows" */
    const char *when_empty;   /* the start of a sentence */
    const char *help;         /* of its flag; CPU time, the default, has none */
};

extern const struct measure_info measures[MEASURE_COUNT];
extern const struct topic_info topics[TOPIC_COUNT];

/* NOLINTBEGIN(bugprone-macro-parentheses): a name cannot have them */
#define FOR_EACH_MEASURE(measure) for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline const struct topic_info *topic_of(enum measure measure)
{
    return &topics[measures[measure].topic];
}

/* Whether it comes from the samples, and so has a time axis and counted calls beside it. */
static inline bool measure_is_sampled(enum measure measure)
{
    return !topic_of(measure)->profile_name;
}

static inline bool measure_is_of_commits(enum measure measure)
{
    return measure == MEASURE_COMMITTED || measure == MEASURE_STILL_COMMITTED;
}

static inline uint64_t measure_combine(enum measure measure, uint64_t a, uint64_t b)
{
    return !measures[measure].is_maximum ? a + b : a > b ? a : b;
}

/* What follows "self_" or "total_" in a key of a tree or a comparison, where both clocks have the
   same keys. */
static inline const char *measure_key_ending(enum measure measure)
{
    return measure_is_sampled(measure) ? "seconds" : measures[measure].key;
}

static inline double seconds_of(uint64_t ns)
{
    return (double)ns / 1e9;
}

static inline double percent_of(uint64_t part, uint64_t whole)
{
    return 100 * (double)part / (double)(whole ? whole : 1);
}

/* For people, as 0.300 or 12,800,000. */
const char *amount_text(enum unit unit, uint64_t amount);

/* Likewise with its unit, as "0.300 s" or "12,800,000 bytes". */
const char *amount_with_unit(enum unit unit, uint64_t amount);

/* A count and its noun, given in the singular: "1 sample", "2,000 samples", "2 child processes". */
const char *count_text(uint64_t count, const char *noun);

/* The word that agrees with such a count, as "is" or "are". */
static inline const char *one_or_many(uint64_t count, const char *one, const char *many)
{
    return count == 1 ? one : many;
}

#endif
