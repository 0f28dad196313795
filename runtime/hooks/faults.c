/* runtime/hooks/faults.c: the runtime's vectored exception handler. */
#include "runtime/hooks/faults.h"

#include "base/bytes.h"
#include "dllhook/intercept.h"
#include "runtime/core/threads.h"
#include "win/fault_guard.h"

static void *installed;

static LONG WINAPI on_exception(EXCEPTION_POINTERS *exception)
{
    if (fault_guard_recover(exception))
        return EXCEPTION_CONTINUE_EXECUTION;
    if (exception->ExceptionRecord->ExceptionCode == EXCEPTION_STACK_OVERFLOW)
        threads_abandon_own_work();
    return EXCEPTION_CONTINUE_SEARCH;
}

bool faults_open(void)
{
    void *first = nt.add_vectored_handler(TRUE, on_exception);
    void *former = first ? __atomic_exchange_n(&installed, first, __ATOMIC_ACQ_REL) : NULL;
    if (former)
        nt.remove_vectored_handler(former);
    return first != NULL;
}

static void *NTAPI on_add_handler(ULONG first, PVECTORED_EXCEPTION_HANDLER handler)
{
    void *added = nt.add_vectored_handler(first, handler);
    if (added && first)
        faults_open();
    return added;
}

bool faults_intercept(struct module *module)
{
    any_function *real = (any_function *)nt.add_vectored_handler;
    const struct intercept intercepts[] = {
        {"AddVectoredExceptionHandler", real, (any_function *)on_add_handler},
        {"RtlAddVectoredExceptionHandler", real, (any_function *)on_add_handler}};
    return intercept_imports(module, intercepts, COUNT_OF(intercepts));
}
