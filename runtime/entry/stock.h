/* runtime/entry/stock.h: the names of the stock libgmon.a that tickprof.h does not declare.
   Programs declare them for themselves; docs/internals/linking.md says what each does here. */
#ifndef RUNTIME_ENTRY_STOCK_H
#define RUNTIME_ENTRY_STOCK_H

#include "gmon/mcount.h"

#include <stddef.h>
#include <tickprof.h>

#undef profil

enum { GMON_PROF_ON = 0, GMON_PROF_OFF = 3 };

/* The stock layout. Its three tables do not exist here, so they stay null and of size 0. */
struct gmonparam {
    int32_t state;
    uintptr_t tables[7];
    size_t low_pc;
    size_t high_pc;
    size_t text_bytes;
    size_t hash_fraction;
};

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
extern struct gmonparam _gmonparam;
IN_REGISTERS void _mcount_private(size_t from_address, size_t to_address);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

int profil(char *buffer, size_t bytes, size_t offset, unsigned int scale);
int profile_ctl(void *profinfo, char *buffer, size_t bytes, size_t offset, unsigned int scale);

#endif
