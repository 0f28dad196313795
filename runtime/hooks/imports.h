/* runtime/hooks/imports.h: counts the DLL calls of the modules that TICKPROF_CALLS names. */
#ifndef RUNTIME_HOOKS_IMPORTS_H
#define RUNTIME_HOOKS_IMPORTS_H

#include "runtime/core/profiler.h"

/* Finds the functions through which imports are resolved late. Call it before imports_patch. */
void imports_open(struct profiler *profiler);

/* Patches the module if it is named, and counts its losses. The caller holds the loader's lock. */
void imports_patch(struct module *module);

/* The module's pages were protected or gone, so imports_patch did not finish. */
void imports_note_unreadable(struct module *module);

#endif
