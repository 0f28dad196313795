/* tickprof.h: the functions of tickprof's libgmon.a, for C and C++. Link with -pg or -lgmon.
   With -DTICKPROF_DISABLE they all compile to nothing, and need no library.

   Any thread may call any of them at any time. They keep the last error and errno, and copy the
   strings that they are given, which are UTF-8. A call that fails changes nothing. */
#ifndef TICKPROF_H
#define TICKPROF_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What the functions named tickprof_... return. */
enum tickprof_status {
    TICKPROF_OK = 0,
    TICKPROF_NOT_RUNNING = -1,  /* the profile has not started, or has ended */
    TICKPROF_BAD_ARGUMENT = -2, /* a null pointer; a name that is empty, too long or unknown */
    TICKPROF_TOO_DEEP = -3,
    TICKPROF_NO_PHASE = -4,
    TICKPROF_NO_ROOM = -5, /* a limit below, or memory */
    TICKPROF_CANNOT_WRITE = -6,
    TICKPROF_BUSY = -7,   /* another thread did not let go in five seconds; it may be suspended */
    TICKPROF_TOO_OLD = -8 /* no function returns this */
};

enum {
    TICKPROF_NAME_BYTES = 104,       /* of a phase, a counter or a thread, with the terminator */
    TICKPROF_CODE_NAME_BYTES = 4096, /* of generated code, likewise */
    TICKPROF_MOST_DEPTH = 64,        /* of nested phases */
    TICKPROF_MOST_PHASES = 65535,    /* one name under two parents counts twice */
    TICKPROF_MOST_COUNTERS = 32,
    TICKPROF_SNAPSHOT_PHASES = 32
};

struct tickprof_phase_time {
    char name[TICKPROF_NAME_BYTES];
    uint64_t cpu_ns;        /* of all threads, nested phases included */
    uint64_t thread_cpu_ns; /* the part of it on the thread that took the snapshot */
};

struct tickprof_counter {
    char name[TICKPROF_NAME_BYTES];
    uint64_t value;
};

/* Later releases may add fields at the end. Set `size` to sizeof(struct tickprof_snapshot) before
   passing one to be filled in, as TICKPROF_SNAPSHOT_INIT does. It comes back as the bytes filled
   in, which are fewer where the library is older than the header. */
struct tickprof_snapshot {
    uint32_t size;
    uint32_t phase_count;
    uint32_t counter_count;
    uint32_t phases_left_out; /* phases whose names came after the first 32 */
    uint64_t elapsed_ns;      /* since the profile started */
    /* These four are the system's clocks, which move in steps of 10 to 16 ms. */
    uint64_t thread_user_ns;
    uint64_t thread_kernel_ns;
    uint64_t process_user_ns;
    uint64_t process_kernel_ns;
    uint64_t calls; /* counted on all threads, local and DLL ones alike */
    struct tickprof_phase_time phases[TICKPROF_SNAPSHOT_PHASES]; /* sampled, so estimates */
    struct tickprof_counter counters[TICKPROF_MOST_COUNTERS];
    uint64_t allocations; /* on all threads; these two are 0 unless TICKPROF_HEAP is set */
    uint64_t allocated_bytes;
};

#define TICKPROF_SNAPSHOT_INIT                                                                     \
    {                                                                                              \
        sizeof(struct tickprof_snapshot), 0, 0, 0, 0, 0, 0, 0, 0, 0, {{{0}, 0, 0}}, {{{0}, 0}}, 0, \
            0                                                                                      \
    }

/* One counted call. It lasts until the filter returns. Later releases may add fields at the end. */
struct tickprof_call {
    uint32_t size;
    uint32_t thread_id;
    uint64_t sequence;  /* from 0 for each filter, in one order over all threads */
    const void *caller; /* the return address */
    /* A DLL function's address; for a -pg function, a few bytes past its start. */
    const void *callee;
    const char *dll_name; /* these two are null for a -pg function */
    const char *function_name;
};

enum { TICKPROF_CONTINUE = 0, TICKPROF_STOP = 1 };

