/* runtime/hooks/rwlock_calls.c: wrappers of the reader-writer locks of winpthreads and Cygwin.

   Each tries the lock first, and records a wait only if that fails. In both libraries a try
   succeeds just where the call would not have waited, so a reader passes no waiting writer. */
#include "runtime/hooks/rwlock_calls.h"

#include "runtime/core/locks.h"
#include "runtime/hooks/redirects.h"

enum { BUSY = 16, TIMED_OUT_WINDOWS = 138, TIMED_OUT_WINSOCK = 10060, TIMED_OUT_CYGWIN = 116 };

static struct profiler *owner;

typedef int32_t plain_function(void *lock);

/* In Cygwin a thread can be cancelled as it takes a lock, even a free one, but not as it tries. */
static void (*cygwin_test_cancel)(void);

static void before_cygwin_try(void)
{
    if (cygwin_test_cancel)
        cygwin_test_cancel();
}

static void before_mingw_try(void)
{
}

static enum wait_outcome outcome_of(int32_t error)
{
    if (error == TIMED_OUT_WINDOWS || error == TIMED_OUT_WINSOCK || error == TIMED_OUT_CYGWIN)
        return WAIT_GAVE_UP;
    return error ? WAIT_WAS_REFUSED : WAIT_GOT_LOCK;
}

/* Defines on_DLL_NAME. A call that is not `is_valid` is passed on, for the library to refuse. */
#define TAKE(dll, mode, name, is_valid, parameters, arguments)                        \
    static int32_t(*real_##dll##_##name) parameters; /* NOLINT(*macro-parentheses) */ \
    static int32_t on_##dll##_##name parameters                                       \
    {                                                                                 \
        before_##dll##_try();                                                         \
        int32_t error = (is_valid) ? real_##dll##_try##mode(lock) : -1;               \
        if (LIKELY(error != BUSY))                                                    \
            return error ? real_##dll##_##name arguments : 0;                         \
        struct lock_span wait;                                                        \
        locks_begin_wait(owner, &wait, lock, RECORD_PTHREAD_RWLOCK, CALLER);          \
        error = real_##dll##_##name arguments;                                        \
        locks_end_wait(owner, &wait, outcome_of(error));                              \
        return error;                                                                 \
    }

#define TAKE_TIMED(dll, mode, bits)                                                        \
    TAKE(dll, mode, timed##mode##lock##bits, deadline, (void *lock, const void *deadline), \
         (lock, deadline))

/* Since mingw-w64 13 the timed names end in the width of the deadline's seconds. */
#define WRAPPERS(mode)                                                   \
    static plain_function *real_mingw_try##mode, *real_cygwin_try##mode; \
    TAKE(mingw, mode, mode##lock, true, (void *lock), (lock))            \
    TAKE_TIMED(mingw, mode, )                                            \
    TAKE_TIMED(mingw, mode, 32)                                          \
    TAKE_TIMED(mingw, mode, 64)                                          \
    TAKE(cygwin, mode, mode##lock, true, (void *lock), (lock))           \
    TAKE_TIMED(cygwin, mode, )                                           \
    TAKE(cygwin, mode, clock##mode##lock, deadline,                      \
         (void *lock, uintptr_t clock, const void *deadline), (lock, clock, deadline))

WRAPPERS(rd)
WRAPPERS(wr)

SLOW_PATH int32_t release_awaited(plain_function *release, void *lock, const void *caller)
{
    struct lock_span hold;
    locks_end_hold(owner, &hold, lock);
    int32_t error = release(lock);
    if (!error)
        locks_record_hold(owner, &hold, caller);
    return error;
}

#define RELEASE(dll)                                                     \
    static plain_function *real_##dll##_unlock;                          \
    static int32_t on_##dll##_unlock(void *lock)                         \
    {                                                                    \
        return LIKELY(!locks_may_be_awaited(owner, lock))                \
                   ? real_##dll##_unlock(lock)                           \
                   : release_awaited(real_##dll##_unlock, lock, CALLER); \
    }

RELEASE(mingw)
RELEASE(cygwin)

#define FILE_OF_mingw "libwinpthread-1.dll"
#define FILE_OF_cygwin REDIRECT_CYGWIN

#define TAKING(dll, mode, name)                                                                   \
    REDIRECT_WITH("pthread_rwlock_" #name, FILE_OF_##dll, on_##dll##_##name, real_##dll##_##name, \
                  "pthread_rwlock_try" #mode "lock", real_##dll##_try##mode)

#define ALL_TAKING(mode)                                                                    \
    TAKING(mingw, mode, mode##lock), TAKING(mingw, mode, timed##mode##lock),                \
        TAKING(mingw, mode, timed##mode##lock32), TAKING(mingw, mode, timed##mode##lock64), \
        TAKING(cygwin, mode, mode##lock), TAKING(cygwin, mode, timed##mode##lock),          \
        TAKING(cygwin, mode, clock##mode##lock)

void rwlock_calls_redirect(struct profiler *profiler)
{
    static const struct redirect list[] = {
        ALL_TAKING(rd), ALL_TAKING(wr),
        REDIRECT("pthread_rwlock_unlock", FILE_OF_mingw, on_mingw_unlock, real_mingw_unlock),
        REDIRECT_WITH("pthread_rwlock_unlock", FILE_OF_cygwin, on_cygwin_unlock, real_cygwin_unlock,
                      "pthread_testcancel", cygwin_test_cancel)};
    owner = profiler;
    redirects_add(REDIRECT_SET(list, redirects_in_program));
}
