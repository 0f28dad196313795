/* report/model/keys.h: what a profile can be grouped by, and its rows in order. */
#ifndef REPORT_MODEL_KEYS_H
#define REPORT_MODEL_KEYS_H

#include "report/model/group.h"

/* After each, what its rows' `number` is, and which other fields tell them apart. Where rows are
   code, the stacks that are cut short are under a place of row 0. */
enum key {
    BY_FUNCTION, /* a function, which is also the row's position; places are numbered as nodes */
    BY_THREAD,
    BY_MODULE,  /* a module; or 0 with a pseudo-function in `call`, so that the rows add up */
    BY_LINE,    /* a function; `file` and `line`. Needs PROFILE_LINES */
    BY_PHASE,   /* one to each path */
    BY_PROCESS, /* its position */
    BY_LOCK,
    BY_FILE,
    /* The rest are not for --by. */
    BY_ADDRESS,               /* as a line; `rva` */
    BY_PHASE_NAME,            /* the first phase of a name */
    BY_PHASE_AND_THREAD,      /* `thread` */
    BY_PHASE_NAME_AND_THREAD, /* likewise */
    BY_FUNCTION_AND_THREAD,   /* the innermost function; `thread` */
    BY_WAIT,                  /* the user's function; `thread`, and the `call` that it waited in */
    BY_WAITED_CALL,           /* likewise, over all threads */
    BY_LOCK_AND_LINE,         /* as the user's line; `lock` */
    KEY_COUNT
};

#define CUT_STACK_NAME "[cut stack]"

/* The values of --by, then NULL. */
extern const char *const key_names[];

/* Whether one row can be under another, so that a total is more than a self. */
static inline bool key_nests(enum key key)
{
    return key != BY_THREAD && key != BY_PROCESS && key != BY_LOCK && key != BY_FILE;
}

/* The one topic that has amounts by this key; TOPIC_CPU for a key that all have. */
static inline enum topic key_topic(enum key key)
{
    return key == BY_LOCK ? TOPIC_LOCKS : key == BY_FILE ? TOPIC_IO : TOPIC_CPU;
}

static inline bool key_is_in_function(enum key key)
{
    return key == BY_FUNCTION || key == BY_LINE;
}

struct groups *groups_by(const struct profile *profile, enum key key);

static inline const struct row *function_row(const struct profile *profile, uint32_t function)
{
    return row_at(groups_by(profile, BY_FUNCTION), function);
}

static inline const struct row *thread_row(const struct profile *profile, uint32_t thread)
{
    return row_at(groups_by(profile, BY_THREAD), (size_t)thread + 1);
}

/* The share of the whole that is a module's self; 0 if it is left out. */
double module_percent(const struct profile *profile, uint32_t module, enum measure measure);

/* Returns a vector to be freed: copies of the rows in the selection that have CPU time, calls or
   some of the measure's topic, from the largest `part` down. Functions that only start threads come
   last. */
struct vector rows_of(const struct groups *groups, enum part part, enum measure measure);

/* Of that vector, only the rows that have that part of that measure. */
struct vector rows_with(const struct groups *groups, enum part part, enum measure measure);

/* Likewise the lines of the user's own code, by what --own would give them. */
struct vector rows_of_own_lines(const struct profile *profile, enum measure measure);

#endif
