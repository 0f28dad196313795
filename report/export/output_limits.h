/* report/export/output_limits.h: refuses, before the work starts, what would take the command out
   of bounds. docs/command.md states these limits. */
#ifndef REPORT_EXPORT_OUTPUT_LIMITS_H
#define REPORT_EXPORT_OUTPUT_LIMITS_H

#include "gmon/file.h"
#include "report/model/read.h"

enum {
    LIMIT_OUTPUT_BYTES = 1 << 30,
    LIMIT_EXPORTED_FRAMES = 250000000, /* in a format that writes each stack out in full */
    LIMIT_GMON_FILES = 4096
};

/* Fails for a recording that is well formed, but holds what the runtime never writes and would
   make the work out of all proportion to its size. */
void limits_check_input(const struct input *input);

/* As gmon_encode, but fails with the cause. `name` is what the user calls the file. */
void limits_encode_gmon(struct gmon_profile *profile, struct vector *file, const char *name);

#endif
