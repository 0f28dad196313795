/* report/model/read.h: stage 1 of 4. Opens a recording and checks it, or says why it cannot. */
#ifndef REPORT_MODEL_READ_H
#define REPORT_MODEL_READ_H

#include "host/host.h"
#include "record/reader.h"

struct input {
    const char *path;
    struct host_file file;
    struct recording recording;
};

/* Fails with the cause unless `path` is a sound recording. */
void input_open(struct input *input, const char *path);
void input_close(struct input *input);

/* An address's offset in its module, or 0 outside every module. */
static inline uint32_t rva_of(const struct recording *recording, uint32_t module_id,
                              uint64_t run_address)
{
    const struct record_module *module = recording_module(recording, module_id);
    return module ? (uint32_t)(run_address - module->load_base) : 0;
}

/* Zeros, one for each id in one of a recording's lists. They last as long as the process. */
uint32_t *id_map_for(const struct vector *list);

#endif
