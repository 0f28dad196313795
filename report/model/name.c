/* report/model/name.c: adds a recording's calls to a profile, each of them once. */
#include "base/bytes.h"
#include "report/model/lookup.h"
#include "support/arena.h"

static struct place callee_of(struct loader *loader, const struct record_arc *arc)
{
    if (arc->import)
        return (struct place){import_function(loader, arc->import), false};
    return place_of(loader, arc->to_module, arc->to_address);
}

static void add_calls(struct profile *profile, uint32_t caller, uint32_t callee, uint64_t count)
{
    uint32_t *position = pair_value(&profile->arc_index, caller, callee);
    if (!*position) {
        *APPEND(&profile->arcs, struct profile_arc) = (struct profile_arc){caller, callee, 0};
        *position = (uint32_t)profile->arcs.count;
    }
    PROFILE_AT(profile, arc, *position - 1)->count += count;
}

/* As in the stacks, a call comes from the innermost function inlined at its site. A function's
   inlined head is not the caller of its own .part clone. */
static uint32_t caller_of(struct loader *loader, const struct record_arc *arc, uint32_t host,
                          struct place to)
{
    const struct vector *inlined = inlined_at(loader, arc->from_module, arc->from_address - 1);
    for (size_t i = inlined->count; i--;) {
        uint32_t function = function_of(loader->profile, loader->modules[arc->from_module],
                                        ((const struct symbol *)inlined->items)[i]);
        if (!to.is_part || function != to.function)
            return function;
    }
    return host;
}

/* Entering a .part clone is a call only where the rest of the function was inlined into the
   caller. Otherwise the function called the clone, or jumped to it, which looks like a second
   call from the same site. A -pg function of a DLL likewise counts again what its thunk has
   counted. Hence a pass for each kind of arc. */
enum arc_kind { ARC_IMPORT, ARC_WHOLE, ARC_PART };

static void add_arcs(struct loader *loader, enum arc_kind kind, struct table *whole_calls)
{
    for (size_t i = 0; i < loader->recording->arcs.count; i++) {
        const struct record_arc *arc = recording_arc(loader->recording, i);
        if (!arc->count || (kind == ARC_IMPORT) != (arc->import != 0))
            continue;
        struct place to = callee_of(loader, arc);
        if (kind != (arc->import ? ARC_IMPORT : to.is_part ? ARC_PART : ARC_WHOLE))
            continue;
        struct place from = place_of(loader, arc->from_module, arc->from_address - 1);
        uint64_t ends = (uint64_t)arc->from_module << 32 | to.function;
        if (kind == ARC_PART && ((from.function == to.function && !from.is_part) ||
                                 pair_find(whole_calls, arc->from_address, ends)))
            continue;
        uint64_t count = arc->count;
        if (kind != ARC_PART) {
            uint32_t *site = pair_value(whole_calls, arc->from_address, ends);
            if (!*site) {
                APPEND(&loader->unmatched, uint64_t);
                *site = (uint32_t)loader->unmatched.count;
            }
            uint64_t *unmatched = (uint64_t *)loader->unmatched.items + *site - 1;
            if (kind == ARC_WHOLE)
                count = excess_u64(count, *unmatched);
            *unmatched =
                kind == ARC_IMPORT ? *unmatched + count : *unmatched - (arc->count - count);
        }
        add_calls(loader->profile, caller_of(loader, arc, from.function, to), to.function, count);
    }
}

void loader_add_arcs(struct loader *loader)
{
    struct table whole_calls = {0};
    for (enum arc_kind kind = ARC_IMPORT; kind <= ARC_PART; kind++)
        add_arcs(loader, kind, &whole_calls);
    table_free(&whole_calls);
}
