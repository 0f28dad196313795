/* cli/repeat.h: run --repeat, which makes one file of several runs. */
#ifndef CLI_REPEAT_H
#define CLI_REPEAT_H

#include "cli/launcher.h"

/* The value of --repeat, or 1 for NULL. Fails on a bad one. */
uint32_t repeat_count(const char *value);

/* As launch_finish, but runs the program `count` times, or until a run fails or is interrupted. */
_Noreturn void repeat_finish(struct launch *launch, uint32_t count);

#endif
