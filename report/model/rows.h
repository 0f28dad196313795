/* report/model/rows.h: a profile's lines, in the order that reports show them. */
#ifndef REPORT_MODEL_ROWS_H
#define REPORT_MODEL_ROWS_H

#include "report/model/profile.h"

enum grouping { BY_FUNCTION, BY_THREAD, BY_MODULE, BY_LINE, BY_PHASE, BY_PROCESS };

struct row {
    const char *name;
    uint32_t number; /* in the profile's vector of that kind */
    struct cost self;
    struct cost total; /* functions and lines only */
    uint64_t calls;    /* likewise; for a line, those that it made */
    uint64_t rank_ns;  /* what it is sorted by */
    const char *file;  /* lines only; NULL where it is not known */
    uint32_t line;
    struct cost own; /* lines only, like the next; see report/model/lines.h */
    uint64_t wait_ns;
    bool comes_last;
    struct heap_cost heap, heap_total; /* see report/analysis/heap.h */
};

/* Returns a vector of rows, the costliest first, for the caller to free. Among modules, each
   pseudo-function has a row numbered 0, so that the rows add up. With `wall` the order is that of
   wall-clock time, and functions that only waited are there too. A line's name and number are its
   function's. Phases have no rows: see report/model/phase_sums.h. */
struct vector rows_of(const struct profile *profile, enum grouping grouping, bool wall);

/* The lines of the user's own code that have a file, by the CPU time that --own would give them. */
struct vector rows_of_own_lines(const struct profile *profile);

void rows_sort(struct vector *rows);

/* The name of a function's module; empty for a pseudo-function. */
const char *rows_module_name(const struct profile *profile, uint32_t function);

#endif
