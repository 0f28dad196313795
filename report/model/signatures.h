/* report/model/signatures.h: gives a C++ function one name in all the builds that are compared.

   GCC's debug information has no mangled name for a static function. So it has its parameters
   where the symbol table lists it, and only its bare name in a build that always inlines it. */
#ifndef REPORT_MODEL_SIGNATURES_H
#define REPORT_MODEL_SIGNATURES_H

#include "report/model/profile.h"

/* Completes each bare `full_name` from the other profiles, if they have just one such function in
   a source file of that name. Call it before marks_apply. */
void signatures_share(struct profile *profiles, size_t count);

#endif
