/* runtime/output/losses.h: tells the user, once each, what the profile lacks. */
#ifndef RUNTIME_OUTPUT_LOSSES_H
#define RUNTIME_OUTPUT_LOSSES_H

#include "record/reader.h"

/* For a new profile. */
void losses_forget(void);

/* Notes that a redirection was refused which counts no calls, such as that of ExitProcess. */
void losses_note_refusal(void);

/* Notes that the profile ends `gap_ns` after the sampler's last round. */
void losses_note_stopped_sampler(uint64_t gap_ns);

/* Marks the recording if memory has run out, and tells of imports that were not redirected. Not
   from inside the loader. */
void losses_catch_up(void);

/* Tells of everything that the header counts, and of modules that were named in vain. At the end,
   after the files have been written. */
void losses_warn(void);

void losses_warn_of_deep_stacks(const struct recording *recording);

/* Without a module's file, its link-time addresses are not known. */
void losses_warn_of_unread_file(const struct record_module *module);

#endif
