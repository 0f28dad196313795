/* sampler/windows/workers.c: the life of a worker.

       UNUSED → BEING_MADE → STARTING → IDLE → ASKED → VISITING → FINISHED → IDLE ...
                                         ↓       ↓
                    UNUSED ← ENDING ← (idle)   PASSED_OVER → IDLE

   The sampler moves a worker out of IDLE and FINISHED, and from ASKED to PASSED_OVER. A worker is
   woken by its thread id, which needs no lock that a stopped thread could hold. */
#include "sampler/windows/workers.h"

#include "win/handles.h"

#define IDLE_TIMEOUT_NS (10000 * MS)
#define ANSWER_TIMEOUT_NS (1000 * MS)
#define END_TIMEOUT_NS (2000 * MS)
#define GATE_TIMEOUT_NS (1000 * MS) /* a gate's holder may be queueing for a core too */
#define CLOCK_SPACING_NS (1000 * MS)

enum worker_state {
    UNUSED,
    BEING_MADE,
    STARTING,
    IDLE,
    ASKED,
    VISITING,
    FINISHED,
    PASSED_OVER,
    ENDING
};

static uint32_t load(const uint32_t *word)
{
    return __atomic_load_n(word, __ATOMIC_SEQ_CST);
}

static void store(uint32_t *word, uint32_t value)
{
    __atomic_store_n(word, value, __ATOMIC_SEQ_CST);
}

static bool move(struct worker *worker, enum worker_state from, enum worker_state to)
{
    return __sync_bool_compare_and_swap(&worker->state, from, to);
}

/* Those that are in a state from `first` to `last`. */
static uint32_t count_workers(const struct workers *workers, enum worker_state first,
                              enum worker_state last)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < load(&workers->slot_count); i++) {
        uint32_t state = load(&workers->slots[i].state);
        count += state >= first && state <= last;
    }
    return count;
}

static void wake(const struct worker *worker)
{
    nt_optional.wake_thread((HANDLE)(uintptr_t)load(&worker->id));
}

static void sleep_until_woken(uint64_t timeout_ns)
{
    LARGE_INTEGER relative = {.QuadPart = -(int64_t)(timeout_ns / 100)};
    nt_optional.await_wake(NULL, &relative);
}

static DWORD WINAPI serve(void *context);

static bool can_make_workers(const struct workers *workers)
{
    return nt_optional.wake_thread && nt_optional.await_wake && !load(&workers->has_failed);
}

static struct worker *claim_slot(struct workers *workers)
{
    for (uint32_t i = 0; i < MAX_WORKERS; i++) {
        for (uint32_t count = 0; (count = load(&workers->slot_count)) <= i;)
            __sync_bool_compare_and_swap(&workers->slot_count, count, i + 1);
        if (move(&workers->slots[i], UNUSED, BEING_MADE))
            return &workers->slots[i];
    }
    return NULL;
}

static bool make_worker_if_wanted(struct workers *workers)
{
    if (count_workers(workers, BEING_MADE, FINISHED) >= load(&workers->wanted) ||
        !can_make_workers(workers) || load(&workers->are_ending) ||
        load(&workers->gates->modules.forever))
        return false;
    struct worker *worker = claim_slot(workers);
    if (!worker)
        return false;
    uint32_t id = 0;
    worker->workers = workers;
    worker->handle = windows_thread_make(serve, worker, &id);
    if (!worker->handle) {
        store(&workers->has_failed, 1);
        store(&worker->state, UNUSED);
        return false;
    }
    /* Enter the worker's gate for it: a new thread starts by taking the loader's lock, and the
       program must not suspend it there. */
    suspend_gate_enter(&worker->gate, 0);
    store(&worker->id, id);
    store(&worker->state, STARTING);
    if (capabilities.has_thread_priorities)
        SetThreadPriority(worker->handle, THREAD_PRIORITY_TIME_CRITICAL);
    nt.resume_thread(worker->handle, NULL);
    return true;
}

static void visit(struct worker *worker)
{
    const struct windows_thread *thread = worker->job.thread;
    capture_take(&worker->capture, worker->workers->gates,
                 (struct capture_request){thread, windows_thread_state(&thread->info),
                                          worker->job.whole_stack, GATE_TIMEOUT_NS,
                                          worker->workers->mixed});
    worker->reading = windows_thread_clock(thread->info.handle);
    worker->read_ns = nt_now_ns();
}

