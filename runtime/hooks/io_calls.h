/* runtime/hooks/io_calls.h: the wrappers that the I/O profile puts into import tables. */
#ifndef RUNTIME_HOOKS_IO_CALLS_H
#define RUNTIME_HOOKS_IO_CALLS_H

#include "runtime/core/profiler.h"

/* Adds their redirects, if the profile that is starting has I/O on. */
void io_calls_redirect(struct profiler *profiler);

#endif