/* Runs on the calling thread before the function called does, and on several threads at once. It
   may use floating point, the C library and profiled functions: calls that it makes are neither
   counted nor filtered. Registers and the last error are kept for it, but errno is not. It must
   return, not throw or jump out. TICKPROF_STOP removes the filter, though calls that other threads
   have begun still reach it; the profile goes on. */
typedef int tickprof_filter(void *state, const struct tickprof_call *call);

#ifndef TICKPROF_DISABLE

/* Resumes (nonzero) or pauses (0) the profile of the calling thread, both its time and its calls.
   Erases nothing. Without -pg the first moncontrol(1) starts the profiler, which then covers only
   the threads that ask. */
void moncontrol(int on);

/* Starts the profiler on all threads, as -pg does. The range is ignored: all code is covered. */
void monstartup(size_t low_pc, size_t high_pc);

/* Ends the profile and writes gmon.out. The end of the process does that anyway. */
void _mcleanup(void); /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* Resumes the calling thread, and adds each tick of the profiled threads' CPU time at address pc
   to the 16-bit counter number (pc - offset) / 2 * scale / 65536 of `buffer`. The counters lag by
   some 16 samples until a call with a null buffer or a scale of 0, which stops this; the buffer
   must last until then. Returns 0, or -1 if the profiler cannot run or scale is above 65536.
   It keeps what the buffer holds, and errno. A program that declares profil for itself, without
   this header, gets the stock library's: that one zeroes the buffer first, and sets EINVAL. */
#define profil tickprof_profil
int profil(char *buffer, size_t bytes, size_t offset, unsigned int scale);

/* Bills the calling thread's time, and no other's, to the phase until the matching end. Phases
   nest. A begin that fails opens nothing, and so needs no end. Neither reads a clock. */
int tickprof_phase_begin(const char *name);
int tickprof_phase_end(void);

/* Adds to one of the program's own counters, which starts at 0. All threads share it by name. */
int tickprof_counter_add(const char *name, uint64_t amount);

/* Fills in a snapshot. It reads every thread's clock and the whole recording, so it suits whole
   statements and tests, not inner loops. */
int tickprof_snapshot_take(struct tickprof_snapshot *snapshot);

/* Sets *difference, which may be either of the others, to what happened between two snapshots of
   one thread. A figure that fell, as after tickprof_reset, gives 0. Needs no running profile. */
int tickprof_snapshot_difference(struct tickprof_snapshot *difference,
                                 const struct tickprof_snapshot *before,
                                 const struct tickprof_snapshot *after);

/* Writes a snapshot or a difference to standard error, under `label`. */
int tickprof_snapshot_print(const char *label, const struct tickprof_snapshot *snapshot);

/* Changes a setting from now on. The name is RATE, THREADS, STACKS, CALLS or OUT, in any letter
   case, with or without TICKPROF_; the values are those of the environment variable. THREADS
   affects the threads that have never called moncontrol. CALLS does not reach a DLL function's
   address that the program holds already, as an optimized loop may. OUT moves the recording, within
   its drive only, and is refused under `tickprof run`. The name may also be COMMAND_LINES: off
   erases this process's for good. HEAP and LOCKS hold from the start, and are refused. */
int tickprof_set(const char *name, const char *value);

/* Pause and resume time and calls on all threads. They do not nest, and leave each thread's own
   moncontrol as it is. */
int tickprof_pause(void);
int tickprof_resume(void);

/* Drops the time, calls, allocations and waits so far. Open phases, names and counters stay. */
int tickprof_reset(void);

/* Writes the profile so far to `path`, as a recording that `tickprof report PATH` reads. */
int tickprof_dump(const char *path);

/* Names the calling thread in reports, in place of its SetThreadDescription. */
int tickprof_name_thread(const char *name);

/* Has each counted call from now on passed to `filter` with `state`; a null filter removes it.
   Returns once no other thread is in the filter before, so that one's state may then be freed.
   With TICKPROF_BUSY the filter has changed all the same, but the old state is still in use. */
int tickprof_set_filter(tickprof_filter *filter, void *state);

/* For a program's own allocator: tells the heap profile of a block that it is about to hand out,
   and of one that it is about to take back. They do nothing unless TICKPROF_HEAP is set. */
int tickprof_heap_allocated(const void *block, size_t bytes);
int tickprof_heap_freed(const void *block);

