/* report/analysis/endings.h: whether two runs did the same work, as far as their processes tell. */
#ifndef REPORT_ANALYSIS_ENDINGS_H
#define REPORT_ANALYSIS_ENDINGS_H

#include "report/analysis/comparison.h"

/* Adds a note for each way in which a process of that side was cut short, is missing, or ended
   unlike its counterpart. Those that leave no verdict go through comparison_refuse. */
void endings_check(struct comparison *comparison, enum side side);

#endif
