/* runtime/api/control.h: what a program can change while it runs. tickprof.h has the contracts. */
#ifndef RUNTIME_API_CONTROL_H
#define RUNTIME_API_CONTROL_H

#include <stdbool.h>
#include <stdint.h>

int32_t control_setting(const char *name, const char *value);
int32_t control_pause(bool paused);
int32_t control_reset(void);
int32_t control_dump(const char *path);

#endif
