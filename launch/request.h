/* launch/request.h: what the launcher was asked to do, and how it fails. */
#ifndef LAUNCH_REQUEST_H
#define LAUNCH_REQUEST_H

#include "win/launch_config.h"

enum { LAUNCH_ERROR = 2 };

/* The exit statuses of a program that Windows could not load. */
#define LAUNCH_STATUS_BAD_IMAGE UINT32_C(0xc000007b)
#define LAUNCH_STATUS_NO_DLL UINT32_C(0xc0000135)
#define LAUNCH_STATUS_NO_ORDINAL UINT32_C(0xc0000138)
#define LAUNCH_STATUS_NO_ENTRY UINT32_C(0xc0000139)

struct request {
    struct launch_config *config; /* the words before "--", with every setting filled in */
    const char *folder;           /* the launcher's own */
    const char *program;          /* the word after "--", or NULL */
    const WCHAR *line;            /* the command line from that word on */
    const WCHAR *rest;            /* and from the end of that word on */
};

/* Gives a process a copy of the request's launch config. On failure `config` is NULL. */
struct launch_config_view launch_give_config(const struct request *request, uint32_t process_id,
                                             enum launch_kind kind);

/* The number given as NAME=N, or 0. */
uint32_t launch_number(const struct request *request, const char *name);

/* The time given as NAME=MILLISECONDS after `from_ns`, or else `otherwise_ns`. */
uint64_t launch_moment(const struct request *request, const char *name, uint64_t from_ns,
                       uint64_t otherwise_ns);

/* Prints the three strings and, unless `error` is 0, its cause; then exits with LAUNCH_ERROR. */
_Noreturn void launch_fail(const char *before, const char *subject, const char *after,
                           uint32_t error);

#endif
