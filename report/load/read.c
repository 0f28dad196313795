/* report/load/read.c: turns each way that a recording can be unreadable into a message. */
#include "report/load/read.h"

#include "base/bytes.h"
#include "host/file_state.h"
#include "include/tickprof.h"
#include "report/load/bundle.h"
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
    if (strcmp(path + stem_bytes, ".tick") != 0 || host_map(&file, arena_string(path, stem_bytes)))
        return false;
    host_unmap(&file);
    return true;
}

/* Windows allows 255 UTF-16 units, and each takes up to three bytes. */
enum { MAX_FILE_NAME_BYTES = 3 * 255, MAX_PATH_BYTES = 3 * 32768 };

enum { MAX_COPY_TRIES = 100 };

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
    uint16_t *depths = must_extend(&list, count, sizeof *depths);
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

/* Refuses a well-formed recording that holds what the runtime never writes, and that would make the
   work out of all proportion to its size. */
static void check_limits(const struct input *input)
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

enum recording_status input_open_bytes(struct input *input, const char *path, const void *bytes,
                                       size_t size)
{
    *input = (struct input){.path = path};
    enum recording_status status = recording_open(&input->recording, bytes, size);
    if (status == RECORDING_OK)
        status = packed_open(&input->packed, &input->recording, (struct record_span){bytes, size});
    if (status != RECORDING_OK)
        recording_close(&input->recording);
    return status;
}

const struct namer_input *input_names(struct input *input)
{
    if (!input->names.recording)
        input->names = (struct namer_input){input->path, &input->recording, &input->packed,
                                            addresses_list(&input->recording)};
    return &input->names;
}

/* The Windows path in a placeholder, or NULL for any other file. */
static const char *path_in_placeholder(struct host_file file)
{
    const struct record_header *header = file.bytes;
    if (file.size <= sizeof *header ||
        memcmp(header->magic, RECORD_PLACEHOLDER_MAGIC, sizeof header->magic) != 0)
        return NULL;
    return arena_string((const char *)(header + 1),
                        (size_t)min_u64(file.size - sizeof *header, MAX_PATH_BYTES));
}

int input_read(struct host_file *file, const char *path, uint64_t max_bytes)
{
    int error = bundle_read(file, path, max_bytes);
    const char *elsewhere = path_in_placeholder(*file);
    /* Only on a drive: a file must not make us open a network share. */
    const char *local =
        elsewhere && *elsewhere && elsewhere[1] == ':' ? host_local_path(elsewhere) : NULL;
    struct host_file recording;
    if (local && !host_read(&recording, local, max_bytes)) {
        host_unmap(file);
        *file = recording;
    }
    return error;
}

static bool are_equal(struct host_file a, struct host_file b)
{
    return a.size == b.size && (!a.size || memcmp(a.bytes, b.bytes, a.size) == 0);
}

/* While a recording is copied, its process may add a record to one chunk and refer to it from a
   later one. So a copy that is not sound counts only once the next is the same. */
static int open_copy(struct input *input, const char *path, enum recording_status *status)
{
    struct host_file_facts facts;
    struct host_file earlier = {0};
    if (host_read_facts(path, &facts) && facts.bytes > RECORD_MAX_BYTES)
        return EFBIG;
    for (uint32_t tries = 0; tries < MAX_COPY_TRIES; tries++) {
        struct host_file file;
        int error = input_read(&file, path, RECORD_MAX_BYTES);
        if (error == EAGAIN)
            continue;
        if (!error)
            *status = input_open_bytes(input, path, file.bytes, file.size);
        input->file = file;
        bool is_settled = error || (*status != RECORDING_CUT && *status != RECORDING_DAMAGED) ||
                          are_equal(file, earlier);
        host_unmap(&earlier);
        if (is_settled)
            return error;
        earlier = file;
    }
    host_unmap(&earlier);
    return EAGAIN;
}

void input_open(struct input *input, const char *path)
{
    enum recording_status status = RECORDING_OK;
    int error = open_copy(input, path, &status);
    if (error == EAGAIN)
        fail("%s keeps changing; read it once its process has ended", path);
    if (error == EFBIG || error == ENOMEM)
        fail("%s %s", path, problems[error == EFBIG ? RECORDING_TOO_LARGE : RECORDING_NO_MEMORY]);
    if (error == ENOENT && has_gmon_beside(path))
        fail("%s does not exist, though a file for gprof does; if the program was linked with the "
             "compiler's own -pg library, link it again with -L and tickprof's lib folder",
             path);
    if (error == ENOENT)
        fail("%s does not exist; run a profiled program first, or name its recording", path);
    if (error == ENODEV)
        fail("%s is a pipe or a device; save the recording to a file first", path);
    if (error)
        fail("cannot read %s: %s", path, strerror(error));
    if (input->file.size >= 4 && memcmp(input->file.bytes, "gmon", 4) == 0)
        fail("%s is a gmon.out file for gprof, not a tickprof recording; pass the file beside it "
             "that ends in .tick",
             path);
    if (bundle_starts(input->file))
        fail("%s holds several recordings, of processes that have ended; read it with tickprof "
             "report",
             path);
    if (path_in_placeholder(input->file))
        fail("%s has not been copied to this network share, as its program still runs or was "
             "killed; the recording is %s on the machine that ran it",
             path, path_in_placeholder(input->file));
    if ((status == RECORDING_EMPTY || status == RECORDING_INCOMPLETE) && has_gmon_beside(path))
        fail("%s %s, or give plain gprof %.*s, which holds the whole run", path, problems[status],
             (int)(strlen(path) - strlen(".tick")), path);
    if (status != RECORDING_OK)
        fail("%s %s", path, problems[status]);
    check_limits(input);
}

void input_open_growing(struct input *input, const char *path)
{
    enum { TRIES = 10, PAUSE_MS = 20 };
    for (uint32_t tries = 0; tries < TRIES; tries++) {
        enum recording_status status = RECORDING_OK;
        if (open_copy(input, path, &status))
            break;
        if (status == RECORDING_OK) {
            check_limits(input);
            return;
        }
        host_unmap(&input->file);
        host_sleep(PAUSE_MS);
    }
    input_open(input, path);
}

void input_close(struct input *input)
{
    addresses_free(&input->names.addresses);
    packed_close(&input->packed);
    recording_close(&input->recording);
    host_unmap(&input->file);
}

uint32_t *id_map_for(const struct vector *list)
{
    return arena_alloc((list->count + 1) * sizeof(uint32_t));
}
