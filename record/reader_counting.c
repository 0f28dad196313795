/* record/reader_counting.c: takes the cost of counting calls out of a recording's tallies.

   A processor runs the counter and the program's next instructions at the same time, but a sample
   falls on the oldest unfinished instruction. So the counter is sampled for more than it costs. Its
   samples go to the function being called, which then loses the real cost: its calls times what the
   runtime has measured for one. */
#include "record/reader.h"

#include "base/bytes.h"
#include "base/search.h"

#define MAX_COST_NS (UINT64_C(1) << 60) /* in all, as for the recording's other sums */

/* A counted function. Its place is what the frame of a sample in its counter holds. */
struct callee {
    uint64_t address;
    uint32_t module;
    uint64_t cost_ns;    /* of counting its calls */
    uint64_t sampled_ns; /* in the counter, on the way to it */
    uint64_t taken_ns;   /* the part of that which is not the function's */
};

static bool callee_before(const void *a, const void *b)
{
    const struct callee *first = a;
    const struct callee *second = b;
    return first->module != second->module ? first->module < second->module
                                           : first->address < second->address;
}

static struct callee callee_of_arc(const struct recording *recording, const struct record_arc *arc)
{
    const struct record_import *import = recording_import(recording, arc->import);
    return import
               ? (struct callee){.address = import->target_address, .module = import->target_module}
               : (struct callee){.address = arc->to_address - 1, .module = arc->to_module};
}

/* Lists, in order and once each, the functions whose cost is known. */
static bool list_callees(struct vector *list, const struct recording *recording)
{
    uint64_t room_ns = MAX_COST_NS;
    for (size_t i = 0; i < recording->arcs.count; i++) {
        const struct record_arc *arc = recording_arc(recording, i);
        uint32_t call_ps = recording->header->call_cost_ps[record_arc_counter(arc)];
        struct callee callee = callee_of_arc(recording, arc);
        callee.cost_ns = min_u64(scale_u64(arc->count, call_ps, 1000), room_ns);
        room_ns -= callee.cost_ns;
        if (call_ps && !vector_push(list, &callee, sizeof callee))
            return false;
    }
    if (!vector_sort(list, sizeof(struct callee), callee_before))
        return false;
    struct callee *callees = list->items;
    size_t count = 0;
    FOR_EACH (const struct callee, callee, list) {
        if (count && !callee_before(&callees[count - 1], callee))
            callees[count - 1].cost_ns += callee->cost_ns;
        else
            callees[count++] = *callee;
    }
    list->count = count;
    return true;
}

static struct callee *find_callee(const struct vector *list, const struct record_frame *frame)
{
    struct callee *callees = list->items;
    const struct callee wanted = {.address = frame->address, .module = frame->module};
    size_t low = COUNT_WHILE(i, list->count, callee_before(&callees[i], &wanted));
    return low < list->count && !callee_before(&wanted, &callees[low]) ? &callees[low] : NULL;
}

/* A function that is seldom sampled may by chance have less time in the counter than its calls
   cost. Others then have more by chance, so they make up for it, in proportion to what they keep.
 */
static void share_out_cost(struct vector *callees)
{
    uint64_t owed_ns = 0;
    uint64_t kept_ns = 0;
    FOR_EACH (struct callee, callee, callees) {
        callee->taken_ns = min_u64(callee->cost_ns, callee->sampled_ns);
        owed_ns += callee->cost_ns - callee->taken_ns;
        kept_ns += callee->sampled_ns - callee->taken_ns;
    }
    FOR_EACH (struct callee, callee, callees)
        if (kept_ns)
            callee->taken_ns += scale_u64(callee->sampled_ns - callee->taken_ns,
                                          min_u64(owed_ns, kept_ns), kept_ns);
}

struct correction {
    struct record_tally tally; /* a copy, since a running program's tallies change */
    struct callee *callee;
    size_t position;
};

static bool list_corrections(struct recording *recording, const struct vector *callees)
{
    for (size_t i = 0; i < recording->tallies.count; i++) {
        const struct record_tally *tally = recording_tally(recording, i);
        if (!(tally->flags & RECORD_TALLY_COUNTING) || !tally->frame)
            continue;
        struct correction correction = {
            *tally, find_callee(callees, recording_frame(recording, tally->frame)), i};
        if (!correction.callee)
            continue;
        correction.callee->sampled_ns += correction.tally.cpu_ns;
        if (!vector_push(&recording->corrections, &correction, sizeof correction))
            return false;
    }
    return true;
}

static void correct(struct recording *recording, struct correction *correction)
{
    struct record_tally *tally = &correction->tally;
    const struct callee *callee = correction->callee;
    uint64_t taken_ns =
        callee->taken_ns ? scale_u64(tally->cpu_ns, callee->taken_ns, callee->sampled_ns) : 0;
    if (taken_ns)
        tally->wall_ns -= scale_u64(tally->wall_ns, callee->taken_ns, callee->sampled_ns);
    tally->cpu_ns -= taken_ns;
    tally->flags &= ~(uint32_t)RECORD_TALLY_OVERHEAD;
    recording->counting_ns += taken_ns;
    ((const void **)recording->tallies.items)[correction->position] = tally;
}

static bool has_counter_samples(const struct recording *recording)
{
    for (size_t i = 0; i < recording->tallies.count; i++)
        if (recording_tally(recording, i)->flags & RECORD_TALLY_COUNTING)
            return true;
    return false;
}

bool counting_cost_take_out(struct recording *recording)
{
    if (!has_counter_samples(recording))
        return true;
    struct vector callees = {0};
    bool is_listed = list_callees(&callees, recording) && list_corrections(recording, &callees);
    if (is_listed) {
        share_out_cost(&callees);
        FOR_EACH (struct correction, correction, &recording->corrections)
            correct(recording, correction);
    }
    vector_free(&callees);
    return is_listed;
}
