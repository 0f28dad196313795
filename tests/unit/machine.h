/* tests/unit/machine.h: two simulated cores that run scripted threads, and know the truth. */
#ifndef TESTS_UNIT_MACHINE_H
#define TESTS_UNIT_MACHINE_H

#include "base/dice.h"
#include "sampler/system.h"

#define US UINT64_C(1000)
#define SECOND (1000 * MS)
#define TICK_NS (15625 * US)

enum { CORES = 2, MAX_THREADS = 1100, MAX_PLACES = 16, CYCLES_PER_NS = 3 };

enum action {
    END,
    WORK,       /* user time */
    CALL,       /* kernel time, in a system call */
    FAULT,      /* kernel time, in the program's own code */
    EMULATE,    /* user time, in a system call, as under Wine */
    BLOCK,      /* no CPU time, in a system call */
    WAIT,       /* no CPU time, in a wait */
    WAIT_UNTIL, /* likewise, until the time is a multiple of `ns` */
    PAUSE,
    RESUME,
    REPEAT /* goes back `place` steps, until they have run `ns` times; 0 is for ever */
};

struct step {
    enum action action;
    uint32_t place; /* stands for an address; from 1 */
    uint64_t ns;
    uint64_t spread_ns; /* up to this much longer, by chance */
};

enum clock_fault { SOUND, READS_ZERO, READS_PROCESS };

struct machine_thread {
    struct thread_info info;
    const struct step *step; /* NULL until it starts */
    const struct step *next;
    uint64_t work_ns; /* left in this step */
    uint64_t wake_ns;
    uint64_t turn; /* its place in the queue for a core */
    uint64_t laps;
    uint32_t steps_begun;
    uint32_t marked_step; /* the value of that when a visit last marked its system call */
    struct cpu_reading exact;
    struct cpu_reading ticked; /* a whole tick for each that fell while it ran */
    uint64_t born_ns;
    enum clock_fault fault; /* a test may set it at any time */
    uint32_t releases;
    bool on_core;
    bool ended;
};

/* Zero it, and set the first four fields. */
struct machine {
    struct dice dice;
    uint64_t now_ns;
    void (*on_start)(struct machine_thread *thread);
    void (*on_end)(struct machine_thread *thread);

    struct machine_thread threads[MAX_THREADS];
    uint32_t thread_count;
    uint64_t turns;
    struct cpu_reading exact; /* of all threads */
    struct cpu_reading ticked;
    uint64_t true_ns[MAX_PLACES]; /* CPU time while not paused */
    uint64_t true_kernel_ns[MAX_PLACES];
    uint32_t page_faults; /* one to each microsecond of FAULT */
};

/* The script must last as long as the machine. */
struct machine_thread *machine_spawn(struct machine *machine, const struct step *script,
                                     uint64_t delay_ns);

void machine_run(struct machine *machine, uint64_t until_ns);

#endif
