/* report/load/read.h: stage 1 of 4. Opens a recording and checks it, or says why it cannot. */
#ifndef REPORT_LOAD_READ_H
#define REPORT_LOAD_READ_H

#include "host/host.h"
#include "symbols/namer.h"

/* Its parts point to each other, so it must stay where it was opened. */
struct input {
    const char *path;
    struct host_file file;
    struct recording recording;
    struct packed_data packed;
    struct namer_input names;
};

/* As bundle_read. For a placeholder on a network share it reads the local recording, if it can. */
int input_read(struct host_file *file, const char *path, uint64_t max_bytes);

/* Fails with the cause unless `path` is a sound recording. */
void input_open(struct input *input, const char *path);

/* Likewise, but tries again if the file is being made anew. */
void input_open_growing(struct input *input, const char *path);

/* Opens a recording in memory, which must outlive it. On failure there is nothing to close. */
enum recording_status input_open_bytes(struct input *input, const char *path, const void *bytes,
                                       size_t size);

/* The recording as a namer takes it. Its addresses are listed at the first call. */
const struct namer_input *input_names(struct input *input);

void input_close(struct input *input);

/* Zeros, one for each id in one of a recording's lists. They last as long as the process. */
uint32_t *id_map_for(const struct vector *list);

#endif
