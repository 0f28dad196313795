/* report/model/read.c: turns each way that a recording can be unreadable into a message. */
#include "report/model/read.h"

#include "base/bytes.h"
#include "report/export/output_limits.h"
#include "support/arena.h"
#include "support/message.h"

#include <errno.h>
#include <string.h>

static const char *const problems[] = {
    [RECORDING_EMPTY] = "is empty; profile the program again",
    [RECORDING_FOREIGN] = "is not a tickprof recording; pass the file that ends in .tick",
    [RECORDING_NEWER] = "was written by a newer tickprof; upgrade to read it",
    [RECORDING_CUT] = "has been cut short; copy it again, or profile the program again",
    [RECORDING_DAMAGED] = "is damaged; copy it again, or profile the program again",
    [RECORDING_INCOMPLETE] = "is incomplete: a full disk, a quota or a file size limit stopped its "
                             "growth; make room and profile the program again",
    [RECORDING_TOO_LARGE] = "is too large for a recording (over 1 GiB); check that it is the "
                            "right file",
    [RECORDING_NO_MEMORY] = "does not fit in memory; close other programs and try again"};

/* A link without -L quietly takes the compiler's own library, which leaves only a gmon.out. */
static bool has_gmon_beside(const char *path)
{
    size_t stem_bytes = strlen(path) - min_u64(strlen(path), strlen(".tick"));
    struct host_file file;
    if (strcmp(path + stem_bytes, ".tick") != 0 || host_map(&file, store_string(path, stem_bytes)))
        return false;
    host_unmap(&file);
    return true;
}

void input_open(struct input *input, const char *path)
{
    input->path = path;
    int error = host_map_within(&input->file, path, RECORD_MAX_BYTES);
    if (error == EFBIG || error == ENOMEM)
        fail("%s %s", path, problems[error == EFBIG ? RECORDING_TOO_LARGE : RECORDING_NO_MEMORY]);
    if (error == ENOENT && has_gmon_beside(path))
        fail("%s does not exist, though a file for gprof does; if the program was linked with the "
             "compiler's own -pg library, link it again with -L and tickprof's lib folder",
             path);
    if (error == ENOENT)
        fail("%s does not exist; run a profiled program first, or name its recording", path);
    if (error == EISDIR)
        fail("%s is a folder; name the recording in it, such as gmon.out.tick", path);
    if (error == ENODEV)
        fail("%s is a pipe or a device; save the recording to a file first", path);
    if (error)
        fail("cannot read %s: %s", path, strerror(error));
    if (input->file.size >= 4 && memcmp(input->file.bytes, "gmon", 4) == 0)
        fail("%s is a gmon.out file for gprof, not a tickprof recording; pass the file beside it "
             "that ends in .tick",
             path);
    enum recording_status status =
        recording_open(&input->recording, input->file.bytes, input->file.size);
    if ((status == RECORDING_EMPTY || status == RECORDING_INCOMPLETE) && has_gmon_beside(path))
        fail("%s %s, or give plain gprof %.*s, which holds the whole run", path, problems[status],
             (int)(strlen(path) - strlen(".tick")), path);
    if (status != RECORDING_OK)
        fail("%s %s", path, problems[status]);
    limits_check_input(input);
}

void input_close(struct input *input)
{
    recording_close(&input->recording);
    host_unmap(&input->file);
}
