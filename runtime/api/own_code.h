/* runtime/api/own_code.h: names the code that a program generates. tickprof.h has the contracts. */
#ifndef RUNTIME_API_OWN_CODE_H
#define RUNTIME_API_OWN_CODE_H

#include "runtime/core/profiler.h"

int32_t own_code_add(struct profiler *profiler, const void *address, size_t bytes,
                     const char *name);
int32_t own_code_remove(struct profiler *profiler, const void *address);

#endif
