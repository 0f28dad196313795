/* runtime/hooks/openmp_locks.c: wrappers of OpenMP's locks and `critical` sections.

   A lock is tried first, and a wait is recorded only if that fails. A `critical` has no function
   to try it. libgomp and vcomp build it from a lock whose own wrapper records the wait, so it only
   needs a label; for libomp, which spins, the threads that come and go are counted. */
#include "runtime/hooks/openmp_locks.h"

#include "runtime/core/locks.h"
#include "runtime/hooks/redirects.h"

#include <string.h>

#define GOMP_FILES "libgomp-1.dll\0cyggomp-1.dll\0msys-gomp-1.dll"
#define VCOMP_FILES                                                                        \
    "vcomp140.dll\0vcomp140d.dll\0vcomp120.dll\0vcomp110.dll\0vcomp100.dll\0vcomp90.dll\0" \
    "vcomp.dll"
#define LLVM_FILES                                                              \
    "libomp.dll\0libiomp5md.dll\0libomp140.x86_64.dll\0libomp140d.x86_64.dll\0" \
    "libomp140.i386.dll\0libomp140d.i386.dll"

static struct profiler *owner;

typedef void lock_function(void *lock);
typedef int32_t test_function(void *lock); /* 0 if it is taken; else, of a nest lock, its depth */

/* libgomp's locks are semaphores, and a try that fails sets errno. Its import of the function that
   finds errno is redirected only to learn which C runtime that is. */
static int32_t *(*real_errno)(void);
static int32_t *on_errno(void)
{
    return real_errno();
}

static inline bool try_keeping_errno(test_function *test, void *lock)
{
    int32_t *error = real_errno ? real_errno() : &(int32_t){0};
    int32_t before = *error;
    bool has_lock = test(lock) != 0;
    *error = before;
    return has_lock;
}

static inline bool try_plainly(test_function *test, void *lock)
{
    return test(lock) != 0;
}

SLOW_PATH void set_taken(lock_function *set, void *lock, const void *caller)
{
    struct lock_span wait;
    locks_begin_wait(owner, &wait, lock, RECORD_OPENMP_LOCK, caller);
    set(lock);
    locks_end_wait(owner, &wait, WAIT_GOT_LOCK);
}

/* `test` is given for a nest lock, whose owner learns its depth by taking it once more. */
SLOW_PATH void unset_awaited(lock_function *unset, test_function *test, void *lock,
                             const void *caller)
{
    struct lock_span hold = {0};
    int32_t depth = test ? test(lock) : 0;
    if (depth)
        unset(lock);
    if (depth <= 2)
        locks_end_hold(owner, &hold, lock);
    unset(lock);
    locks_record_hold(owner, &hold, caller);
}

