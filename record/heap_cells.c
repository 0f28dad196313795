/* record/heap_cells.c: decides how long the cells of the heap profile last. */
#include "record/heap_cells.h"

#include "base/bytes.h"

enum {
    /* A cell lasts this long for each of its records, and twice that with each so many more. */
    FIRST_NS_TO_A_RECORD = 32768,
    RECORDS_TO_DOUBLE = 32768,
    MAX_DOUBLINGS = 24,
    SHORTEST_SHARE = 8192 /* and at least this part of the time so far */
};

static bool add_cell(struct heap_cells *cells, uint64_t now_ns, uint64_t peak_error_bytes)
{
    struct record_heap_cell first = {cells->current + 1, 0, now_ns, now_ns, peak_error_bytes};
    struct record_heap_cell *cell = record_append(cells->writer, &cells->stream, &first);
    if (!cell)
        return false;
    cells->latest = cell;
    cells->is_in_use = false;
    cells->records_seen = __atomic_fetch_add(&cells->record_count, 1, __ATOMIC_RELAXED);
    __atomic_store_n(&cells->current, first.id, __ATOMIC_RELEASE);
    return true;
}

bool heap_cells_begin(struct heap_cells *cells, struct record_writer *writer, uint64_t now_ns)
{
    record_writer_retire(writer, RECORD_HEAP_FREES);
    record_writer_retire(writer, RECORD_HEAP_CELL);
    cells->writer = writer;
    cells->stream = (struct record_stream){RECORD_HEAP_CELL, sizeof *cells->latest, NULL};
    cells->changes_seen = __atomic_load_n(&cells->change_count, __ATOMIC_RELAXED);
    cells->begun_ns = now_ns;
    return add_cell(cells, now_ns, 0);
}

/* The time so far bounds it too, or one burst of new stacks would make all later cells long. */
static uint64_t ns_to_a_record(uint32_t record_count, uint64_t now_ns)
{
    uint64_t doublings = min_u64(record_count / RECORDS_TO_DOUBLE, MAX_DOUBLINGS);
    return min_u64((uint64_t)FIRST_NS_TO_A_RECORD << doublings,
                   max_u64(now_ns / RECORDS_TO_DOUBLE, FIRST_NS_TO_A_RECORD));
}

void heap_cells_advance(struct heap_cells *cells, uint64_t now_ns)
{
    struct record_heap_cell *cell = cells->latest;
    uint32_t changes = __atomic_load_n(&cells->change_count, __ATOMIC_RELAXED);
    if (changes != cells->changes_seen) {
        cells->changes_seen = changes;
        cells->is_in_use = true;
        cell->end_ns = now_ns;
    }
    if (!cells->is_in_use) {
        cell->start_ns = cell->end_ns = now_ns;
        return;
    }
    uint32_t records = __atomic_load_n(&cells->record_count, __ATOMIC_RELAXED);
    uint64_t length_ns = excess_u64(now_ns, cell->start_ns);
    if (length_ns >= excess_u64(now_ns, cells->begun_ns) / SHORTEST_SHARE &&
        length_ns / ns_to_a_record(records, now_ns) >= records - cells->records_seen)
        add_cell(cells, now_ns, cell->peak_error_bytes);
}

struct record_heap_frees *heap_cells_frees(struct heap_cells *cells,
                                           const struct record_heap_tally *tally)
{
    struct record_heap_frees wanted = {tally->site, tally->frame, tally->flags, tally->cell,
                                       .cell = heap_cells_current(cells)};
    if (!cells->frees.key_bytes)
        cells->frees =
            (struct tallies)TALLIES_OF(RECORD_HEAP_FREES, struct record_heap_frees, blocks);
    if (cells->frees_cell != wanted.cell)
        table_clear(&cells->frees.index);
    cells->frees_cell = wanted.cell;
    struct record_heap_frees *frees = tallies_find(&cells->frees, cells->writer, &wanted, NULL);
    if (frees && !frees->blocks)
        heap_cells_count_record(cells);
    return frees;
}
