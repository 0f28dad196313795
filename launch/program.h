/* launch/program.h: finds a program, and tells why it cannot start. */
#ifndef LAUNCH_PROGRAM_H
#define LAUNCH_PROGRAM_H

#include "base/text.h"

/* Adds the absolute path of a program, looked for as a shell would. Fails if it is missing, is no
   Windows program or is of another architecture than the two. `if_not_found` is the message
   for a missing one, or NULL for the usual message. */
void program_find(struct text *path, const char *name, const char *if_not_found);

/* Whether it imports the DLL of Cygwin or MSYS2. */
bool program_is_cygwins(const char *path);

/* Adds the name of a DLL that the program needs and the loader would not find. */
bool program_find_missing_dll(struct text *name, const char *path);

#endif
