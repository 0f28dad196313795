/* runtime/api/profil.h: the classic histogram in the program's own buffer. */
#ifndef RUNTIME_API_PROFIL_H
#define RUNTIME_API_PROFIL_H

#include "runtime/core/profiler.h"

/* As profil in tickprof.h; a NULL buffer stops it. */
int32_t profil_set(struct profiler *profiler, char *buffer, size_t bytes, size_t offset,
                   uint32_t scale);

#endif
