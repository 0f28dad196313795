/* report/model/classify.h: tells the program's own functions from the system's and the C runtime's.
 */
#ifndef REPORT_MODEL_CLASSIFY_H
#define REPORT_MODEL_CLASSIFY_H

#include "report/model/profile.h"

/* Sets each function's `is_library` and `only_starts_threads`. */
void roles_assign(struct profile *profile);

#endif