static void add_own_time(struct worker *worker, struct cpu_reading *last)
{
    struct cpu_reading used = clock_catch_up(last, windows_thread_clock(worker->handle));
    struct cpu_reading *sum = &worker->workers->used;
    __sync_fetch_and_add(&sum->user_ns, used.user_ns);
    __sync_fetch_and_add(&sum->kernel_ns, used.kernel_ns);
    __sync_fetch_and_add(&sum->cycles, used.cycles);
}

/* Returns false once the worker is to end. */
static bool await_job(struct worker *worker)
{
    uint64_t deadline_ns = nt_now_ns() + IDLE_TIMEOUT_NS;
    for (;;) {
        move(worker, PASSED_OVER, IDLE);
        uint32_t state = load(&worker->state);
        bool are_ending = load(&worker->workers->are_ending);
        if (state == ASKED && !are_ending)
            return true;
        /* If the sampler has died, nobody moves the worker out of FINISHED. It must end anyway, or
           it would keep the process alive. */
        if ((are_ending || (state != ASKED && nt_now_ns() >= deadline_ns)) &&
            move(worker, state, ENDING))
            return false;
        sleep_until_woken(IDLE_TIMEOUT_NS);
    }
}

static DWORD WINAPI serve(void *context)
{
    struct worker *worker = context;
    struct workers *workers = worker->workers;
    struct cpu_reading own = {0};
    uint64_t own_read_ns = 0;
    workers->on_start(workers->context);
    while (make_worker_if_wanted(workers))
        continue;
    suspend_gate_leave(&worker->gate);
    /* A thread that began to suspend this one before its id was known has not held it. */
    suspend_gate_await_opening(suspend_gates_thread(workers->gates, worker->id), GATE_TIMEOUT_NS);
    store(&worker->state, IDLE);
    while (await_job(worker)) {
        suspend_gate_enter(&worker->gate, GATE_TIMEOUT_NS);
        if (move(worker, ASKED, VISITING)) {
            visit(worker);
            store(&worker->state, FINISHED);
        }
        if (nt_now_ns() - own_read_ns >= CLOCK_SPACING_NS) {
            add_own_time(worker, &own);
            own_read_ns = nt_now_ns();
        }
        make_worker_if_wanted(workers);
        suspend_gate_leave(&worker->gate);
    }
    suspend_gate_enter(&worker->gate, GATE_TIMEOUT_NS); /* it ends in the loader's lock */
    add_own_time(worker, &own);
    return 0;
}

/* Its open handle has kept its id from going to another thread. */
void worker_reclaim_if_ended(struct worker *worker)
{
    if (load(&worker->state) <= BEING_MADE ||
        WaitForSingleObject(worker->handle, 0) != WAIT_OBJECT_0)
        return;
    store(&worker->id, 0);
    if (__atomic_exchange_n(&worker->state, ENDING, __ATOMIC_SEQ_CST) == VISITING)
        capture_abandon(&worker->capture, worker->workers->gates, worker->job.thread);
    if (worker->job.thread || load(&worker->holds))
        return;
    handle_close(worker->handle);
    capture_free(&worker->capture);
    suspend_gate_leave(&worker->gate);
    store(&worker->state, UNUSED);
}

void workers_start(struct workers *workers)
{
    for (uint32_t i = 0; i < load(&workers->slot_count); i++)
        if (load(&workers->slots[i].state) == ENDING)
            worker_reclaim_if_ended(&workers->slots[i]);
    if (!count_workers(workers, BEING_MADE, STARTING) && !count_workers(workers, ASKED, FINISHED))
        make_worker_if_wanted(workers);
}

bool workers_use_gate_of(const struct workers *workers, uint32_t system_id)
{
    const struct suspend_gate *gate = suspend_gates_thread(workers->gates, system_id);
    for (uint32_t i = 0; i < load(&workers->slot_count); i++) {
        const struct worker_job *job = &workers->slots[i].job;
        if (job->thread && suspend_gates_thread(workers->gates, job->system_id) == gate)
            return true;
    }
    return false;
}

enum hand_over workers_hand_over(struct workers *workers, struct worker_job job)
{
    if (workers_use_gate_of(workers, job.system_id))
        return WORKERS_BUSY;
    job.given_ns = nt_now_ns();
    for (uint32_t i = 0; i < load(&workers->slot_count); i++) {
        struct worker *worker = &workers->slots[i];
        if (load(&worker->state) != IDLE || worker->job.thread || load(&worker->holds))
            continue;
        worker->job = job;
        if (move(worker, IDLE, ASKED)) {
            wake(worker);
            workers->missed_since_ns = 0;
            return HANDED_OVER;
        }
        worker->job.thread = NULL;
    }
    if (count_workers(workers, ASKED, FINISHED))
        return WORKERS_BUSY;
    /* No worker exists yet. One will start soon, unless the program holds the loader's lock for
       long. */
    if (!workers->missed_since_ns)
        workers->missed_since_ns = job.given_ns;
    return can_make_workers(workers) && job.given_ns - workers->missed_since_ns < ANSWER_TIMEOUT_NS
               ? WORKERS_BUSY
               : NO_WORKER;
}

