/* runtime/hooks/redirects.h: stands a wrapper before named functions of DLLs, in the import tables
   of every module, for as long as a profile runs. A counting thunk goes in front of the wrapper,
   and the call is counted as one to the real function.

   The program may keep a wrapper's address, or be inside one, when the profile ends. So a wrapper
   must always pass its call on, and must look whether the profile runs both before and after. */
#ifndef RUNTIME_HOOKS_REDIRECTS_H
#define RUNTIME_HOOKS_REDIRECTS_H

#include "runtime/core/profiler.h"

struct redirect {
    const char *name; /* as it is imported, from whichever DLL or API set */
    /* The file that holds its code, after forwarders: ntdll.dll for HeapAlloc. Where kernel32 has
       only a jump to kernelbase.dll, name that: kernel32's own import is then redirected. */
    const char *dll;
    any_function *wrapper;
    any_function **real; /* set before the first call to the wrapper; names may share one */
};

#define REDIRECT(name, dll, wrapper, real)                                     \
    {                                                                          \
        name, dll, (any_function *)(wrapper), (any_function **)(void *)&(real) \
    }

/* For the start of a profile, before modules are prepared. The list must last. */
void redirects_clear(void);
void redirects_add(const struct redirect *list, size_t count);

/* For the loader's hooks, under the fault guard. The first returns false if a slot is locked. */
bool redirects_apply(struct profiler *profiler, const struct module *module);
void redirects_undo(const struct module *module);

/* The real function behind a wrapper; for any other address, that address. */
uintptr_t redirects_real_of(uintptr_t address);

#endif
