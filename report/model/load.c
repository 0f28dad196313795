/* report/model/load.c: reads, names and aggregates each recording in turn. */
#include "report/model/load.h"

#include "report/model/aggregate.h"

void profile_load(struct profile *profile, const char *const *paths, size_t count, uint32_t flags)
{
    profile_init(profile, flags);
    for (size_t i = 0; i < count; i++) {
        struct input input;
        input_open(&input, paths[i]);
        struct names names = names_resolve(profile, &input);
        aggregate_recording(profile, &input.recording, &names);
        names_free(&names);
        input_close(&input);
    }
    names_demangle_microsoft(profile);
    aggregate_sums(profile);
}
