/* report/model/read.h: opens a recording's file, or says why it cannot. */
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

#endif
