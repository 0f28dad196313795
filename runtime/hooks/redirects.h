/* runtime/hooks/redirects.h: stands a wrapper before named functions of DLLs, in the import tables
   of other modules, for as long as a profile runs. A counting thunk goes in front of the wrapper,
   and the call is counted as one to the real function.

   The program may keep a wrapper's address, or be inside one, when the profile ends. So a wrapper
   must always pass its call on, and must look whether the profile runs both before and after. */
#ifndef RUNTIME_HOOKS_REDIRECTS_H
#define RUNTIME_HOOKS_REDIRECTS_H

#include "runtime/core/profiler.h"

/* A function may be in either file of these pairs, and does the same in both. */
#define REDIRECT_KERNEL "kernel32.dll\0kernelbase.dll"
#define REDIRECT_CYGWIN "cygwin1.dll\0msys-2.0.dll"

struct redirect {
    const char *name; /* as it is imported, from whichever DLL or API set */
    /* The file that holds its code, after forwarders: ntdll.dll for HeapAlloc. */
    const char *dlls;
    any_function *wrapper;
    any_function **real; /* set before the first call to the wrapper; names may share one */
    /* NULL, or another export of that file which the wrapper needs. */
    const char *other_name;
    any_function **other;
};

#define REDIRECT_WITH(name, dlls, wrapper, real, other_name, other)                               \
    {                                                                                             \
        name, dlls "\0", (any_function *)(wrapper), (any_function **)(void *)&(real), other_name, \
            (any_function **)(void *)&(other)                                                     \
    }
#define REDIRECT(name, dlls, wrapper, real) REDIRECT_WITH(name, dlls, wrapper, real, NULL, real)

/* Whose imports are redirected. The program includes its C runtimes, but not the rest of Windows or
   Cygwin's DLL. The last also leaves out winpthreads' DLL, whose locks are its own business. */
enum redirect_scope { EVERYWHERE, IN_PROGRAM, IN_PROGRAM_ABOVE_PTHREADS };

bool redirects_cover(const struct module *module, enum redirect_scope scope);

/* For the start of a profile, before modules are prepared. The list must last. */
void redirects_clear(void);
void redirects_add(const struct redirect *list, size_t count, enum redirect_scope scope);

/* For the loader's hooks, under the fault guard. The first returns false if a slot is locked. */
bool redirects_apply(struct profiler *profiler, const struct module *module);
void redirects_undo(const struct module *module);

/* The real function behind a wrapper; for any other address, that address. */
uintptr_t redirects_real_of(uintptr_t address);

#endif