/* For a JIT: names the code in these bytes, from now until it is removed. Call it before the code
   first runs. Earlier code that the bytes overlap counts as removed, even with TICKPROF_NO_ROOM.
   Code of the same name is one function. To move code, remove it and add it again. */
int tickprof_code_added(const void *address, size_t bytes, const char *name);

/* Gives TICKPROF_BAD_ARGUMENT unless named code starts at `address`. */
int tickprof_code_removed(const void *address);

/* Runs a statement, then prints what it cost. With no profile running it only runs it. */
#define TICKPROF_TIME(...)                                                                       \
    do {                                                                                         \
        struct tickprof_snapshot tickprof_before_;                                               \
        struct tickprof_snapshot tickprof_after_;                                                \
        int tickprof_began_;                                                                     \
        tickprof_before_.size = tickprof_after_.size = sizeof(struct tickprof_snapshot);         \
        tickprof_began_ = tickprof_snapshot_take(&tickprof_before_);                             \
        {                                                                                        \
            __VA_ARGS__;                                                                         \
        }                                                                                        \
        if (tickprof_began_ == TICKPROF_OK &&                                                    \
            tickprof_snapshot_take(&tickprof_after_) == TICKPROF_OK) {                           \
            tickprof_snapshot_difference(&tickprof_after_, &tickprof_before_, &tickprof_after_); \
            tickprof_snapshot_print(#__VA_ARGS__, &tickprof_after_);                             \
        }                                                                                        \
    } while (0)

#else /* Arguments are still evaluated, every status is TICKPROF_OK, and snapshots are empty. */

#ifdef __GNUC__
#define TICKPROF_NOTHING_ \
    static __inline __attribute__((always_inline, no_instrument_function, unused))
#else
#define TICKPROF_NOTHING_ static __inline
#endif

TICKPROF_NOTHING_ int tickprof_ok_(void)
{
    return TICKPROF_OK;
}

TICKPROF_NOTHING_ int tickprof_clear_(struct tickprof_snapshot *snapshot)
{
    size_t i = sizeof(uint32_t);
    for (; snapshot && i < snapshot->size; i++)
        ((char *)snapshot)[i] = 0;
    return TICKPROF_OK;
}

#define moncontrol(on) ((void)(on))
#define monstartup(low_pc, high_pc) ((void)(low_pc), (void)(high_pc))
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
#define _mcleanup() ((void)0)
#define profil(buffer, bytes, offset, scale) \
    ((void)(buffer), (void)(bytes), (void)(offset), (void)(scale), tickprof_ok_())
#define tickprof_phase_begin(name) ((void)(name), tickprof_ok_())
#define tickprof_phase_end() tickprof_ok_()
#define tickprof_counter_add(name, amount) ((void)(name), (void)(amount), tickprof_ok_())
#define tickprof_snapshot_take(snapshot) tickprof_clear_(snapshot)
#define tickprof_snapshot_difference(difference, before, after) \
    ((void)(before), (void)(after), tickprof_clear_(difference))
#define tickprof_snapshot_print(label, snapshot) ((void)(label), (void)(snapshot), tickprof_ok_())
#define tickprof_set(name, value) ((void)(name), (void)(value), tickprof_ok_())
#define tickprof_pause() tickprof_ok_()
#define tickprof_resume() tickprof_ok_()
#define tickprof_reset() tickprof_ok_()
#define tickprof_dump(path) ((void)(path), tickprof_ok_())
#define tickprof_name_thread(name) ((void)(name), tickprof_ok_())
#define tickprof_set_filter(filter, state) ((void)(filter), (void)(state), tickprof_ok_())
#define tickprof_heap_allocated(block, bytes) ((void)(block), (void)(bytes), tickprof_ok_())
#define tickprof_heap_freed(block) ((void)(block), tickprof_ok_())
#define tickprof_code_added(address, bytes, name) \
    ((void)(address), (void)(bytes), (void)(name), tickprof_ok_())
#define tickprof_code_removed(address) ((void)(address), tickprof_ok_())
#define TICKPROF_TIME(...) \
    do {                   \
        __VA_ARGS__;       \
    } while (0)

#endif

#ifdef __cplusplus
}
#endif

#endif
