/* report/model/keepers.c: the names of the functions that keep memory, by what they do with it. */
#include "report/model/keepers.h"

#include "base/bytes.h"
#include "base/text.h"

#include <string.h>

/* Names lack their leading underscores. A * at either end stands for any text. */
struct family {
    uint32_t roles;
    const char *names;
};

/* These count only in code that is known to be a library's. */
static const struct family public_names[] = {
    /* The environment, the arguments, the locale, the time zone and the tables of exit. */
    {ROLE_KEEPS, "getenv*|wgetenv*|putenv*|wputenv*|p__environ|p__wenviron|getmainargs|"
                 "wgetmainargs|configure_narrow_argv|configure_wide_argv|initialize_narrow_env*|"
                 "initialize_wide_env*|get_initial_*|setlocale|wsetlocale|setmbcp|tzset|mktime*|"
                 "strftime*|wcsftime*|ftime*|atexit|onexit|dllonexit|crt_atexit|at_quick_exit|"
                 "crt_at_quick_exit|register_onexit_function|setmaxstdio|"},
    /* Each thread's data, and the results that the next call overwrites. */
    {ROLE_KEEPS, "errno|doserrno|rand|srand|strtok|wcstok|localtime*|gmtime*|asctime|wasctime|"
                 "ctime*|wctime*|strerror|wcserror|tmpnam|wtmpnam|ecvt|fcvt|getptd*|"
                 "msvcrt_get_thread_data|acrt_getptd*|vcrt_getptd*|acrt_initialize*|"
                 "scrt_initialize*|acrt_lowio_*|"},
    /* The standard streams, for a profile that did not end in order. */
    {ROLE_KEEPS, "printf|vprintf|wprintf|mingw_printf|mingw_vprintf|puts|putchar|perror|scanf|"
                 "mingw_scanf|getchar|ZN9__gnu_cxx18stdio_sync_filebuf*|"},
    {ROLE_KEEPS, "ZNSt8ios_base4Init*|ZNSt8ios_base15sync_with_stdio*|ZNSt6locale13_S_init*|"
                 "ZNSt6locale6global*|cxa_get_globals*|cxa_guard_*|cxa_atexit|cxa_thread_atexit|"
                 "mingw_cxa_*|tlregdtor|w64_mingwthr_add_key_dtor|Unwind_*|register_frame*|"
                 "*_D2A|*Facet_Register*|*?_Getcat@*|*>::_Getcat|?_Init@locale@std@@*|"
                 "std::locale::_Init|"},
    {ROLE_MAKES_LOCALE, "ZNSt6locale*|ZNKSt11__use_cache*|*@locale@std@@*|std::locale::*|"},
    {ROLE_OPENS_FILE, "fopen*|wfopen*|fsopen|wfsopen|fdopen|wfdopen|tmpfile*|open|wopen|sopen*|"
                      "wsopen*|open_osfhandle|pipe|popen|wpopen|"},
    {ROLE_GIVES, "strdup|wcsdup|mbsdup|"},
    {ROLE_INITIALISES, "initterm|"}};

