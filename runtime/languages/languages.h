/* runtime/languages/languages.h: starts and ends the support for every language runtime. */
#ifndef RUNTIME_LANGUAGES_LANGUAGES_H
#define RUNTIME_LANGUAGES_LANGUAGES_H

#include "runtime/core/profiler.h"

/* Once the recording is open, and before modules are prepared. */
void languages_open(struct profiler *profiler);

/* Forgets all names of code. No thread may be in the runtime. */
void languages_close(struct profiler *profiler);

#endif
