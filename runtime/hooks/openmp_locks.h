/* runtime/hooks/openmp_locks.h: the program's calls to OpenMP's locks and `critical` sections, in
   GCC's libgomp, Microsoft's vcomp and LLVM's libomp. */
#ifndef RUNTIME_HOOKS_OPENMP_LOCKS_H
#define RUNTIME_HOOKS_OPENMP_LOCKS_H

#include "runtime/core/profiler.h"

/* For the start of a profile, after lock_calls_redirect and before modules are prepared. */
void openmp_locks_redirect(struct profiler *profiler);

#endif
