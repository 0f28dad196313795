/* runtime/core/io_pending.c: a table of overlapped calls, by the address of their status blocks. */
#include "runtime/core/io_pending.h"

#include "base/bytes.h"
#include "base/memory.h"
#include "runtime/core/io_handles.h"
#include "win/fault_guard.h"

#include <string.h>

enum { TABLE_BITS = 16, TABLE_SLOTS = 1 << TABLE_BITS, MAX_PROBES = 32 };

struct pending_entry {
    uint32_t turn; /* only rises, and is odd while the entry is in use */
    struct pending_call call;
};

struct pending_table {
    const void *blocks[TABLE_SLOTS]; /* setting one claims its entry */
    struct pending_entry entries[TABLE_SLOTS];
};

bool io_pending_open(struct io_state *io)
{
    io->pending = memory_alloc(sizeof *io->pending);
    return io->pending != NULL;
}

void io_pending_close(struct io_state *io)
{
    memory_free(io->pending, sizeof *io->pending);
    io->pending = NULL;
}

/* The end of a file, of a pipe or of a listing is no failure, and nor is "it would block". */
static bool is_failure(NTSTATUS status, uint32_t operation)
{
    const uint32_t end_of_file = 0xc0000011, broken_pipe = 0xc000014b, not_ready = 0xc00000a3,
                   empty_pipe = 0xc00000d9, no_such_file = 0xc000000f;
    uint32_t code = (uint32_t)status;
    bool is_end =
        code == end_of_file || code == broken_pipe || code == empty_pipe || code == no_such_file;
    return io_is_error(status) && code != not_ready && (!is_end || operation == RECORD_IO_WRITE);
}

void io_tally_add_outcome(struct record_io_tally *tally, NTSTATUS status, uint64_t bytes)
{
    if (!io_is_error(status) && tally->operation != RECORD_IO_OTHER)
        io_tally_add(tally, &tally->bytes, bytes);
    else if (is_failure(status, tally->operation))
        io_tally_add(tally, &tally->failures, 1);
}

static size_t slot_of(const void *block, size_t probe)
{
    return ((size_t)(hash_mix(0, (uintptr_t)block) >> (64 - TABLE_BITS)) + probe) % TABLE_SLOTS;
}

static void count_pending(struct io_state *io, const struct pending_call *call, bool is_new)
{
    const HANDLE handles[] = {call->file, call->event};
    uint32_t change = is_new ? 1 : UINT32_MAX;
    for (size_t i = 0; i < COUNT_OF(handles); i++) {
        struct io_handle *entry = handles[i] ? io_handles_add(io, handles[i]) : NULL;
        if (entry && is_new)
            __atomic_store_n(&entry->latest_pending, call->block, __ATOMIC_RELAXED);
        if (entry)
            __atomic_add_fetch(&entry->pending_count, change, __ATOMIC_SEQ_CST);
    }
    __atomic_add_fetch(&io->pending_count, change, __ATOMIC_SEQ_CST);
}

/* Of the threads that see an entry in one turn, only one gets its call. */
static bool take(struct io_state *io, struct pending_ticket ticket, struct pending_call *call)
{
    if (!(ticket.turn & 1) ||
        !__sync_bool_compare_and_swap(&ticket.entry->turn, ticket.turn, ticket.turn + 1))
        return false;
    *call = ticket.entry->call;
    call->tally = __atomic_exchange_n(&ticket.entry->call.tally, NULL, __ATOMIC_ACQ_REL);
    __atomic_store_n(&io->pending->blocks[ticket.entry - io->pending->entries], NULL,
                     __ATOMIC_RELEASE);
    count_pending(io, call, false);
    return true;
}

static struct pending_ticket ticket_at(const struct io_state *io, size_t slot)
{
    struct pending_entry *entry = &io->pending->entries[slot];
    return (struct pending_ticket){entry, __atomic_load_n(&entry->turn, __ATOMIC_ACQUIRE)};
}

static struct pending_ticket find(const struct io_state *io, const void *block)
{
    for (size_t probe = 0; block && probe < MAX_PROBES; probe++) {
        size_t slot = slot_of(block, probe);
        if (__atomic_load_n(&io->pending->blocks[slot], __ATOMIC_ACQUIRE) != block)
            continue;
        struct pending_ticket ticket = ticket_at(io, slot);
        if (ticket.entry->call.block == block)
            return ticket;
    }
    return (struct pending_ticket){0};
}

static bool end(struct io_state *io, struct pending_ticket ticket, NTSTATUS status, uint64_t bytes,
                uint64_t waited_ns)
{
    struct pending_call call;
    if (!take(io, ticket, &call))
        return false;
    io_tally_add_outcome(call.tally, status, bytes);
    record_count(&call.tally->sum_ns, waited_ns);
    record_count(&call.tally->unended, UINT64_MAX);
    return true;
}

