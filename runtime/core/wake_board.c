/* runtime/core/wake_board.c: rings of the latest signals, and the choice of the one that woke. */
#include "runtime/core/wake_board.h"

/* A signal that nobody has claimed this long before the next went to a wait that was not seen. */
enum { UNCLAIMED_NS = 10000000 };

static struct wake_ring *ring_of(struct wake_board *board, uint64_t key)
{
    return &board->rings[wake_board_hash(key) >> (32 - WAKE_RING_BITS)];
}

static uint32_t stamp_of(uint32_t number)
{
    return number << 1 | 1;
}

uint32_t wake_board_post(struct wake_board *board, uint64_t key, uint32_t wakes,
                         const struct waker *waker)
{
    struct wake_ring *ring = ring_of(board, key);
    uint32_t number = __atomic_add_fetch(&ring->count, 1, __ATOMIC_SEQ_CST);
    struct wake_signal *signal = &ring->signals[number % WAKE_RING_SIGNALS];
    __atomic_store_n(&signal->stamp, 0, __ATOMIC_RELAXED);
    __atomic_thread_fence(__ATOMIC_RELEASE);
    signal->key = key;
    signal->waker = *waker;
    __atomic_store_n(&signal->wakes, wakes, __ATOMIC_RELAXED);
    __atomic_store_n(&signal->stamp, stamp_of(number), __ATOMIC_RELEASE);
    return number;
}

void wake_board_withdraw(struct wake_board *board, uint64_t key, uint32_t number)
{
    struct wake_signal *signal = &ring_of(board, key)->signals[number % WAKE_RING_SIGNALS];
    if (__atomic_load_n(&signal->stamp, __ATOMIC_ACQUIRE) == stamp_of(number))
        __atomic_store_n(&signal->wakes, 0, __ATOMIC_RELAXED);
}

static bool read_signal(const struct wake_ring *ring, uint32_t number, struct wake_signal *copy)
{
    const struct wake_signal *signal = &ring->signals[number % WAKE_RING_SIGNALS];
    if (__atomic_load_n(&signal->stamp, __ATOMIC_ACQUIRE) != stamp_of(number))
        return false;
    *copy = *signal;
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    return __atomic_load_n(&signal->stamp, __ATOMIC_RELAXED) == stamp_of(number);
}

static bool use_up(struct wake_ring *ring, const struct wake_signal *copy)
{
    struct wake_signal *signal = &ring->signals[(copy->stamp >> 1) % WAKE_RING_SIGNALS];
    return copy->wakes == WAKES_ALL ||
           (__atomic_load_n(&signal->stamp, __ATOMIC_ACQUIRE) == copy->stamp &&
            __sync_bool_compare_and_swap(&signal->wakes, copy->wakes, copy->wakes - 1));
}

enum finding { FOUND_NONE, FOUND_DURING, FOUND_BEFORE, FOUND_IN_DOUBT };

/* From the newest back. A thread may post a little after it read the clock, so those from before
   the wait can lie among the others. */
static enum finding find(const struct wake_ring *ring, const struct wake_query *query,
                         struct wake_signal *chosen)
{
    enum { MOST_OUT_OF_ORDER = 4 };
    uint32_t newest = __atomic_load_n(&ring->count, __ATOMIC_ACQUIRE);
    enum finding finding = FOUND_NONE;
    uint64_t newest_ns = 0;
    bool wakers_differ = false;
    uint32_t age = 0;
    for (uint32_t earlier = 0; age < WAKE_RING_SIGNALS && earlier < MOST_OUT_OF_ORDER; age++) {
        struct wake_signal signal;
        bool is_whole = read_signal(ring, newest - age, &signal);
        bool is_earlier = !is_whole || signal.waker.ns < query->since_ns;
        earlier = is_earlier ? earlier + 1 : 0;
        if (!is_whole || signal.key != query->key || !signal.wakes ||
            (query->detail && signal.waker.detail != query->detail) ||
            (is_earlier && finding != FOUND_NONE))
            continue;
        if (finding == FOUND_DURING) {
            if (query->rule == WAKE_BY_LAST ||
                (query->rule == WAKE_BY_TURN && signal.waker.ns + UNCLAIMED_NS < newest_ns))
                return finding;
            wakers_differ |= signal.waker.system_id != chosen->waker.system_id ||
                             signal.waker.frame != chosen->waker.frame;
        } else {
            newest_ns = signal.waker.ns;
        }
        *chosen = signal;
        finding = is_earlier ? FOUND_BEFORE : FOUND_DURING;
    }
    /* The first may have been written over. */
    return age == WAKE_RING_SIGNALS && wakers_differ ? FOUND_IN_DOUBT : finding;
}

bool wake_board_claim(struct wake_board *board, const struct wake_query *query, struct waker *waker)
{
    struct wake_ring *ring = ring_of(board, query->key);
    for (uint32_t attempt = 0; attempt < WAKE_RING_SIGNALS; attempt++) {
        struct wake_signal chosen = {0};
        enum finding finding = find(ring, query, &chosen);
        /* A thread that found the object signalled uses a signal up too, but was not woken. */
        if (finding != FOUND_NONE && query->rule == WAKE_BY_TURN && !use_up(ring, &chosen))
            continue;
        *waker = chosen.waker;
        return finding == FOUND_DURING;
    }
    return false;
}