#define LOCK(name, try_lock, nests)                                                            \
    static lock_function *real_set_##name, *real_unset_##name;                                 \
    static test_function *real_test_##name;                                                    \
    static void on_set_##name(void *lock)                                                      \
    {                                                                                          \
        if (!LIKELY(try_lock(real_test_##name, lock)))                                         \
            set_taken(real_set_##name, lock, CALLER);                                          \
    }                                                                                          \
    static void on_unset_##name(void *lock)                                                    \
    {                                                                                          \
        if (LIKELY(!locks_may_be_awaited(owner, lock)))                                        \
            real_unset_##name(lock);                                                           \
        else                                                                                   \
            unset_awaited(real_unset_##name, (nests) ? real_test_##name : NULL, lock, CALLER); \
    }

#define LOCKS(name, try_lock) LOCK(name, try_lock, false) LOCK(name##_nest, try_lock, true)

LOCKS(gomp, try_keeping_errno)
LOCKS(gomp_fortran, try_keeping_errno)
LOCKS(vcomp, try_plainly)
LOCKS(llvm, try_plainly)
LOCKS(llvm_fortran, try_plainly)

/* Returns the calling thread's label, for the caller to clear; or `unused`. */
static inline struct lock_label *set_label(struct lock_label label, struct lock_label *unused)
{
    struct thread_state *state = threads_current();
    if (!LIKELY(state) && profiler_is_running(owner))
        state = threads_adopt_aside(owner);
    struct lock_label *place = state ? &state->lock_label : unused;
    *place = label;
    return place;
}

#define CRITICAL(function, name, parameters, arguments)                                   \
    static void(*real_##function) parameters; /* NOLINT(*macro-parentheses) */            \
    static void on_##function parameters                                                  \
    {                                                                                     \
        struct lock_label unused;                                                         \
        struct lock_label *label = set_label((struct lock_label){CALLER, name}, &unused); \
        real_##function arguments;                                                        \
        label->caller = NULL;                                                             \
    }

CRITICAL(gomp_unnamed, NULL, (void), ())
CRITICAL(gomp_critical, name, (void *name), (name))
CRITICAL(vcomp_critical, name, (void *name), (name))

/* Counts the threads at one `critical` of libomp. Only the thread inside it changes `left`. */
struct turnstile {
    _Alignas(64) const void *name;
    uint32_t arrived, left;
};

enum { TURNSTILE_BITS = 9 };

static struct turnstile turnstiles[1 << TURNSTILE_BITS];

/* Adds one if need be, and returns NULL if there is no room. */
static inline struct turnstile *turnstile_of(const void *name)
{
    uint32_t home = locks_hash(name) >> (32 - TURNSTILE_BITS);
    for (uint32_t i = 0; i < COUNT_OF(turnstiles); i++) {
        struct turnstile *turnstile = &turnstiles[(home + i) % COUNT_OF(turnstiles)];
        const void *found = __atomic_load_n(&turnstile->name, __ATOMIC_RELAXED);
        if (!LIKELY(found) && __atomic_compare_exchange_n(&turnstile->name, &found, name, false,
                                                          __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            return turnstile;
        if (LIKELY(found == name))
            return turnstile;
    }
    return NULL;
}

/* Returns whether no other thread is inside, or waiting. */
static inline bool arrive_alone(const void *name)
{
    struct turnstile *turnstile = turnstile_of(name);
    return !turnstile || __atomic_fetch_add(&turnstile->arrived, 1, __ATOMIC_ACQUIRE) ==
                             __atomic_load_n(&turnstile->left, __ATOMIC_RELAXED);
}

/* A thread may have come in before the profile began. */
static inline void leave(const void *name)
{
    struct turnstile *turnstile = turnstile_of(name);
    if (turnstile && turnstile->left != __atomic_load_n(&turnstile->arrived, __ATOMIC_RELAXED))
        __atomic_store_n(&turnstile->left, turnstile->left + 1, __ATOMIC_RELAXED);
}

#define LLVM_CRITICAL(function, parameters, arguments)                         \
    static void(*real_##function) parameters; /* NOLINT(*macro-parentheses) */ \
    static void on_##function parameters                                       \
    {                                                                          \
        if (LIKELY(arrive_alone(name))) {                                      \
            real_##function arguments;                                         \
            return;                                                            \
        }                                                                      \
        struct lock_span wait;                                                 \
        locks_begin_wait(owner, &wait, name, RECORD_OPENMP_CRITICAL, CALLER);  \
        real_##function arguments;                                             \
        locks_end_wait(owner, &wait, WAIT_GOT_LOCK);                           \
    }

LLVM_CRITICAL(llvm_critical, (void *place, int32_t thread, void *name), (place, thread, name))
LLVM_CRITICAL(llvm_hinted, (void *place, int32_t thread, void *name, uint32_t hint),
              (place, thread, name, hint))

static void (*real_llvm_end)(void *place, int32_t thread, void *name);
static void on_llvm_end(void *place, int32_t thread, void *name)
{
    leave(name);
    if (LIKELY(!locks_may_be_awaited(owner, name))) {
        real_llvm_end(place, thread, name);
        return;
    }
    struct lock_span hold;
    locks_end_hold(owner, &hold, name);
    real_llvm_end(place, thread, name);
    locks_record_hold(owner, &hold, CALLER);
}

#define SET_AND_UNSET(name, files, set, unset, test, lock)                                       \
    REDIRECT_WITH(set lock, files, on_set_##name, real_set_##name, test lock, real_test_##name), \
        REDIRECT_WITH(unset lock, files, on_unset_##name, real_unset_##name, test lock,          \
                      real_test_##name)

#define LOCKS_IN(name, files, suffix)                                               \
    SET_AND_UNSET(name, files, "omp_set", "omp_unset", "omp_test", "_lock" suffix), \
        SET_AND_UNSET(name##_nest, files, "omp_set", "omp_unset", "omp_test", "_nest_lock" suffix)

static bool is_gomp(const struct module *module)
{
    return redirects_anywhere(module) &&
           (text_starts_caseless(record_module_name(module->record), "libgomp-") ||
            text_same_caseless(record_module_name(module->record), "cyggomp-1.dll") ||
            text_same_caseless(record_module_name(module->record), "msys-gomp-1.dll"));
}

void openmp_locks_redirect(struct profiler *profiler)
{
    static const struct redirect in_program[] = {
        LOCKS_IN(gomp, GOMP_FILES, ""),
        LOCKS_IN(gomp_fortran, GOMP_FILES, "_"),
        LOCKS_IN(vcomp, VCOMP_FILES, ""),
        LOCKS_IN(llvm, LLVM_FILES, ""),
        SET_AND_UNSET(llvm_fortran, LLVM_FILES, "OMP_SET", "OMP_UNSET", "OMP_TEST", "_LOCK"),
        SET_AND_UNSET(llvm_fortran_nest, LLVM_FILES, "OMP_SET", "OMP_UNSET", "OMP_TEST",
                      "_NEST_LOCK"),
        REDIRECT("GOMP_critical_start", GOMP_FILES, on_gomp_unnamed, real_gomp_unnamed),
        REDIRECT("GOMP_critical_name_start", GOMP_FILES, on_gomp_critical, real_gomp_critical),
        REDIRECT("_vcomp_enter_critsect", VCOMP_FILES, on_vcomp_critical, real_vcomp_critical),
        REDIRECT("__kmpc_critical", LLVM_FILES, on_llvm_critical, real_llvm_critical),
        REDIRECT("__kmpc_critical_with_hint", LLVM_FILES, on_llvm_hinted, real_llvm_hinted),
        REDIRECT("__kmpc_end_critical", LLVM_FILES, on_llvm_end, real_llvm_end)};
    static const struct redirect in_gomp[] = {
        REDIRECT("_errno", "msvcrt.dll\0ucrtbase.dll", on_errno, real_errno),
        REDIRECT("__errno", REDIRECT_CYGWIN, on_errno, real_errno)};
    owner = profiler;
    memset(turnstiles, 0, sizeof turnstiles); /* an earlier profile missed the last to leave */
    redirects_add(REDIRECT_SET(in_program, redirects_in_program));
    redirects_add(REDIRECT_SET(in_gomp, is_gomp));
}
