/* report/model/toolchain_code.h: recognises the code that a compiler puts into a program: what
   comes from its headers, and from its static libraries. */
#ifndef REPORT_MODEL_TOOLCHAIN_CODE_H
#define REPORT_MODEL_TOOLCHAIN_CODE_H

#include "report/model/profile.h"

/* What has been worked out so far. Start with zeros. */
struct toolchain_code {
    struct table files, c_names;
};

/* Goes by the function's source file, or by its name where that does not tell. */
bool toolchain_code_has(struct toolchain_code *known, const struct profile_function *function);

/* Whether a call from Fortran into libgfortran shows as this function. `symbol` may be NULL. */
bool toolchain_code_enters_gfortran(const char *symbol);

void toolchain_code_free(struct toolchain_code *known);

#endif
