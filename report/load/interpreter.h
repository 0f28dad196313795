/* report/load/interpreter.h: a part of the aggregate stage, for an interpreter whose program's
   frames the recording holds. */
#ifndef REPORT_LOAD_INTERPRETER_H
#define REPORT_LOAD_INTERPRETER_H

#include "record/reader.h"
#include "report/model/profile.h"

enum interpreter_part {
    INTERPRETER_NONE,
    INTERPRETER_ENTRY, /* a function that other native code has called, such as Py_Main */
    INTERPRETER_INSIDE /* it folds away, and its caller gets its time */
};

/* What a frame is of an interpreter. */
enum interpreter_part interpreter_part_of(const struct recording *recording,
                                          const struct record_frame *frame);

/* Sets `is_of_interpreter` in the profile's modules that go with the recording's interpreter. */
void interpreter_mark_modules(struct profile *profile, const struct recording *recording);

/* Whether it is an interpreter's own, or of its standard library or an installed package. */
bool interpreter_has_module(const struct recording *recording, const struct record_module *module);

#endif
