/* runtime/hooks/notices.h: the loader's notices that a thread or the process starts or ends. */
#ifndef RUNTIME_HOOKS_NOTICES_H
#define RUNTIME_HOOKS_NOTICES_H

#include "runtime/core/threads.h"

/* `reason` is DLL_THREAD_ATTACH or one of its kin. The caller holds the loader's lock. */
void notices_receive(struct profiler *profiler, uint32_t reason);

/* That of the program's last thread, once all have ended. */
uint32_t notices_last_exit_code(const struct profiler *profiler);

#endif
