/* report/load/folder.h: finds the recordings of one run among those in a folder. */
#ifndef REPORT_LOAD_FOLDER_H
#define REPORT_LOAD_FOLDER_H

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
};

bool folder_exists(const char *path);

/* A file stands for itself, and a folder for the run in it that started last. Of several copies of
   one process's recording that takes one. Fails on a folder with no recording, and on a run
   that would falsely pass for the latest.

   A bundle stands for all the processes of its run. A set stands for its fastest run, which the
   machine disturbed least; or for its last, if that ended differently from the first. */
struct run_files folder_expand(const char *path);

/* The same for several operands, in one list. */
struct run_files folder_expand_all(const char *const *paths, size_t count);

/* How many of a run's child processes were cut short, or ended with a status other than 0. */
size_t folder_failed_children(const struct run_files *run);

/* Each run of its set; or else the run itself. */
static inline size_t run_files_run_count(const struct run_files *files)
{
    return files->set ? files->set_size : 1;
}

static inline const struct run_files *run_files_run(const struct run_files *files, size_t position)
{
    return files->set ? &files->set[position] : files;
}

/* As folder_expand, but a file also brings its process's descendants that lie beside it. */
struct run_files folder_expand_tree(const char *path);

/* Whether any of the processes was profiled after the end of `run --delay`. Only then are those
   left out that ended before it. */
bool folder_outlasts_delay(const struct run_files *files);

/* Takes those out of the list, for a reader that has no profile to leave them out of. */
void folder_drop_delay(struct run_files *files);

/* Whether a file's process is the first of its folder's latest run, and did little but start the
   others: they used over three quarters of the run's CPU time. Never fails. */
bool folder_is_led_by_launcher(const char *folder, const char *path);

#endif