/* These are known in a static library that has no debug data, too. */
static const struct family inner_names[] = {
    {ROLE_RUNTIME, "Znw*|Zna*|"},
    {ROLE_KEEPS, "emutls_*|pthread_key_create|pthread_setspecific|pthread_self|pthread_self_lite|"
                 "pthread_getclean|pthread_register_pointer|gomp_team_start|"},
    {ROLE_KEEPS_OWN, "tmainCRTStartup|duplicate_ppstrings|CRT_INIT*|pre_c_init|"
                     "*GLOBAL__sub_I__ZN9__gnu_cxx9__freeresEv|*GLOBAL__sub_I_eh_alloc.cc|"},
    {ROLE_MAKES_LOCK, "pthread_mutex_lock|pthread_mutex_trylock|pthread_mutex_timedlock*|"
                      "pthread_cond_wait|pthread_cond_timedwait*|pthread_cond_signal|"
                      "pthread_cond_broadcast|cond_static_init|pthread_rwlock_rd*|"
                      "pthread_rwlock_wr*|pthread_rwlock_t*|rwlock_static_init|"},
    {ROLE_STARTS_THREAD, "pthread_create|"},
    {ROLE_THREADS, "pthread_*|pop_pthread_mem|mutex_impl|mutex_impl_init|cond_static_init|"
                   "rwlock_static_init|rwlock_gain_both_locks|rwl_ref|sem_init|sem_wait|sem_post|"
                   "sem_std_enter|"},
    {ROLE_MAKES_SEMAPHORE, "sem_init|"},
    {ROLE_LEADS_TEAM, "GOMP_*|gomp_new_team|gomp_team_start|"},
    {ROLE_OPENMP, "gomp_*|GOMP_*|goacc_*|"},
    {ROLE_GIVES, "omp_init_*|gomp_init_lock*|gomp_init_nest_lock*|omp_alloc|omp_aligned_*|"
                 "omp_calloc|omp_realloc|omp_target_alloc|GOMP_alloc|kmp_malloc|kmp_calloc|"
                 "kmp_realloc|kmp_aligned_malloc|"}};

enum { MAX_PREFIXES = 6 };

static const struct {
    uint32_t roles;
    const char *prefixes[MAX_PREFIXES];
} module_names[] = {
    {ROLE_THREADS, {"libwinpthread-"}},
    {ROLE_OPENMP, {"libgomp", "cyggomp", "libomp", "vcomp"}},
    {ROLE_MICROSOFT, {"msvcr", "ucrtbase", "vcruntime", "ntdll.", "kernel32.", "kernelbase."}}};

static bool matches(const char *name, const char *pattern, size_t length)
{
    bool starts_anywhere = *pattern == '*';
    bool ends_anywhere = pattern[length - 1] == '*';
    length -= (size_t)starts_anywhere + ends_anywhere;
    for (const char *at = name; *at && (starts_anywhere || at == name); at++)
        if (strncmp(at, pattern + starts_anywhere, length) == 0 && (ends_anywhere || !at[length]))
            return true;
    return false;
}

static uint32_t roles_of_name(const char *name, const struct family *families, size_t count)
{
    uint32_t roles = 0;
    name += strspn(name, "_");
    for (size_t i = 0; i < count; i++)
        for (const char *at = families[i].names, *end; (end = strchr(at, '|')); at = end + 1)
            if (matches(name, at, (size_t)(end - at)))
                roles |= families[i].roles | ROLE_RUNTIME;
    return roles;
}

static uint32_t roles_of_module(const char *name)
{
    uint32_t roles = 0;
    for (size_t i = 0; i < COUNT_OF(module_names); i++)
        for (size_t k = 0; k < MAX_PREFIXES && module_names[i].prefixes[k]; k++)
            if (text_starts_caseless(name, module_names[i].prefixes[k]))
                roles |= module_names[i].roles;
    return roles;
}

uint32_t keeper_roles(const struct profile *profile, const struct profile_function *function)
{
    const char *symbol = function->symbol ? function->symbol : "";
    if (function->is_own && function->file) /* a replacement of operator new is passed over */
        return roles_of_name(symbol, inner_names, 1);
    uint32_t roles = roles_of_name(symbol, inner_names, COUNT_OF(inner_names));
    if (function->is_own)
        return roles;
    if (function->is_library)
        roles |= roles_of_module(PROFILE_AT(profile, module, function->module)->name);
    return roles | ROLE_RUNTIME | roles_of_name(symbol, public_names, COUNT_OF(public_names));
}

bool keeper_is_exception_reserve(uint64_t bytes, bool is_i686)
{
    /* Up to GCC 12, and from 13 on. */
    return is_i686 ? bytes == 18944 || bytes == 12800 : bytes == 74752 || bytes == 90112;
}
