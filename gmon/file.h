/* gmon/file.h: writes time and calls at link-time addresses in the format that gprof reads. */
#ifndef GMON_FILE_H
#define GMON_FILE_H

#include "base/vector.h"

#include <stdint.h>

struct gmon_time {
    uint64_t address;
    uint64_t cpu_ns;
};

struct gmon_arc {
    uint64_t from_address; /* inside the call instruction */
    uint64_t to_address;
    uint64_t count;
};

/* Zero it, set the first three fields, then add times and arcs in any order; repeats add up. */
struct gmon_profile {
    uint32_t address_bytes; /* 4 or 8, as in the file that gprof is given */
    uint32_t rate_hz;
    uint32_t dice_seed;
    uint64_t filler_address; /* where an empty histogram and an empty arc go if there are none */
    uint64_t process_cpu_ns; /* of all modules; not written */
    struct vector times;
    struct vector arcs;
    bool failed; /* memory ran out */
};

void gmon_add_time(struct gmon_profile *profile, uint64_t address, uint64_t cpu_ns);
void gmon_add_arc(struct gmon_profile *profile, uint64_t from_address, uint64_t to_address,
                  uint64_t count);

/* A figure too large for its field is spread over repeated records. Returns false if there would
   be over a million of either kind, which takes 2^36 ticks or 2^52 calls. */
bool gmon_figures_fit(const struct gmon_profile *profile);

/* Appends the file to a vector of bytes. The same profile always gives the same bytes. Returns
   false if memory ran out, now or while adding, the figures do not fit, or the file would pass 1
   GiB. */
bool gmon_encode(struct gmon_profile *profile, struct vector *file);

void gmon_free(struct gmon_profile *profile);

#endif
