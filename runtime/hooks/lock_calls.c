/* runtime/hooks/lock_calls.c: wrappers of the functions of locks, which serve both the lock
   profile and the timing of waits.

   One that takes a lock tries it first, and records a wait only if that fails. One that releases a
   lock records its caller only if a thread is waiting. A wait on a condition variable releases a
   lock, and is no contention, even as it takes the lock back. */
#include "runtime/hooks/lock_calls.h"

#include "runtime/core/waits.h"
#include "runtime/hooks/redirects.h"
#include "runtime/hooks/signal_calls.h"
#include "runtime/hooks/wait_calls.h"

#include <string.h>

enum { PTHREAD_BUSY = 16, PTHREAD_DEADLOCK_WINDOWS = 36, PTHREAD_DEADLOCK_CYGWIN = 45 };

static struct profiler *owner;

typedef void NTAPI lock_function(void *lock);
typedef BOOLEAN NTAPI try_function(void *lock);

/* As the detail of a signal. Only an exclusive release lets a waiting reader in. */
enum lock_use { USE_SECTION, USE_EXCLUSIVE, USE_SHARED };

/* The locks that winpthreads takes are its own business. */
static bool is_above_pthreads(const struct module *module)
{
    return redirects_in_program(module) &&
           !text_same_caseless(record_module_name(module->record), "libwinpthread-1.dll");
}

/* Waits are timed in more modules than locks are profiled in. A labelled call is the program's,
   though a library that jumps to the lock's function leaves a wrapper as the caller. */
static bool is_profiled_as_lock(const void *caller)
{
    if (!profiler_is_running(owner) || !owner->settings.locks)
        return false;
    const struct thread_state *state = waits_thread(owner);
    const struct module *module = state && !state->lock_label.caller
                                      ? module_map_find(&owner->modules, (uintptr_t)caller)
                                      : NULL;
    return !module || is_above_pthreads(module);
}

static struct wait_object object_of(const void *lock, enum lock_use use)
{
    return (struct wait_object){(uintptr_t)lock, .kind = use == USE_SECTION
                                                             ? RECORD_WAIT_FOR_CRITICAL_SECTION
                                                             : RECORD_WAIT_FOR_SRW_LOCK};
}

SLOW_PATH void wait_for(lock_function *take, void *lock, enum lock_use use, const void *caller)
{
    struct lock_span span = {0};
    struct wait_object object = object_of(lock, use);
    struct timed_wait wait = {
        .objects = &object, .count = 1, .detail = use == USE_SHARED ? USE_EXCLUSIVE : 0};
    waits_begin(waits_thread(owner), &wait, caller);
    if (is_profiled_as_lock(caller))
        locks_begin_wait(owner, &span, lock,
                         use == USE_SECTION ? RECORD_CRITICAL_SECTION : RECORD_SRW_LOCK, caller);
    take(lock);
    locks_end_wait(owner, &span, WAIT_GOT_LOCK);
    waits_end(owner, &wait, 0);
}

SLOW_PATH void release_awaited(lock_function *release, void *lock, enum lock_use use,
                               const void *caller)
{
    struct lock_span hold = {0};
    if (use != USE_SECTION || ((const CRITICAL_SECTION *)lock)->RecursionCount <= 1) {
        locks_end_hold(owner, &hold, lock);
        waits_note_signal(waits_thread(owner), object_of(lock, use), WAKES_ALL, use, caller);
    }
    release(lock);
    locks_record_hold(owner, &hold, caller);
}

/* For a release that is part of a longer call. */
static void note_release(const void *lock, const void *caller)
{
    struct lock_span hold;
    if (!locks_may_be_awaited(owner, lock))
        return;
    locks_end_hold(owner, &hold, lock);
    locks_record_hold(owner, &hold, caller);
}

