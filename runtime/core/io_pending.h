/* runtime/core/io_pending.h: overlapped calls, from their start until they are seen to have ended.

   The system tells only the program of the end, in the call's status block. So that is read
   wherever the program can learn of it, before it can use the block again. For a thread's own work;
   nothing takes a lock. */
#ifndef RUNTIME_CORE_IO_PENDING_H
#define RUNTIME_CORE_IO_PENDING_H

#include "record/writer.h"
#include "runtime/core/io_state.h"

struct pending_call {
    struct record_io_tally *tally;
    IO_STATUS_BLOCK *block;
    HANDLE file, event; /* the second may be NULL */
    uint32_t most_bytes;
    uint32_t generation; /* of the tallies, when it began */
};

/* Names one call, even once another thread has ended it and used its block again. */
struct pending_ticket {
    struct pending_entry *entry; /* NULL if there was no room */
    uint32_t turn;
};

bool io_pending_open(struct io_state *io); /* false if memory ran out */
void io_pending_close(struct io_state *io);

/* Before the call is made, since another thread may see its end before it returns. */
struct pending_ticket io_pending_add(struct io_state *io, struct pending_call call);

/* Once it has returned: with its outcome, or with STATUS_PENDING. */
void io_pending_return(struct io_state *io, struct pending_ticket ticket, NTSTATUS status,
                       uint64_t bytes);

/* These end the call with that block, or those of that file or event, if they are over. The first
   call that is gets `waited_ns`. */
void io_pending_check_block(struct io_state *io, const void *block);
void io_pending_check_handle(struct io_state *io, HANDLE handle, uint64_t waited_ns);

/* After a reset: gives each call of an earlier generation a new tally. */
void io_pending_carry(struct io_state *io, struct record_writer *writer, uint32_t generation);

/* A warning, as for a message that is longer than the buffer, still comes with bytes. */
static inline bool io_is_error(NTSTATUS status)
{
    return (uint32_t)status >> 30 == 3;
}

static inline void io_tally_add(const struct record_io_tally *tally, uint64_t *figure,
                                uint64_t amount)
{
    if (tally->flags & RECORD_IO_OVERLAPPED)
        record_count(figure, amount);
    else
        *figure += amount;
}

/* Adds a call's bytes or its failure to a tally. */
void io_tally_add_outcome(struct record_io_tally *tally, NTSTATUS status, uint64_t bytes);

#endif
