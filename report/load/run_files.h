/* report/load/run_files.h: the list of a run's recordings. */
#ifndef REPORT_LOAD_RUN_FILES_H
#define REPORT_LOAD_RUN_FILES_H

#include "base/vector.h"

/* The recordings that one operand stands for. All of it is in the arena. */
struct run_files {
    const char **paths; /* the first process's comes first */
    size_t count;
    size_t other_count;     /* recordings of other runs that a folder holds too */
    const char *unreadable; /* a file that may be of this run, and is no recording; or NULL */
    const char *bundle;     /* the one file that holds them all (see bundle.h), or NULL */
    /* All the runs of its set, in the order in which they ran, and its place among them. There are
       none for a run by itself. */
    const struct run_files *set;
    size_t set_size, set_position;
    bool set_ends_oddly; /* its last run ended differently from its first */
};

/* Each run of its set; or else the run itself. */
static inline size_t run_files_run_count(const struct run_files *files)
{
    return files->set ? files->set_size : 1;
}

static inline const struct run_files *run_files_run(const struct run_files *files, size_t position)
{
    return files->set ? &files->set[position] : files;
}

#endif
