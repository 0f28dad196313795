/* report/model/keepers.h: knows which functions of the language runtimes keep what they allocate,
   and give the program nothing to free. */
#ifndef REPORT_MODEL_KEEPERS_H
#define REPORT_MODEL_KEEPERS_H

#include "report/model/profile.h"

/* A function may have several. "Under" it is what it allocates itself, or through the runtime. */
enum keeper_role {
    ROLE_RUNTIME = 1,           /* it is not the program's code; any other role implies this one */
    ROLE_KEEPS = 1 << 1,        /* all under it; it never calls the program */
    ROLE_KEEPS_OWN = 1 << 2,    /* only what it allocates itself, since it calls the program */
    ROLE_MAKES_LOCK = 1 << 3,   /* at the first use of a lock that has a static initialiser */
    ROLE_MAKES_LOCALE = 1 << 4, /* which lasts while it is the global one, or a stream's */
    ROLE_OPENS_FILE = 1 << 5,
    ROLE_STARTS_THREAD = 1 << 6,
    ROLE_THREADS = 1 << 7, /* part of winpthreads */
    ROLE_OPENMP = 1 << 8,
    ROLE_LEADS_TEAM = 1 << 12, /* as an OpenMP worker does not */
    ROLE_MAKES_SEMAPHORE = 1 << 13,
    ROLE_GIVES = 1 << 9,       /* returns something that the program must free or destroy */
    ROLE_MICROSOFT = 1 << 10,  /* in a DLL of Windows or of its C runtime */
    ROLE_INITIALISES = 1 << 11 /* only start-up code calls it */
};

/* Its keeper_role flags; 0 for the program's code. The function must have been classified. */
uint32_t keeper_roles(const struct profile *profile, const struct profile_function *function);

/* Whether libstdc++'s reserve for exceptions has that size, in some release of GCC. */
bool keeper_is_exception_reserve(uint64_t bytes, bool is_i686);

#endif
