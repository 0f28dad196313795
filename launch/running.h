/* launch/running.h: finds a running process by its program's name. */
#ifndef LAUNCH_RUNNING_H
#define LAUNCH_RUNNING_H

#include <stdint.h>

/* The id of the process whose exe is `name`, in any case and with or without .exe. One that grants
   `access` goes before one that does not. Fails if there is none, or if there are several. */
uint32_t running_find(const char *name, uint32_t access);

#endif
