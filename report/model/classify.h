/* report/model/classify.h: tells the program's own functions from the system's and the C runtime's.
 */
#ifndef REPORT_MODEL_CLASSIFY_H
#define REPORT_MODEL_CLASSIFY_H

#include "report/model/profile.h"

/* Sets each function's `is_library` and `only_starts_threads`, and each node's `has_own_code`. */
void classify_functions(struct profile *profile);

#endif
