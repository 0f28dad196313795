/* runtime/hooks/faults.h: the runtime's vectored exception handler. It takes the faults of guarded
   jobs, which the program must not see, and lets a thread go on after a stack overflow. */
#ifndef RUNTIME_HOOKS_FAULTS_H
#define RUNTIME_HOOKS_FAULTS_H

#include "record/modules.h"

/* Installs the handler. Returns false if memory ran out. */
bool faults_open(void);

/* Keeps the handler ahead of those that the module adds. As intercept_imports. */
bool faults_intercept(struct module *module);

#endif
