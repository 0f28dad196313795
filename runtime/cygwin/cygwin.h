/* runtime/cygwin/cygwin.h: what differs in a Cygwin or MSYS2 program. The runtime links against
   neither, and finds out as it starts. */
#ifndef RUNTIME_CYGWIN_CYGWIN_H
#define RUNTIME_CYGWIN_CYGWIN_H

#include "base/text.h"
#include "record/modules.h"

/* Looks for the Cygwin DLL. `is_set_up`: the program's own code is running, so Cygwin may be
   called. That is not so for a runtime that a launcher has loaded. */
void cygwin_open(bool is_set_up);

bool cygwin_is_usable(void);

/* As the program would see these: Cygwin's answer where it is usable, and otherwise that of
   Windows. They keep errno. */
uint32_t cygwin_process_id(void);
bool cygwin_read_variable(struct text *value, const char *name);
bool cygwin_make_absolute(struct text *windows_path, const char *path);

/* Adds the program's arguments as a command line. False if Cygwin has not set them up yet. */
bool cygwin_add_arguments(struct text *line);

/* What started this process. Any that is no Cygwin program is CYGWIN_FROM_WINDOWS. */
enum cygwin_origin { CYGWIN_FROM_WINDOWS, CYGWIN_FROM_EXEC, CYGWIN_FROM_FORK_OR_SPAWN };
enum cygwin_origin cygwin_origin(void);

/* Has `restart` called in the child of each fork, and in that one's children. */
void cygwin_on_fork(void (*restart)(void));

/* Keeps Cygwin from delivering the program's signals to the calling thread. */
void cygwin_refuse_signals(void);

/* Cygwin checks at start-up where the exe's import of malloc leads, and never returns from a call
   to it if that is a thunk. So that import is spared until the program has called __main. */
bool cygwin_spares_malloc(void);
void cygwin_note_main(void);

/* Gives a new process, which may be the child of a fork and so inherit pointers to this one's
   thunks, thunks at the same addresses that only jump. */
void cygwin_leave_thunks_to(void *process, const struct module_map *modules);

bool cygwin_is_present(void);

#endif
