/* runtime/languages/language.h: what the profiler asks of its support for one language runtime.

   That support names functions with code_names_add(&profiler->mixed.names, ...). It then tells
   profiler->mixed.map where their code lies, or for an interpreter calls mixed_stacks_add_splicer.
   Both last only as long as the profile, so a thread of the program must first see that running. */
#ifndef RUNTIME_LANGUAGES_LANGUAGE_H
#define RUNTIME_LANGUAGES_LANGUAGE_H

#include "runtime/core/profiler.h"

/* Any of these may be NULL. */
struct language {
    /* As a profile starts, before any module is prepared: the time for redirects_add. */
    void (*open)(struct profiler *profiler);
    /* For each module, at least once, when its imports are bound; a loading one has not run yet. It
       is a job of the fault guard under the module lock, and may call only ntdll. */
    void (*note_module)(struct profiler *profiler, const struct module *module);
    /* After a profile that the process outlives, or that failed to start, perhaps before `open`. No
       thread is in the runtime. */
    void (*close)(struct profiler *profiler);
};

#endif
