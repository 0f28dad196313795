/* host/background.h: a program that runs beside us, out of the terminal's reach, and a folder for
   its files. Functions that return int return 0 or an errno value. */
#ifndef HOST_BACKGROUND_H
#define HOST_BACKGROUND_H

#include <stdbool.h>
#include <stdint.h>

struct host_background {
    intptr_t process; /* 0 once it has ended */
    intptr_t pipe_end;
    int status;
};

/* `arguments` ends with NULL. Its output and messages go to a new file. Its standard input is a
   pipe that closes when we end, however that happens; it is expected to end then too. */
int host_background_start(struct host_background *job, const char *const *arguments,
                          const char *log_path);

bool host_background_has_ended(struct host_background *job);

/* Closes its standard input and waits for its end. */
void host_background_stop(struct host_background *job);

/* Makes a folder that must not exist yet, for this user alone where the system has modes. */
int host_make_new_folder(const char *path);

/* Returns false unless it was empty. */
bool host_remove_folder(const char *path);

#endif