/* Defines on_take_NAME and on_release_NAME, and the pointers that they call. */
#define NT_LOCK(name, use)                                           \
    static lock_function *real_take_##name, *real_release_##name;    \
    static try_function *real_try_##name;                            \
    static void NTAPI on_take_##name(void *lock)                     \
    {                                                                \
        if (!LIKELY(real_try_##name(lock)))                          \
            wait_for(real_take_##name, lock, use, CALLER);           \
    }                                                                \
    static void NTAPI on_release_##name(void *lock)                  \
    {                                                                \
        if (LIKELY(!locks_may_be_awaited(owner, lock)))              \
            real_release_##name(lock);                               \
        else                                                         \
            release_awaited(real_release_##name, lock, use, CALLER); \
    }

NT_LOCK(section, USE_SECTION)
NT_LOCK(exclusive, USE_EXCLUSIVE)
NT_LOCK(shared, USE_SHARED)

static BOOL(WINAPI *real_sleep_on_section)(void *condition, void *lock, DWORD ms);
static BOOL(WINAPI *real_sleep_on_srw)(void *condition, void *lock, DWORD ms, ULONG flags);

static BOOL sleep_on(void *condition, void *lock, DWORD ms, const ULONG *srw_flags,
                     const void *caller)
{
    enum lock_use use = !srw_flags                                        ? USE_SECTION
                        : *srw_flags & CONDITION_VARIABLE_LOCKMODE_SHARED ? USE_SHARED
                                                                          : USE_EXCLUSIVE;
    struct wait_object object = {(uintptr_t)condition, .kind = RECORD_WAIT_FOR_CONDITION};
    struct timed_wait wait = {.objects = &object, .count = 1};
    struct thread_state *state = waits_thread(owner);
    waits_begin(ms ? state : NULL, &wait, caller);
    waits_note_signal(state, object_of(lock, use), WAKES_ALL, use, caller);
    note_release(lock, caller);
    BOOL was_woken = srw_flags ? real_sleep_on_srw(condition, lock, ms, *srw_flags)
                               : real_sleep_on_section(condition, lock, ms);
    waits_end(owner, &wait, waits_end_of_call(was_woken));
    return was_woken;
}

static BOOL WINAPI on_sleep_on_section(void *condition, void *lock, DWORD ms)
{
    return sleep_on(condition, lock, ms, NULL, CALLER);
}

static BOOL WINAPI on_sleep_on_srw(void *condition, void *lock, DWORD ms, ULONG flags)
{
    return sleep_on(condition, lock, ms, &flags, CALLER);
}

static DWORD(WINAPI *real_wait)(HANDLE object, DWORD ms);
static DWORD make_wait(const struct handle_wait *call, DWORD ms)
{
    return real_wait(*call->handles, ms);
}

static DWORD(WINAPI *real_wait_alertably)(HANDLE object, DWORD ms, BOOL alertable);
static DWORD make_wait_alertably(const struct handle_wait *call, DWORD ms)
{
    return real_wait_alertably(*call->handles, ms, call->is_alertable);
}

/* A try has all the effects of the wait where it succeeds, an abandoned mutex's status too. */
static DWORD wait_for_object(const struct handle_wait *call)
{
    HANDLE object = *call->handles;
    if (!is_profiled_as_lock(call->caller) ||
        (waits_thread(owner) &&
         waits_object_of(threads_current(), object).kind != RECORD_WAIT_FOR_MUTEX))
        return wait_calls_wait_for_one(owner, call);
    DWORD outcome = call->make(call, 0);
    struct lock_span wait = {0};
    if (outcome != WAIT_TIMEOUT || !call->ms)
        return outcome;
    if (profiler_is_running(owner) && wait_objects_kind_of(object) == RECORD_WAIT_FOR_MUTEX)
        locks_begin_wait(owner, &wait, object, RECORD_WIN32_MUTEX, call->caller);
    outcome = wait_calls_wait_for_one(owner, call);
    locks_end_wait(owner, &wait,
                   outcome == WAIT_OBJECT_0 || outcome == WAIT_ABANDONED ? WAIT_GOT_LOCK
                   : outcome == WAIT_FAILED                              ? WAIT_WAS_REFUSED
                                                                         : WAIT_GAVE_UP);
    return outcome;
}

static DWORD WINAPI on_wait(HANDLE object, DWORD ms)
{
    return wait_for_object(&(struct handle_wait){make_wait, CALLER, &object, 1, .ms = ms});
}

static DWORD WINAPI on_wait_alertably(HANDLE object, DWORD ms, BOOL alertable)
{
    return wait_for_object(&(struct handle_wait){make_wait_alertably, CALLER, &object, 1, ms,
                                                 .is_alertable = alertable});
}

/* Its count is 1 while it is free, and falls with each taking. Not every handle allows a query. */
SLOW_PATH bool is_taken_again(HANDLE mutex)
{
    struct {
        LONG count;
        BOOLEAN is_ours, is_abandoned;
    } basic;
    return NT_SUCCESS(nt.query_mutex(mutex, 0, &basic, sizeof basic, NULL)) && basic.count < 0;
}

static BOOL(WINAPI *real_release_mutex)(HANDLE mutex);
static BOOL WINAPI on_release_mutex(HANDLE mutex)
{
    struct lock_span hold = {0};
    if (locks_may_be_awaited(owner, mutex) && !is_taken_again(mutex))
        locks_end_hold(owner, &hold, mutex);
    struct noted_signal signal = signal_calls_note(mutex, WAKES_ALL, 0, CALLER);
    BOOL was_held = real_release_mutex(mutex);
    if (was_held)
        locks_record_hold(owner, &hold, CALLER);
    else
        waits_withdraw_signal(owner, &signal);
    return was_held;
}

typedef int32_t mutex_function(void *mutex);
typedef int32_t timed_function(void *mutex, const void *deadline);

/* Only one of the two functions is given, and the second comes with a deadline. */
SLOW_PATH int32_t wait_for_pthread(mutex_function *take, timed_function *take_by, void *mutex,
                                   const void *deadline, const void *caller)
{
    struct lock_span wait;
    locks_begin_wait(owner, &wait, mutex, RECORD_PTHREAD_MUTEX, caller);
    int32_t error = take ? take(mutex) : take_by(mutex, deadline); /* NOLINT(*CallAndMessage) */
    bool is_refused = error == PTHREAD_DEADLOCK_WINDOWS || error == PTHREAD_DEADLOCK_CYGWIN;
    locks_end_wait(owner, &wait,
                   is_refused ? WAIT_WAS_REFUSED
                   : error    ? WAIT_GAVE_UP
                              : WAIT_GOT_LOCK);
    return error;
}

SLOW_PATH int32_t unlock_awaited(mutex_function *release, void *mutex, const void *caller)
{
    struct lock_span hold;
    locks_end_hold(owner, &hold, mutex);
    int32_t error = release(mutex);
    if (!error)
        locks_record_hold(owner, &hold, caller);
    return error;
}

/* Since mingw-w64 13 these names end in the width of the deadline's seconds. */
#define TIMED_WRAPPERS(dll, bits)                                                                 \
    static timed_function *real_##dll##_timedlock##bits;                                          \
    static int32_t (*real_##dll##_timedwait##bits)(void *condition, void *mutex,                  \
                                                   const void *deadline);                         \
    static int32_t on_##dll##_timedlock##bits(void *mutex, const void *deadline)                  \
    {                                                                                             \
        int32_t error = real_##dll##_try(mutex);                                                  \
        if (error != PTHREAD_BUSY)                                                                \
            return error ? real_##dll##_timedlock##bits(mutex, deadline) : 0;                     \
        return wait_for_pthread(NULL, real_##dll##_timedlock##bits, mutex, deadline, CALLER);     \
    }                                                                                             \
    static int32_t on_##dll##_timedwait##bits(void *condition, void *mutex, const void *deadline) \
    {                                                                                             \
        note_release(mutex, CALLER);                                                              \
        return real_##dll##_timedwait##bits(condition, mutex, deadline);                          \
    }

#define PTHREAD_WRAPPERS(dll)                                                          \
    static mutex_function *real_##dll##_lock, *real_##dll##_try, *real_##dll##_unlock; \
    static int32_t (*real_##dll##_wait)(void *condition, void *mutex);                 \
    static int32_t on_##dll##_lock(void *mutex)                                        \
    {                                                                                  \
        int32_t error = real_##dll##_try(mutex);                                       \
        if (LIKELY(error != PTHREAD_BUSY))                                             \
            return error ? real_##dll##_lock(mutex) : 0;                               \
        return wait_for_pthread(real_##dll##_lock, NULL, mutex, NULL, CALLER);         \
    }                                                                                  \
    static int32_t on_##dll##_unlock(void *mutex)                                      \
    {                                                                                  \
        return LIKELY(!locks_may_be_awaited(owner, mutex))                             \
                   ? real_##dll##_unlock(mutex)                                        \
                   : unlock_awaited(real_##dll##_unlock, mutex, CALLER);               \
    }                                                                                  \
    static int32_t on_##dll##_wait(void *condition, void *mutex)                       \
    {                                                                                  \
        note_release(mutex, CALLER);                                                   \
        return real_##dll##_wait(condition, mutex);                                    \
    }                                                                                  \
    TIMED_WRAPPERS(dll, )

PTHREAD_WRAPPERS(mingw)
TIMED_WRAPPERS(mingw, 32)
TIMED_WRAPPERS(mingw, 64)
PTHREAD_WRAPPERS(cygwin)

#define IN_NTDLL(name, take, try_take, release)                                                  \
    REDIRECT_WITH(take, "ntdll.dll", on_take_##name, real_take_##name, "Rtl" try_take,           \
                  real_try_##name),                                                              \
        REDIRECT_WITH("Rtl" take, "ntdll.dll", on_take_##name, real_take_##name, "Rtl" try_take, \
                      real_try_##name),                                                          \
        REDIRECT(release, "ntdll.dll", on_release_##name, real_release_##name),                  \
        REDIRECT("Rtl" release, "ntdll.dll", on_release_##name, real_release_##name)

#define TIMED_IN_PTHREADS(dll, file, bits)                                                  \
    REDIRECT_WITH("pthread_mutex_timedlock" #bits, file, on_##dll##_timedlock##bits,        \
                  real_##dll##_timedlock##bits, "pthread_mutex_trylock", real_##dll##_try), \
        REDIRECT("pthread_cond_timedwait" #bits, file, on_##dll##_timedwait##bits,          \
                 real_##dll##_timedwait##bits)

#define IN_PTHREADS(dll, file)                                                          \
    REDIRECT_WITH("pthread_mutex_lock", file, on_##dll##_lock, real_##dll##_lock,       \
                  "pthread_mutex_trylock", real_##dll##_try),                           \
        REDIRECT("pthread_mutex_unlock", file, on_##dll##_unlock, real_##dll##_unlock), \
        REDIRECT("pthread_cond_wait", file, on_##dll##_wait, real_##dll##_wait),        \
        TIMED_IN_PTHREADS(dll, file, )

void lock_calls_redirect(struct profiler *profiler)
{
    static const struct redirect list[] = {
        IN_NTDLL(section, "EnterCriticalSection", "TryEnterCriticalSection",
                 "LeaveCriticalSection"),
        IN_NTDLL(exclusive, "AcquireSRWLockExclusive", "TryAcquireSRWLockExclusive",
                 "ReleaseSRWLockExclusive"),
        IN_NTDLL(shared, "AcquireSRWLockShared", "TryAcquireSRWLockShared", "ReleaseSRWLockShared"),
        REDIRECT("SleepConditionVariableCS", REDIRECT_KERNEL, on_sleep_on_section,
                 real_sleep_on_section),
        REDIRECT("SleepConditionVariableSRW", REDIRECT_KERNEL, on_sleep_on_srw, real_sleep_on_srw),
        REDIRECT("WaitForSingleObject", REDIRECT_KERNEL, on_wait, real_wait),
        REDIRECT("WaitForSingleObjectEx", REDIRECT_KERNEL, on_wait_alertably, real_wait_alertably),
        REDIRECT("ReleaseMutex", REDIRECT_KERNEL, on_release_mutex, real_release_mutex)};
    static const struct redirect of_pthreads[] = {
        IN_PTHREADS(mingw, "libwinpthread-1.dll"),
        TIMED_IN_PTHREADS(mingw, "libwinpthread-1.dll", 32),
        TIMED_IN_PTHREADS(mingw, "libwinpthread-1.dll", 64), IN_PTHREADS(cygwin, REDIRECT_CYGWIN)};
    owner = profiler;
    /* The waits of pthreads are timed where they reach Windows, so also where it is linked in. */
    redirects_add(REDIRECT_SET(list, profiler->settings.waits ? redirects_in_libraries_too
                                                              : is_above_pthreads));
    if (profiler->settings.locks)
        redirects_add(REDIRECT_SET(of_pthreads, is_above_pthreads));
}

static bool note_import(void *context, const struct pe_import *import)
{
    /* winpthreads' own thread code needs all of these, and hardly any other does. */
    static const char *const names[] = {"SetProcessAffinityMask", "SetThreadContext",
                                        "OutputDebugStringA"};
    uint32_t *missing = context;
    for (size_t i = 0; import->name && i < COUNT_OF(names); i++)
        if (strcmp(import->name, names[i]) == 0)
            *missing &= ~(1U << i);
    return true;
}

void lock_calls_note_module(const struct profiler *profiler, const struct module *module)
{
    uint32_t missing = 7;
    if (profiler->settings.locks && is_above_pthreads(module))
        pe_each_import(&module->image, PE_IMPORTS, note_import, &missing);
    if (!missing)
        module->record->flags |= RECORD_MODULE_HAS_PTHREADS;
}
