/* report/model/marks.h: says what a function's name stands for, where the name alone does not. */
#ifndef REPORT_MODEL_MARKS_H
#define REPORT_MODEL_MARKS_H

#include "report/model/profile.h"

/* Sets each function's `file_tail` and `mark`, alike in all the profiles, and makes its `name` the
   whole name, with the mark if that `is_shown`. JSON shows none, as it has fields for them.
   Named code with a namesake in its own file has its line in both, as in app.js:16. */
void marks_apply(struct profile *profiles, size_t count, bool is_shown);

/* The last `parts` parts of a path. */
const char *marks_path_tail(const char *path, uint32_t parts);

#endif
