/* report/model/lines.h: time and calls by source line. Needs PROFILE_LINES.

   To walk a tally's stack, from the innermost level:

       for (uint32_t at = tally->level; at; at = PROFILE_AT(profile, level, at)->parent)
           use(lines_site(profile, at));

   A counted call was made at PROFILE_AT(profile, site, arc->site). */
#ifndef REPORT_MODEL_LINES_H
#define REPORT_MODEL_LINES_H

#include "report/model/profile.h"

static inline const struct profile_site *lines_site(const struct profile *profile, uint32_t level)
{
    return PROFILE_AT(profile, site, PROFILE_AT(profile, level, level)->site);
}

struct line_sum {
    uint32_t function;
    uint32_t line;    /* 0 for all of the function's code that has none */
    const char *file; /* likewise NULL */
    uint32_t rva;     /* of one of its sites */
    struct cost self;
    struct cost total; /* of the stacks that it is on, each counted once */
    struct cost own;   /* what --own would give it as `self` */
    uint64_t wait_ns;  /* the part of `own` spent waiting */
    uint64_t calls;    /* the counted calls that it made */
};

struct line_sums {
    struct vector sums;    /* line_sum, in no order; item 0 stands for "none". Some may be zeros */
    struct vector of_site; /* uint32_t: each site's position in `sums` */
};

/* Sums the tallies and the arcs as they are now, for each function, file and line. */
struct line_sums lines_sum(const struct profile *profile);

/* Likewise, but keeps apart the addresses of a line. */
struct line_sums lines_sum_by_address(const struct profile *profile);

/* Returns a uint32_t for each level, to be freed: the innermost level of its stack that is in the
   user's own code, or 0. */
struct vector lines_own_levels(const struct profile *profile);

void lines_free(struct line_sums *lines);

static inline struct line_sum *lines_of_site(const struct line_sums *lines, uint32_t site)
{
    return (struct line_sum *)lines->sums.items + ((const uint32_t *)lines->of_site.items)[site];
}

#endif
