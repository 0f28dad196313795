/* report/model/load.c: reads, names and aggregates each recording in turn. */
#include "report/model/load.h"

#include "report/model/aggregate.h"
#include "report/model/short_name.h"

void profile_load(struct profile *profile, const char *const *paths, size_t count, uint32_t flags)
{
    profile_init(profile, flags);
    struct namer namer = {.flags = NAMER_FILLS_CACHE |
                                   (flags & PROFILE_LINES ? NAMER_SYSTEM_LINES : 0U)};
    for (size_t i = 0; i < count; i++) {
        struct input input;
        input_open(&input, paths[i]);
        struct names names = names_resolve(profile, &namer, input_names(&input));
        if (flags & PROFILE_LISTINGS)
            listings_add(&profile->listings, paths[i], &input.recording, &input.packed);
        aggregate_recording(profile, &input.recording, &names);
        names_free(&names);
        input_close(&input);
    }
    namer_free(&namer);
    names_demangle_microsoft(profile);
    FOR_EACH (struct profile_function, function, &profile->functions) {
        function->full_name = function->name;
        function->short_name = function->symbol ? short_name_of(function->name) : function->name;
    }
    aggregate_sums(profile);
}
