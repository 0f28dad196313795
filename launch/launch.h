/* launch/launch.h: the parts of tickprof-launch.exe, the Windows program behind `run` and `attach`.
 */
#ifndef LAUNCH_LAUNCH_H
#define LAUNCH_LAUNCH_H

#include "win/launch_config.h"

enum { LAUNCH_ERROR = 2 };

struct request {
    struct launch_config *config; /* the words before "--", with every setting filled in */
    const char *folder;           /* the launcher's own */
    const char *program;          /* the word after "--", or NULL */
    const WCHAR *line;            /* the command line from that word on */
    const WCHAR *rest;            /* and from the end of that word on */
};

/* Each returns the exit status. */
uint32_t launch_run(const struct request *request);
uint32_t launch_attach(const struct request *request);

/* Gives a process a copy of the request's orders. On failure `orders` is NULL. */
struct launch_config_view launch_give_config(const struct request *request, uint32_t process_id,
                                             enum launch_kind kind);

/* The number given as NAME=N, or 0. */
uint32_t launch_number(const struct request *request, const char *name);

/* Says the three strings and, unless `error` is 0, its cause; then exits with LAUNCH_ERROR. */
_Noreturn void launch_fail(const char *before, const char *subject, const char *after,
                           uint32_t error);

/* Adds the absolute path of a program, looked for as a shell would. Fails if it is missing, is no
   Windows program or is of another architecture than the two. */
void program_find(struct text *path, const char *name);

/* Adds the name of a DLL that the program needs and the loader would not find. */
bool program_find_missing_dll(struct text *name, const char *path);

#endif
