/* runtime/hooks/redirects.h: stands a wrapper before named functions of DLLs, in the import tables
   of other modules. A counting thunk goes in front of the wrapper.

   The program may keep a wrapper's address, or be inside one, when the profile ends. So a wrapper
   must always pass its call on, and must look whether the profile runs both before and after. */
#ifndef RUNTIME_HOOKS_REDIRECTS_H
#define RUNTIME_HOOKS_REDIRECTS_H

#include "runtime/core/profiler.h"

/* For wrappers. */
#define CALLER __builtin_return_address(0)
#define SLOW_PATH static __attribute__((noinline))

/* A function may be in either file of these pairs, and does the same in both. */
#define REDIRECT_KERNEL "kernel32.dll\0kernelbase.dll"
#define REDIRECT_CYGWIN "cygwin1.dll\0msys-2.0.dll"

struct redirect {
    const char *name; /* as it is imported, from whichever DLL or API set */
    /* The file that holds its code, after forwarders: ntdll.dll for HeapAlloc. See LASTING. */
    const char *dlls;
    any_function *wrapper;
    any_function **real; /* set before the first call to the wrapper; names may share one */
    /* NULL, or another export of that file which the wrapper needs. */
    const char *other_name;
    any_function **other;
};

#define REDIRECT_ENTRY(name, dlls, wrapper, real, other_name, other)                         \
    {                                                                                        \
        name, dlls, (any_function *)(wrapper), (any_function **)(void *)&(real), other_name, \
            (any_function **)(void *)&(other)                                                \
    }

/* These last as long as a profile, and take `real` from the slot. */
#define REDIRECT_WITH(name, dlls, wrapper, real, other_name, other) \
    REDIRECT_ENTRY(name, dlls "\0", wrapper, real, other_name, other)
#define REDIRECT(name, dlls, wrapper, real) REDIRECT_WITH(name, dlls, wrapper, real, NULL, real)

/* This one stays for good, and takes only a slot that holds `real`. So it leaves a slot that
   another tool has taken, and all slots once dllhook/ntdll_patch.h has changed `real`. */
#define LASTING(name, wrapper, real) REDIRECT_ENTRY(name, NULL, wrapper, real, NULL, real)

/* Either all of the list is LASTING, or none. It must be static. */
struct redirect_set {
    const struct redirect *list;
    size_t count;
    bool (*covers)(const struct module *module); /* whose imports; NULL for all, if LASTING */
};

#define REDIRECT_SET(list, covers) ((struct redirect_set){list, COUNT_OF(list), covers})

/* For `covers`. The program includes its C runtimes, but not the rest of Windows or Cygwin's DLL.
 */
bool redirects_anywhere(const struct module *module);
bool redirects_in_program(const struct module *module);
bool redirects_in_libraries_too(const struct module *module); /* the program, and Cygwin's DLL */
bool redirects_in_system(const struct module *module);

/* `names` has a terminator after each, and another at its end. A name that ends in * stands for all
   that start so, as it does in a redirect's `dlls`. `module` may be NULL. */
bool redirects_is_one_of(const struct module *module, const char *names);

/* Before modules are prepared. LASTING sets come first, and the next profile clears the others. */
void redirects_add(struct redirect_set set);
void redirects_clear(void);

/* With the loader's lock, under the fault guard. The first two return false if a slot is locked. */
bool redirects_apply(const struct module_map *modules, const struct module *module,
                     struct redirect_set set);
bool redirects_apply_all(const struct module_map *modules, const struct module *module);
void redirects_undo(const struct module *module);

/* The real function behind a profile's wrapper; for any other address, that address. */
uintptr_t redirects_real_of(uintptr_t address);

#endif
