/* report/model/classify.h: tells the program's own functions from the system's and the C runtime's.
 */
#ifndef REPORT_MODEL_CLASSIFY_H
#define REPORT_MODEL_CLASSIFY_H

#include "report/model/toolchain_code.h"

/* The system's DLLs, and the language runtimes that programs ship in their own folders. */
bool classify_is_library_module(const struct profile_module *module);

/* Sets its `is_library` and `is_own`. */
void classify_function(const struct profile *profile, struct toolchain_code *known,
                       struct profile_function *function);

/* Sets each function's `is_library`, `is_own` and `only_starts_threads`; then classify_stacks. */
void classify_functions(struct profile *profile);

/* The one rule for "your own code": sets the `owner` of each node and level, and `has_own_code`. */
void classify_stacks(struct profile *profile);

/* Sets each tally's `call`, and how long it waited. Call it once, after classify_functions. */
void classify_waits(struct profile *profile);

#endif