/* The system writes the status last. A block that makes no sense has been put to another use. */
static bool end_if_over(struct io_state *io, struct pending_ticket ticket, uint64_t waited_ns)
{
    if (!(ticket.turn & 1) || __atomic_load_n(&ticket.entry->turn, __ATOMIC_ACQUIRE) != ticket.turn)
        return false;
    struct pending_call call = ticket.entry->call;
    NTSTATUS status = 0;
    ULONG_PTR bytes = 0;
    bool is_read = fault_guard_copy(&status, &call.block->Status, sizeof status) &&
                   fault_guard_copy(&bytes, &call.block->Information, sizeof bytes);
    if (is_read && status == (NTSTATUS)STATUS_PENDING)
        return false;
    if (is_read && (io_is_error(status) || (!(status & 0x3fffffc0) && bytes <= call.most_bytes)))
        return end(io, ticket, status, bytes, waited_ns);
    take(io, ticket, &call);
    return false;
}

static bool check_block(struct io_state *io, const void *block, uint64_t waited_ns)
{
    return end_if_over(io, find(io, block), waited_ns);
}

void io_pending_check_block(struct io_state *io, const void *block)
{
    check_block(io, block, 0);
}

void io_pending_check_handle(struct io_state *io, HANDLE handle, uint64_t waited_ns)
{
    const struct io_handle *known = io_handles_find(io, handle);
    if (!known)
        return;
    const void *latest = __atomic_load_n(&known->latest_pending, __ATOMIC_RELAXED);
    bool is_alone = known->pending_count == 1 && find(io, latest).entry;
    if (known->pending_count && check_block(io, latest, waited_ns))
        waited_ns = 0;
    for (size_t slot = 0; !is_alone && known->pending_count && slot < TABLE_SLOTS; slot++) {
        if (!__atomic_load_n(&io->pending->blocks[slot], __ATOMIC_RELAXED))
            continue;
        const struct pending_call *call = &io->pending->entries[slot].call;
        if ((call->file == handle || call->event == handle) &&
            check_block(io, call->block, waited_ns))
            waited_ns = 0;
    }
}

struct pending_ticket io_pending_add(struct io_state *io, struct pending_call call)
{
    /* Win32 marks the block so itself, but those who call ntdll need not. */
    const NTSTATUS pending = STATUS_PENDING;
    struct pending_call unseen;
    take(io, find(io, call.block), &unseen);
    record_count(&call.tally->unended, 1);
    if (!fault_guard_copy(&call.block->Status, &pending, sizeof pending))
        return (struct pending_ticket){0};
    for (size_t probe = 0; probe < MAX_PROBES; probe++) {
        size_t slot = slot_of(call.block, probe);
        if (!__sync_bool_compare_and_swap(&io->pending->blocks[slot], NULL, call.block))
            continue;
        struct pending_entry *entry = &io->pending->entries[slot];
        entry->call = call;
        count_pending(io, &call, true);
        return (struct pending_ticket){entry,
                                       __atomic_add_fetch(&entry->turn, 1, __ATOMIC_SEQ_CST)};
    }
    return (struct pending_ticket){0};
}

void io_pending_carry(struct io_state *io, struct record_writer *writer, uint32_t generation)
{
    for (size_t slot = 0; slot < TABLE_SLOTS; slot++) {
        if (!__atomic_load_n(&io->pending->blocks[slot], __ATOMIC_RELAXED) ||
            !(ticket_at(io, slot).turn & 1))
            continue;
        struct pending_call *call = &io->pending->entries[slot].call;
        struct record_io_tally *old = __atomic_load_n(&call->tally, __ATOMIC_ACQUIRE);
        if (!old || call->generation == generation)
            continue;
        struct record_io_tally wanted = {.count = 1, .unended = 1};
        memcpy(&wanted, old, offsetof(struct record_io_tally, count));
        struct record_io_tally *renewed =
            record_append_alone(writer, RECORD_IO_TALLY, &wanted, sizeof wanted);
        if (!renewed) {
            record_count(&io->record->lost_calls, 1);
            continue;
        }
        /* The old one too, as a tally that was begun in the midst of the reset is not retired. */
        struct record_io_tally *dropped =
            __sync_bool_compare_and_swap(&call->tally, old, renewed) ? old : renewed;
        dropped->count = 0;
    }
}

void io_pending_return(struct io_state *io, struct pending_ticket ticket, NTSTATUS status,
                       uint64_t bytes)
{
    if (status != (NTSTATUS)STATUS_PENDING)
        end(io, ticket, status, bytes, 0);
    else
        end_if_over(io, ticket, 0);
}
