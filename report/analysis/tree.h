/* report/analysis/tree.h: the call tree from either end, pruned to its costliest rows. */
#ifndef REPORT_ANALYSIS_TREE_H
#define REPORT_ANALYSIS_TREE_H

#include "report/model/profile.h"

/* Under a row are the functions that it called; or, bottom-up, those that called it. */
enum tree_direction { TREE_NONE, TREE_TOP_DOWN, TREE_BOTTOM_UP };

#define TREE_MIN_PERCENT 0.5

struct tree_row {
    const char *name;
    uint32_t function;    /* 0 stands for the callers that cut stacks lack */
    uint32_t depth;       /* from 0 */
    uint32_t child_count; /* of those that were kept */
    uint32_t pruned_count;
    uint64_t total_ns;  /* of the stacks that start (bottom-up: end) with the path to this row */
    uint64_t self_ns;   /* of those that hold nothing more */
    uint64_t pruned_ns; /* of the children that were not kept */
    bool is_recursive;  /* its calls to itself are part of this row */
};

struct tree {
    struct vector rows;   /* each is followed by those under it, the costliest first */
    struct tree_row root; /* above the rows of depth 0 */
    uint64_t min_ns;      /* TREE_MIN_PERCENT of the whole */
    size_t max_rows;      /* the limit that was applied, or 0 where `min_ns` was */
};

/* Keeps the `max_rows` costliest rows. For 0 it keeps those of at least `min_ns`, or a few if there
   are none. Functions that only start threads are passed over. With `heap`, that figure stands in
   place of nanoseconds. The caller frees `rows`. */
struct tree tree_of(const struct profile *profile, enum tree_direction direction, bool wall,
                    enum heap_figure heap, size_t max_rows);

#endif
