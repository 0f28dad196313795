/* runtime/core/profiler.h: the state of the process's one profiler. */
#ifndef RUNTIME_CORE_PROFILER_H
#define RUNTIME_CORE_PROFILER_H

#include "base/settings.h"
#include "runtime/output/recording_file.h"
#include "sampler/sampler.h"
#include "sampler/windows/system_windows.h"

enum profile_state { PROFILE_UNSTARTED, PROFILE_RUNNING, PROFILE_ENDED };

struct profile {
    uint32_t state;
    struct settings settings;
    const struct calls_setting *calls; /* in force: that of `settings`, or a later one */
    struct output output;
    struct record_writer writer;
    struct module_map modules;
    struct suspend_gate gate;
    struct system system;
    struct sampler sampler; /* sampler.h says which parts need no desk */
    uint32_t process_id;
    uint32_t sampler_id;
    uint32_t import_count;
};

extern struct profile profile;

static inline bool profile_is_running(void)
{
    return __atomic_load_n(&profile.state, __ATOMIC_ACQUIRE) == PROFILE_RUNNING;
}

static inline const struct calls_setting *profile_calls(void)
{
    return __atomic_load_n(&profile.calls, __ATOMIC_ACQUIRE);
}

/* Sampling is over, though calls are still counted while the process ends. */
static inline bool profile_is_finished(void)
{
    return (__atomic_load_n(&profile.writer.header->flags, __ATOMIC_RELAXED) & RECORD_FINISHED) !=
           0;
}

static inline uint64_t profile_elapsed_ns(void)
{
    return nt_now_ns() - profile.sampler.started_ns;
}

/* The desk is the right to use the sampler and to write gmon.out. The sampler's thread holds it
   for a round at a time. Returns false if the caller has it already, or its holder does not give
   it up in a few seconds: that one may be suspended or dead, so nobody waits for good. */
bool desk_take(void);
void desk_leave(void);

/* If that thread died or overflowed its stack at the desk, the sampler's state is not to be
   trusted: sampling stops, nobody waits for the desk again, and the result is true. */
bool desk_note_death(uint32_t thread_id);

/* Does a job at the desk, as the runtime's own work, for a function of tickprof.h. Returns the
   job's status, or why it could not be done. */
int32_t desk_do(int32_t (*job)(void *context), void *context);

/* Makes the sampler's thread, suspended. It also ends the process when it is the last one left. */
bool sampler_thread_make(void);

/* Before the program suspends or kills that thread: waits, for two seconds at most, until it is
   between rounds, where it holds no lock, and keeps it there. */
void sampler_thread_hold(void);
void sampler_thread_release(void);

/* For the holder of the desk: starts a new thread in place of the killed one, whose clock last read
   `used`. It does so only a few times, as a program may go on killing until it is alone. */
void sampler_thread_replace(struct cpu_reading used);

/* Has that thread call profile_end, and waits for it. For a thread that has crashed, and whose
   stack and locks are not to be trusted. Should only that thread be left, it ends the process with
   `exception_code`. */
void sampler_thread_end_profile(uint32_t exception_code);

#endif
