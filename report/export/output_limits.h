/* report/export/output_limits.h: the limits on exported files, which docs/internals/reports.md
 * states. */
#ifndef REPORT_EXPORT_OUTPUT_LIMITS_H
#define REPORT_EXPORT_OUTPUT_LIMITS_H

#include "gmon/file.h"

enum {
    LIMIT_OUTPUT_BYTES = 1 << 30,
    LIMIT_EXPORTED_FRAMES = 250000000, /* in a format that writes each stack out in full */
    LIMIT_GMON_FILES = 4096
};

/* As gmon_encode, but fails with the cause. `name` is what the user calls the file. */
void limits_encode_gmon(struct gmon_profile *profile, struct vector *file, const char *name);

#endif
