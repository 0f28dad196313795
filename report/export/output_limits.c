/* report/export/output_limits.c: refuses a gmon.out that cannot hold the profile. */
#include "report/export/output_limits.h"

#include "support/arena.h"
#include "support/message.h"

void limits_encode_gmon(struct gmon_profile *profile, struct vector *file, const char *name)
{
    need_memory(!profile->failed);
    if (!gmon_figures_fit(profile))
        fail("%s cannot hold so much time or so many calls; use tickprof report instead", name);
    if (!gmon_encode(profile, file))
        fail("%s would not fit in memory or in 1 GiB; use tickprof report instead", name);
}
