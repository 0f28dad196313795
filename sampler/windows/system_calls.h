/* sampler/windows/system_calls.h: tells from an address whether its thread is in a wait or a system
 * call. */
#ifndef SAMPLER_WINDOWS_SYSTEM_CALLS_H
#define SAMPLER_WINDOWS_SYSTEM_CALLS_H

#include "sampler/unwind/unwind.h"
#include "sampler/window.h"

/* A thread in the kernel is seen at the stub in ntdll or win32u through which it entered. */
enum activity activity_of(const struct walk *walk);

/* Whether the innermost frame has just entered the system, by a stub with no known name. */
bool may_be_blocked(const struct walk *walk, const struct module_map *modules);

#endif