struct worker *workers_find_finished(struct workers *workers, bool *was_made)
{
    uint64_t now_ns = nt_now_ns();
    for (uint32_t i = 0; i < load(&workers->slot_count); i++) {
        struct worker *worker = &workers->slots[i];
        if (!worker->job.thread)
            continue;
        uint32_t state = load(&worker->state);
        *was_made = state == FINISHED;
        if (*was_made || state == ENDING)
            return worker;
        if (now_ns - worker->job.given_ns < ANSWER_TIMEOUT_NS)
            continue;
        /* The program has suspended or killed it. */
        bool is_passed_over = move(worker, ASKED, PASSED_OVER);
        worker_reclaim_if_ended(worker);
        if (is_passed_over)
            return worker;
    }
    return NULL;
}

void workers_close_job(struct worker *worker)
{
    worker->job.thread = NULL;
    move(worker, FINISHED, IDLE);
}

bool workers_keep_thread(struct workers *workers, const struct windows_thread *thread)
{
    for (uint32_t i = 0; i < load(&workers->slot_count); i++) {
        if (workers->slots[i].job.thread == thread) {
            workers->slots[i].job.is_released = true;
            return true;
        }
    }
    return false;
}

/* A worker that the program has suspended would never end, and neither would the process. */
static bool end_worker(struct worker *worker)
{
    if (load(&worker->state) == BEING_MADE)
        return false;
    if (load(&worker->id)) {
        nt.resume_thread(worker->handle, NULL);
        wake(worker);
    }
    worker_reclaim_if_ended(worker);
    return !load(&worker->id);
}

void workers_dismiss(struct workers *workers)
{
    store(&workers->are_ending, 1);
    for (uint32_t i = 0; i < load(&workers->slot_count); i++)
        if (load(&workers->slots[i].id))
            wake(&workers->slots[i]);
}

bool workers_end(struct workers *workers)
{
    uint64_t deadline_ns = nt_now_ns() + END_TIMEOUT_NS;
    bool have_ended = false;
    store(&workers->wanted, 0);
    store(&workers->are_ending, 1);
    do {
        uint32_t left = 0;
        for (uint32_t i = 0; i < load(&workers->slot_count); i++)
            left += !end_worker(&workers->slots[i]);
        have_ended = !left && !count_workers(workers, BEING_MADE, PASSED_OVER);
    } while (!have_ended && nt_pause_until(deadline_ns));
    store(&workers->are_ending, !have_ended);
    return have_ended;
}

struct cpu_reading workers_clock(struct workers *workers)
{
    struct cpu_reading *sum = &workers->used;
    return (struct cpu_reading){__sync_fetch_and_add(&sum->user_ns, 0),
                                __sync_fetch_and_add(&sum->kernel_ns, 0),
                                __sync_fetch_and_add(&sum->cycles, 0)};
}

struct worker *workers_find(struct workers *workers, uint32_t system_id)
{
    for (uint32_t i = 0; system_id && i < load(&workers->slot_count); i++)
        if (load(&workers->slots[i].id) == system_id)
            return &workers->slots[i];
    return NULL;
}

bool workers_are_being_made(const struct workers *workers)
{
    return count_workers(workers, BEING_MADE, BEING_MADE) > 0;
}

void worker_hold(struct worker *worker)
{
    __atomic_add_fetch(&worker->holds, 1, __ATOMIC_SEQ_CST);
    uint32_t state = load(&worker->state);
    /* A worker needs the loader's lock to start and to end, so a caller that holds that lock must
       not wait for it. A worker that has ended cannot leave its gate, so leave it here. */
    bool awaits_caller = (state == STARTING || state == ENDING) && nt_holds_loader_lock();
    if (awaits_caller || !load(&worker->id) ||
        WaitForSingleObject(worker->handle, state == ENDING ? END_TIMEOUT_NS / MS : 0) ==
            WAIT_OBJECT_0)
        suspend_gate_leave(&worker->gate);
    suspend_gate_close(&worker->gate);
}

void worker_release(struct worker *worker)
{
    suspend_gate_open(&worker->gate);
    __atomic_sub_fetch(&worker->holds, 1, __ATOMIC_SEQ_CST);
}
