/* runtime/core/process_tree.h: this process's ties to its launcher and its parent, which decide
   its settings and the names of its files. */
#ifndef RUNTIME_CORE_PROCESS_TREE_H
#define RUNTIME_CORE_PROCESS_TREE_H

#include "record/format.h"
#include "win/launch_config.h"

struct process_tree {
    struct launch_config_view view; /* its config is NULL unless `run` or `attach` is at work */
    HANDLE marker;                  /* the event that says that this process is profiled */
    HANDLE launcher;                /* the process that has attached */
    uint64_t next_look_ns;          /* at whether that still runs */
};

/* Takes up this process's launch config, if it has one. */
void process_tree_open(struct process_tree *tree);

/* Tells children and launchers that this process is profiled, and where to; NULL for nowhere. */
void process_tree_announce(struct process_tree *tree, const char *stem);

/* Tells the launcher, if any, of a recording that it must copy to a share after a kill. */
void process_tree_note_local_copy(const struct process_tree *tree, const char *local_path,
                                  const char *stem);

/* Takes the announcement back, and tells the launcher that the profile is done. */
void process_tree_close(struct process_tree *tree);

/* Adds a variable's value, from the launch config or else the environment. False if it is unset. */
bool process_tree_read_setting(const struct process_tree *tree, struct text *value,
                               const char *variable);

static inline bool process_tree_is_attached(const struct process_tree *tree)
{
    return tree->view.config && tree->view.config->kind == LAUNCH_ATTACH;
}

/* Whether the time of `run --delay` has yet to pass. */
static inline bool process_tree_is_in_delay(const struct process_tree *tree)
{
    return tree->view.config && nt_now_ns() < tree->view.config->delay_end_ns;
}

/* Whether the launcher has asked the profile to stop, or one that had attached has gone. */
bool process_tree_wants_detach(struct process_tree *tree);

/* Lets the launcher tell whether this process works or idles. */
void process_tree_report_work(const struct process_tree *tree, const struct record_header *header);

/* These tell the launcher to stop sampling start-up, and which thread's time is now shut-down: 0
   for none. */
void process_tree_note_sampler(const struct process_tree *tree);
void process_tree_note_ending(const struct process_tree *tree, uint32_t thread_id);

/* Whether the parent is profiled too. */
bool process_tree_is_child(const struct process_tree *tree);

/* Whether a recording that is in the way belongs to this run, and so must stay. */
bool process_tree_made(const struct process_tree *tree, const struct record_header *old);

#endif
