/* host/output_files.h: writes a set of files so that a failure leaves no partial one. */
#ifndef HOST_OUTPUT_FILES_H
#define HOST_OUTPUT_FILES_H

#include <stddef.h>

struct output {
    const char *path;
    const void *bytes;
    size_t size;
    const char *staged_path; /* starts as NULL */
};

/* Writes each under a new name that starts with its path. On failure, removes them and fails. */
void outputs_stage(struct output *outputs, size_t count);

/* Stages them all, then moves each into place. */
void outputs_write(struct output *outputs, size_t count);

/* Removes what is staged. */
void outputs_discard(struct output *outputs, size_t count);

#endif
