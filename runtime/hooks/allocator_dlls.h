/* runtime/hooks/allocator_dlls.h: the program's calls to mimalloc and jemalloc, where those are
   DLLs, for the heap profile. */
#ifndef RUNTIME_HOOKS_ALLOCATOR_DLLS_H
#define RUNTIME_HOOKS_ALLOCATOR_DLLS_H

#include "runtime/core/profiler.h"

/* For the start of a profile, before modules are prepared. */
void allocator_dlls_redirect(struct profiler *profiler);

/* For `covers`: the program, but for those DLLs. What they allocate is their own affair. */
bool allocator_dlls_in_users(const struct module *module);

/* Whether it is such a DLL, and calls to it are being counted. `module` may be NULL. */
bool allocator_dlls_is_seen(const struct module *module);

#endif
