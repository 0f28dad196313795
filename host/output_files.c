/* host/output_files.c: stages and replaces output files. */
#include "host/output_files.h"

#include "host/host.h"
#include "support/message.h"

#include <errno.h>
#include <string.h>

void outputs_discard(struct output *outputs, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (outputs[i].staged_path)
            host_remove(outputs[i].staged_path);
        outputs[i].staged_path = NULL;
    }
}

static void check(struct output *outputs, size_t count, size_t index, int error)
{
    if (!error)
        return;
    outputs_discard(outputs, count);
    fail("cannot write %s: %s; %s", outputs[index].path,
         error == ENODEV ? "it is a pipe or a device" : strerror(error),
         error == EFBIG ? "raise the limit with 'ulimit -f', or choose another place"
                        : "choose another place");
}

void outputs_stage(struct output *outputs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        check(outputs, count, i,
              host_write_new(outputs[i].path, outputs[i].bytes, outputs[i].size,
                             &outputs[i].staged_path));
}

void outputs_write(struct output *outputs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        check(outputs, count, i, host_check_replaceable(outputs[i].path));
    outputs_stage(outputs, count);
    for (size_t i = 0; i < count; i++) {
        check(outputs, count, i, host_replace(outputs[i].staged_path, outputs[i].path));
        outputs[i].staged_path = NULL;
    }
}
