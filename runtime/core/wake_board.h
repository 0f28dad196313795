/* runtime/core/wake_board.h: where a thread that signals an object leaves its name for the thread
   that wakes. It takes no lock, and may lie in memory that processes of both architectures share.
   All zeros is an empty board. */
#ifndef RUNTIME_CORE_WAKE_BOARD_H
#define RUNTIME_CORE_WAKE_BOARD_H

#include <stdbool.h>
#include <stdint.h>

enum { WAKE_COUNT_BITS = 14, WAKE_RING_BITS = 8, WAKE_RING_SIGNALS = 64 };

#define WAKES_ALL UINT32_MAX

struct waker {
    uint64_t ns; /* by nt_now_ns */
    uint32_t process_id, system_id;
    uint32_t thread, frame, flags; /* as in a backtrace */
    uint32_t detail;               /* tells signals of one object apart */
};

struct wake_signal {
    uint32_t stamp; /* 0 while it is being written */
    uint32_t wakes; /* how many more waits it can end, or WAKES_ALL */
    uint64_t key;   /* of the object */
    struct waker waker;
};

struct wake_board {
    uint32_t waiters[1 << WAKE_COUNT_BITS]; /* by a hash of the object */
    struct wake_ring {
        uint32_t count;
        struct wake_signal signals[WAKE_RING_SIGNALS];
    } rings[1 << WAKE_RING_BITS];
};

static inline uint32_t wake_board_hash(uint64_t key)
{
    return ((uint32_t)key ^ (uint32_t)(key >> 32)) * 0x85ebca6bU;
}

/* The count that a thread is among while it waits for the object. */
static inline uint32_t *wake_board_waiters(struct wake_board *board, uint64_t key)
{
    return &board->waiters[wake_board_hash(key) >> (32 - WAKE_COUNT_BITS)];
}

/* For just before the signal. Returns a number with which to withdraw it, should the call fail. */
uint32_t wake_board_post(struct wake_board *board, uint64_t key, uint32_t wakes,
                         const struct waker *waker);
void wake_board_withdraw(struct wake_board *board, uint64_t key, uint32_t number);

/* Which of the signals that came during a wait ended it. */
enum wake_rule {
    WAKE_BY_FIRST, /* the object stays set */
    WAKE_BY_LAST,  /* it is a lock, which others may have taken in between */
    WAKE_BY_TURN   /* each signal is used up by the wait that it ends */
};

struct wake_query {
    uint64_t key;
    uint64_t since_ns;
    uint32_t detail; /* that the signal must have, or 0 */
    enum wake_rule rule;
};

/* For a wait that its object has ended. Returns false if the waker is not known. */
bool wake_board_claim(struct wake_board *board, const struct wake_query *query,
                      struct waker *waker);

#endif
