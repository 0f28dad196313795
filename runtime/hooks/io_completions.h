/* runtime/hooks/io_completions.h: wrappers of the ways to learn that an overlapped call has ended.
 */
#ifndef RUNTIME_HOOKS_IO_COMPLETIONS_H
#define RUNTIME_HOOKS_IO_COMPLETIONS_H

#include "runtime/core/profiler.h"

void io_completions_redirect(struct profiler *profiler);

/* Returns an APC routine that notes the call's end and then calls `routine`; NULL for NULL. */
any_function *io_completions_wrap_apc(any_function *routine);

/* For the `covers` of Win32 functions, which kernel32 passes on through imports of its own. */
bool io_completions_is_above_kernel(const struct module *module);

#endif
