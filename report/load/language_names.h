/* report/load/language_names.h: what a runtime's name for a function tells. */
#ifndef REPORT_LOAD_LANGUAGE_NAMES_H
#define REPORT_LOAD_LANGUAGE_NAMES_H

#include "record/reader.h"

/* The name as the language's users would write it. It may be the record's own, or in the arena. */
const char *language_name_of(const struct record_named_function *record);

/* Whether the recording says that it is a library's, or it is one that a library generates. */
bool language_name_is_library(const struct record_named_function *record);

#endif
