/* runtime/entry/cygwin_fork.h: profiles the child of a Cygwin fork afresh. */
#ifndef RUNTIME_ENTRY_CYGWIN_FORK_H
#define RUNTIME_ENTRY_CYGWIN_FORK_H

#include "runtime/primary.h"

/* As runtime_start, for the program's own first call; it also prepares this copy for a fork. */
const struct runtime_vtable *fork_aware_start(bool all_threads);

#endif
