/* report/load/set.h: the runs in a bundle, and the one of them that it stands for. */
#ifndef REPORT_LOAD_SET_H
#define REPORT_LOAD_SET_H

#include "report/load/run_files.h"
#include "report/model/process.h"

struct bundled {
    /* The fastest run, which the machine disturbed least; or the last, if that ended differently
       from the first. */
    struct run_files files;
    struct profile_process last; /* the first process of the last run, with the bundle's path */
};

/* Adds to a vector of bundled, unless the file is no bundle. Returns as bundle_list does. */
const char *set_add_bundle(struct vector *bundles, const char *path);

/* Describes a process from the start of its recording, or returns false. `cpu_ns`, which may be
   NULL, grows by its CPU time. */
bool set_peek(const char *path, struct profile_process *process, uint64_t *cpu_ns);

/* How many of a run's child processes were cut short, or ended with a status other than 0. */
size_t set_failed_children(const struct run_files *run);

#endif
