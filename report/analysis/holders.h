/* report/analysis/holders.h: what the holders of locks did while they kept others waiting. Needs
   PROFILE_TIMELINE. */
#ifndef REPORT_ANALYSIS_HOLDERS_H
#define REPORT_ANALYSIS_HOLDERS_H

#include "report/analysis/busy_in.h"
#include "report/model/group.h"

struct holders {
    struct busy_index samples;
    struct vector holds;
};

/* Open it before a selection drops samples that a hold spans, as --module and --phase do. */
struct holders holders_open(const struct profile *profile);
void holders_free(struct holders *holders);

/* Returns a struct busy for each of the rows, by position, to be freed. It is all zeros where too
   few samples fell inside the row's holds. */
struct vector holders_busy(const struct holders *holders, const struct groups *groups);

#endif
