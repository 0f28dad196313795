/* report/load/bundle.h: one file that holds the recordings of a run, or of a set of runs.
   docs/internals/recording.md has its layout.

   Each recording in it has a path of its own, such as all.tick#2#gmon.out.40.tick, which input_read
   takes like any other. */
#ifndef REPORT_LOAD_BUNDLE_H
#define REPORT_LOAD_BUNDLE_H

#include "base/vector.h"
#include "host/host.h"

enum { BUNDLE_MAX_RUNS = 100 };

struct bundle_member {
    const char *path;
    uint32_t run; /* from 0, in the order in which they ran */
};

/* Whether a file's first bytes are those of a bundle. */
bool bundle_starts(struct host_file file);

/* Fills an empty vector of bundle_member, run by run. Returns NULL, with none for a file that is no
   bundle; or else what is wrong with it, as a clause that follows its name. */
const char *bundle_list(const char *path, struct vector *members);

/* The file that holds a recording: its bundle, or else `path` itself. */
const char *bundle_file_of(const char *path);

/* As host_read, which it calls for a path that is not a member's. */
int bundle_read(struct host_file *file, const char *path, uint64_t max_bytes);

/* All zeros is an empty one. */
struct bundle_writer {
    struct vector entries, contents;
};

/* Add the runs in order, and each one's first process first. */
void bundle_add(struct bundle_writer *writer, uint32_t run, const char *path,
                struct host_file recording);

/* Returns the file's bytes, to be freed, and leaves the writer empty. */
struct vector bundle_finish(struct bundle_writer *writer);

#endif
