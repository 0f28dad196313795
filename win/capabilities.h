/* win/capabilities.h: what this system can do, where Windows and Wine differ. */
#ifndef WIN_CAPABILITIES_H
#define WIN_CAPABILITIES_H

#include <stdbool.h>

struct capabilities {
    bool has_cycle_counters;    /* Wine's QueryThreadCycleTime only writes to standard error */
    bool has_thread_states;     /* the scheduler tells running from ready from waiting */
    bool has_thread_priorities; /* a time-critical thread gets a core at once */
    bool has_mitigation_policies;
    bool has_fine_sleep;           /* a plain sleep can be shorter than a 15.6 ms tick */
    bool yields_before_sleep;      /* NtDelayExecution first gives the core to a busy thread */
    bool has_cheap_safe_read;      /* ReadProcessMemory on itself is an ordinary system call */
    bool has_commit_charge;        /* Wine gives the pages that have been touched, and no peak */
    bool has_unix_limits;          /* ulimit -f, and disk quotas without an error code */
    bool has_unix_mounts;          /* a folder of a local drive may be a network share */
    bool remembers_ended_threads;  /* their clocks and names can still be read */
    bool times_other_processes;    /* Wine's GetProcessTimes gives the caller's CPU time */
    bool lists_unmade_threads;     /* that have no TEB yet, and cannot be stopped */
    bool loses_clock_to_name;      /* a line break in a thread's name makes its clock read zero */
    bool leaves_flags_below_stack; /* in a system call; see sampler/windows/wait_mark.c */
};

/* Set once, by nt_open. */
extern struct capabilities capabilities;

static inline struct capabilities capabilities_of(bool is_wine)
{
    if (is_wine)
        return (struct capabilities){.has_fine_sleep = true,
                                     .yields_before_sleep = true,
                                     .has_unix_limits = true,
                                     .has_unix_mounts = true,
                                     .lists_unmade_threads = true,
                                     .loses_clock_to_name = true,
                                     .leaves_flags_below_stack = true};
    return (struct capabilities){.has_cycle_counters = true,
                                 .has_thread_states = true,
                                 .has_thread_priorities = true,
                                 .has_mitigation_policies = true,
                                 .has_cheap_safe_read = true,
                                 .has_commit_charge = true,
                                 .times_other_processes = true,
                                 .remembers_ended_threads = true};
}

#endif
