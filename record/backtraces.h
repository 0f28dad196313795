/* record/backtraces.h: the reader's part that makes backtraces look like any other stack. */
#ifndef RECORD_BACKTRACES_H
#define RECORD_BACKTRACES_H

#include "record/reader.h"

/* Adds the listed frames and threads of backtraces to the recording's ordinary ones. */
enum recording_status backtraces_merge(struct recording *recording);

/* Checks the records of the heap and of locks. */
bool backtraces_users_are_valid(const struct recording *recording);

void backtraces_free(struct recording *recording);

#endif
