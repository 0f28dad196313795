/* runtime/api/phases.h: each thread's nest of phases, and its name. tickprof.h has the contracts.
 */
#ifndef RUNTIME_API_PHASES_H
#define RUNTIME_API_PHASES_H

#include <stdbool.h>
#include <stdint.h>

enum { PHASES_REMEMBERED = 16 };

/* A thread's own. All zeros is outside any phase. */
struct phase_nest {
    const struct phase *open;
    const struct phase *recent[PHASES_REMEMBERED];
};

int32_t phase_begin(const char *name);
int32_t phase_end(void);
int32_t name_thread(const char *name);

/* Not NULL, not empty, and short enough for TICKPROF_NAME_BYTES. */
bool name_is_valid(const char *name);

/* Frees every phase. No thread may be in the runtime, and each nest must be zeroed. */
void phases_forget(void);

#endif
