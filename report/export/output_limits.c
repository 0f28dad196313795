/* report/export/output_limits.c: checks a recording's depth and names, and the size of its figures.
 */
#include "report/export/output_limits.h"

#include "include/tickprof.h"
#include "support/arena.h"
#include "support/message.h"

#include <string.h>

/* Windows allows 255 UTF-16 units, and each takes up to three bytes. */
enum { MAX_FILE_NAME_BYTES = 3 * 255 };

static uint32_t caller_of(const struct recording *recording, size_t id)
{
    return recording_frame(recording, id)->caller;
}

static uint32_t parent_of(const struct recording *recording, size_t id)
{
    const struct record_phase *phase = recording_phase(recording, id);
    return phase ? phase->parent : 0;
}

static bool is_deeper(const struct recording *recording, size_t count,
                      uint32_t (*above)(const struct recording *, size_t), uint32_t most)
{
    struct vector list = {0};
    uint16_t *depths = store_extend(&list, count, sizeof *depths);
    bool deeper = false;
    for (size_t id = 1; id < count && !deeper; id++) {
        depths[id] = (uint16_t)(depths[above(recording, id)] + 1);
        deeper = depths[id] > most;
    }
    vector_free(&list);
    return deeper;
}

static _Noreturn void refuse(const struct input *input, const char *what, int most,
                             const char *unit)
{
    fail("%s is damaged: it has %s more than %d %s; copy it again, or profile the program again",
         input->path, what, most, unit);
}

void limits_check_input(const struct input *input)
{
    const struct recording *recording = &input->recording;
    if (is_deeper(recording, recording->frames.count, caller_of, RECORD_MAX_FRAMES))
        refuse(input, "a stack of", RECORD_MAX_FRAMES, "frames");
    if (is_deeper(recording, recording->phases.count, parent_of, TICKPROF_MOST_DEPTH))
        refuse(input, "phases nested", TICKPROF_MOST_DEPTH, "deep");
    for (size_t id = 1; id < recording->modules.count; id++) {
        const struct record_module *module = recording_module(recording, id);
        if (module && strlen(record_module_name(module)) > MAX_FILE_NAME_BYTES)
            refuse(input, "a file name of", MAX_FILE_NAME_BYTES, "bytes");
    }
}

void limits_encode_gmon(struct gmon_profile *profile, struct vector *file, const char *name)
{
    need_memory(!profile->failed);
    if (!gmon_figures_fit(profile))
        fail("%s cannot hold so much time or so many calls; use tickprof report instead", name);
    if (!gmon_encode(profile, file))
        fail("%s would not fit in memory or in 1 GiB; use tickprof report instead", name);
}
