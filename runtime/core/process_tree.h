/* runtime/core/process_tree.h: this process among its launcher, its parent and its children. */
#ifndef RUNTIME_CORE_PROCESS_TREE_H
#define RUNTIME_CORE_PROCESS_TREE_H

#include "record/modules.h"
#include "win/launch_config.h"

/* Takes up this process's orders, if it has any. */
void process_tree_open(void);

/* NULL unless `run` or `attach` started the profile. */
struct launch_config *process_tree_config(void);

/* Adds a variable's value: from the orders, or else from the environment. Returns false if unset.
 */
bool process_tree_read_setting(struct text *value, const char *variable);

/* Tells children and launchers that this process is profiled, and where to; NULL for nowhere. */
void process_tree_announce(const char *stem);

/* Takes that back, and tells the launcher that the profile is done. */
void process_tree_close(void);

/* The id that goes into file names. */
uint32_t process_tree_process_id(void);

/* As path_make_absolute, for a path as the program would mean it. */
bool process_tree_make_absolute(struct text *absolute, const char *path);

bool process_tree_is_child(void);

/* Whether a recording that is in the way belongs to this run, and so must stay. */
bool process_tree_made(const struct record_header *old);

/* Has the module's new processes profiled too, if the orders say so. As intercept_imports. */
bool process_tree_follow_children(struct module *module);

#endif
