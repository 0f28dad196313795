/* report/model/thread_names.h: what a thread is called, in views, by --thread and from run to run.
 */
#ifndef REPORT_MODEL_THREAD_NAMES_H
#define REPORT_MODEL_THREAD_NAMES_H

#include "report/model/profile.h"

/* Sets each thread's `start_function`. It goes by the samples alone, and is called before any
   selection, so that no measure or filter changes it. */
void threads_find_start_functions(struct profile *profile);

/* The name that the program gave it, or else its start function, or else "[unnamed threads]". */
const char *thread_key(const struct profile_thread *thread);

/* For a table or a sentence: "36 io" if the program named it, or else "36 (main)" or "36". */
const char *thread_title(const struct profile_thread *thread);

#endif
