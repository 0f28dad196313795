/* report/load/named_code.h: a part of the name stage, for the frames that the recording itself
   names: those of generated and interpreted code. */
#ifndef REPORT_LOAD_NAMED_CODE_H
#define REPORT_LOAD_NAMED_CODE_H

#include "report/model/profile.h"

/* Adds a site at a line, or 0, of the function, and returns its number. The function, and the
   module that stands for its language, are added if they are new. */
uint32_t named_code_site(struct profile *profile, const struct record_named_function *record,
                         uint32_t line);

/* The record of that module, in the arena. */
const struct record_module *named_code_module(const struct record_named_function *record);

/* The function's source file as the model has it, or NULL. */
const char *named_code_file(const struct record_named_function *record);

#endif
