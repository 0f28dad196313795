/* report/load/folder.h: finds the recordings of one run among those in a folder. */
#ifndef REPORT_LOAD_FOLDER_H
#define REPORT_LOAD_FOLDER_H

#include "report/load/run_files.h"

bool folder_exists(const char *path);

/* A file stands for itself, and a folder for the run in it that started last. Of several copies of
   one process's recording that takes one. Fails on a folder with no recording, and on a run
   that would falsely pass for the latest.

   A bundle stands for all the processes of one of its runs; see set.h. */
struct run_files folder_expand(const char *path);

/* The same for several operands, in one list. */
struct run_files folder_expand_all(const char *const *paths, size_t count);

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
