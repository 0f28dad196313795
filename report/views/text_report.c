/* report/views/text_report.c: prints the heading, and picks the view. */
#include "report/model/checks.h"
#include "report/views/heading.h"
#include "report/views/views.h"
#include "support/message.h"

void text_report(FILE *out, const struct profile *profile, const struct view *view)
{
    if (!view->layout.csv) {
        fputs(heading_of(profile), out);
        if (view->wall)
            fprintf(out, "Wall:     %.3f s summed over all threads, %.3f s of it waiting\n",
                    seconds_of(profile->cost.wall_ns), seconds_of(profile->wait_ns));
        fputc('\n', out);
    } else if (!view->wall && checks_sample_advice(profile)) {
        warn_user("%s", checks_sample_advice(profile));
    }
    if (view->focus.count)
        callers_view(out, profile, view);
    else if (view->grouping == BY_PHASE)
        phases_view(out, profile, view);
    else if (view->wall)
        wall_view(out, profile, view);
    else
        flat_view(out, profile, view);
}
