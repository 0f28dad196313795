/* report/model/process.h: the process behind a recording, and its place in a run. */
#ifndef REPORT_MODEL_PROCESS_H
#define REPORT_MODEL_PROCESS_H

#include "record/reader.h"

enum process_state {
    PROCESS_UNKNOWN, /* the profile was ended in order, and the recording does not say why */
    PROCESS_EXITED,
    PROCESS_DETACHED,
    PROCESS_CRASHED,
    PROCESS_INTERRUPTED, /* by Ctrl-C, or by a Cygwin signal that is no fault */
    PROCESS_UNFINISHED   /* killed, or still running */
};

struct profile_process {
    const char *path;         /* of its recording */
    const char *name;         /* of its exe */
    const char *command_line; /* NULL if it was not recorded */
    uint32_t id;
    struct record_process record;
    enum process_state state;
    uint64_t start_filetime;
    uint64_t elapsed_ns;  /* since its last reset */
    uint64_t period_ns;   /* the mean time between rounds of samples, at its lowest rate */
    bool has_chosen_rate; /* so its tallies say at which rate they were sampled */
    bool has_timeline;
    uint64_t coarse_ns, shortest_wait_ns; /* as in its header */
    uint32_t group_samples, lost_children;

    /* Set by processes_link. Positions are those in the same list. */
    uint32_t first;    /* the position of its run's first process */
    uint32_t parent;   /* that of its nearest profiled ancestor + 1, or 0 */
    uint64_t start_ns; /* on the run's time axis, which starts with the profile of `first`. Add it
                          to any moment in this process's recording */

    uint32_t first_thread, thread_count; /* among a profile's threads */
    bool is_left_out;                    /* by --process or --delay */
};

/* Uses the recording's header, process and exe, of which it needs only the first. */
struct profile_process process_describe(const char *path, const struct recording *recording);

/* The first and last moments of a recording, on its own time axis. */
uint64_t process_reset_ns(const struct recording *recording);
uint64_t process_end_ns(const struct recording *recording);

/* The time of day of its last round. */
uint64_t process_end_filetime(const struct profile_process *process);

/* A time of day in the local zone. For scripts it is in UTC and ISO 8601, or NULL if unknown. */
const char *process_time_text(uint64_t filetime, bool for_scripts);

/* The part of the run's time axis that its recording covers, once it has been linked. */
static inline uint64_t process_from_ns(const struct profile_process *process)
{
    return process->start_ns + process->record.reset_ns;
}

static inline uint64_t process_to_ns(const struct profile_process *process)
{
    return process_from_ns(process) + process->elapsed_ns;
}

/* Whether it is the program of a `run`, which stays until the others have ended or gone idle. */
static inline bool process_watches_daemons(const struct profile_process *process)
{
    return process->record.flags & RECORD_PROCESS_LAUNCHED && process->state != PROCESS_DETACHED;
}

/* Its end, less the time for which it was only watched being idle. */
uint64_t process_busy_to_ns(const struct profile_process *process, bool is_watched);

/* Returns pointers to the processes, to be freed, the earliest first. */
struct vector processes_by_start(const struct vector *processes);

/* Sorts out which of a list of profile_process belong to one run, and when each started in it. */
void processes_link(struct vector *processes);

/* From the first start to the last end of those that are not left out; but less the time for
   which `run` watched a daemon idle. */
uint64_t processes_elapsed_ns(const struct profile_process *processes, size_t count);

/* Whether `wanted` is its id, or its exe's name in any case and with or without .exe. */
bool process_matches(const struct profile_process *process, const char *wanted);

/* Whether it crashed, was interrupted or killed, or still runs. */
static inline bool process_is_cut_short(const struct profile_process *process)
{
    return process->state >= PROCESS_CRASHED;
}

static inline bool process_is_in_delay(const struct profile_process *process)
{
    return process->record.flags & RECORD_PROCESS_IN_DELAY;
}

/* Such as "exited", for scripts. */
const char *process_state_name(const struct profile_process *process);

/* Such as "exit 0" or "crashed: access violation, 0xC0000005". NULL if it is not known. */
const char *process_ending(const struct profile_process *process);

/* As a clause, such as "app.exe (process 32) crashed: access violation, 0xC0000005". */
const char *process_ending_clause(const struct profile_process *process);

#endif
