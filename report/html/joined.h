/* report/html/joined.h: the stacks of all the runs in a comparison, as one tree. */
#ifndef REPORT_HTML_JOINED_H
#define REPORT_HTML_JOINED_H

#include "report/analysis/comparison.h"

/* What a frame stands for: a function, a process, or the callers that cut stacks lack. */
struct joined_label {
    const char *name, *full_name;
    uint32_t module;
    bool is_process;
    bool only_starts_threads; /* in every run that has it */
};

/* All zeros is an empty one. Item 0 of each list stands for "none". */
struct joined_names {
    struct vector modules; /* strings */
    struct vector labels;
    struct table module_index, label_index;
};

/* One run, with the label of each of its functions and processes. A process with label 0 has
   no frame. */
struct joined_run {
    const struct profile *profile;
    uint32_t *functions, *processes;
};

struct joined_stack {
    uint32_t leaf;
    uint32_t owner; /* the innermost place that is the user's own code, or else the leaf */
};

struct joined {
    const struct joined_names *names;
    const struct joined_run *runs;
    size_t run_count;
    struct groups *tree; /* a row's position is its label; it has no tallies */
    struct vector stacks;
    uint32_t **stack_of; /* by run, then by tally */
};

/* Returns its label, which it adds if that is new. */
uint32_t joined_function(struct joined_names *names, struct matched_name matched);

static inline struct joined_label *joined_label_at(const struct joined_names *names, uint32_t label)
{
    return (struct joined_label *)names->labels.items + label;
}

/* Whether comparison_processes gives them more than one name. A lone one needs no frame. */
bool joined_needs_processes(const struct comparison *comparison);

/* Labels one side of a comparison by function. */
struct joined_run joined_run_of(struct joined_names *names, const struct comparison *comparison,
                                enum side side, bool with_processes);

/* Call it once all the runs have their labels. With `skips_starters`, a function that only starts
   threads has a place only at the end of a stack. */
struct joined joined_make(struct joined_names *names, const struct joined_run *runs,
                          size_t run_count, bool skips_starters);

/* These return vectors to be freed, with `run_count` amounts to each stack or place. The arguments
   are as for groups_by_place. */
struct vector joined_by_stack(const struct joined *joined, enum measure measure,
                              bool in_any_module);
struct vector joined_by_place(const struct joined *joined, enum part part, enum measure measure,
                              bool in_any_module);

static inline uint64_t *joined_amounts(const struct joined *joined, const struct vector *amounts,
                                       size_t position)
{
    return (uint64_t *)amounts->items + position * joined->run_count;
}

/* Adds each run's amount to its sum. */
void joined_add(const struct joined *joined, uint64_t *sums, const uint64_t *amounts);

void joined_free(struct joined *joined);
void joined_names_free(struct joined_names *names);

#endif
