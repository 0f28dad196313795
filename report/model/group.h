/* report/model/group.h: the one group-by, behind every table, tree and comparison.

   A grouping is a tree of places, each of which belongs to a row, and it puts each tally at a
   place. For functions that is the call tree, and for threads a place to each thread. From that it
   works out any measure's self, total and own amount in each row, when one is first asked for.

   report/model/keys.h makes the usual groupings. All last until the profile changes or is freed. */
#ifndef REPORT_MODEL_GROUP_H
#define REPORT_MODEL_GROUP_H

#include "report/model/profile.h"

enum part {
    PART_SELF,  /* of the tallies at its places; or its own, for a measure that goes to own code */
    PART_TOTAL, /* of those at or under them, each once, so that recursion counts once */
    PART_OWN,   /* what --own would give it as self */
    PART_COUNT
};

struct row {
    const char *name;
    /* What it stands for: a number in one of the profile's lists, and what narrows that down. */
    uint32_t number;
    uint32_t thread, call, lock;
    uint32_t rva, line;
    const char *file;

    uint64_t calls; /* that it received; or, for a line, thread or process, made */
    bool has_uncounted_calls;
    bool is_left_out;     /* by the selection */
    bool is_always_shown; /* even with no amounts */
    bool comes_last;
    uint64_t rank, second_rank; /* see rows_sort */

    /* A copy of a row still leads to its amounts. */
    struct groups *groups;
    uint32_t position;
};

/* A parent comes before its children. Place 0 is the root. */
struct place {
    uint32_t parent, row;
    uint32_t owner; /* the innermost place from here up that is the user's own code, or 0 */
    uint32_t first_child, next_sibling; /* these three after groups_link */
    bool is_outermost;                  /* no place above it has its row */
};

struct groups {
    const struct profile *profile;
    struct vector rows; /* row 0 stands for none */
    struct vector places;
    struct vector leaves;        /* uint32_t: each tally's place */
    const struct groups *source; /* whose leaves it shares, or NULL */
    /* Its rows are code, so --module chooses among them and leaves their amounts as they are. */
    bool is_of_code;

    bool is_linked;
    struct vector sums[MEASURE_COUNT];
    struct table row_index, place_index;
    struct groups *older;
};

enum { MAX_KEYS = 24 };

struct group_store {
    struct groups *newest;
    struct groups *by_key[MAX_KEYS];
};

/* An empty grouping, in which every tally is at the root. */
struct groups *groups_new(const struct profile *profile);

/* One with the same places and tallies, but with no rows yet: the caller sets each place's. */
struct groups *groups_derive(const struct groups *source);

/* These return positions. groups_add_row always adds; the others only what is new. */
uint32_t groups_add_row(struct groups *groups, struct row row);
uint32_t groups_row(struct groups *groups, struct row row);
uint32_t groups_place(struct groups *groups, uint32_t parent, uint32_t row);

static inline struct row *row_at(const struct groups *groups, size_t position)
{
    return (struct row *)groups->rows.items + position;
}

static inline struct place *place_at(const struct groups *groups, size_t position)
{
    return (struct place *)groups->places.items + position;
}

/* Fills in the links of the places, which must not change afterwards. */
void groups_link(struct groups *groups);

/* Returns a uint64_t for each place, to be freed: the amount of the selection's tallies at it; or
   with PART_TOTAL at or under it. PART_OWN moves each to its owner. `in_any_module` ignores
   --module. */
struct vector groups_by_place(const struct groups *groups, enum part part, enum measure measure,
                              bool in_any_module);

/* Sums any figure of the tallies, given by their positions, as `measure` is summed. Returns
   PART_COUNT of uint64_t for each row, to be freed. */
struct vector groups_sum_like(struct groups *groups, enum measure measure, const uint64_t *figures);

uint64_t row_amount(const struct row *row, enum part part, enum measure measure);

/* Whether it has some of any measure of that topic. */
bool row_has(const struct row *row, enum part part, enum topic topic);

/* Whether its count of calls is only a part of them. */
static inline bool row_calls_are_partial(const struct row *row)
{
    return row->calls && row->has_uncounted_calls;
}

/* Sorts a vector of rows by `rank`, `second_rank`, calls and name, after `comes_last`. */
void rows_sort(struct vector *rows);

/* Sums the whole profile, and frees its groupings. Call it whenever its tallies have changed. */
void profile_sum(struct profile *profile);

void groups_free_all(struct group_store *store);

#endif
