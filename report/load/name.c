/* report/load/name.c: names a recording's stack frames, then the two ends of its counted calls. */
#include "report/load/name.h"

#include "base/bytes.h"
#include "record/call_sites.h"
#include "report/load/lookup.h"
#include "report/load/named_code.h"
#include "support/arena.h"
#include "symbols/pdb/pdb.h"
#include "symbols/sources/demangle.h"

#include <inttypes.h>

struct wanted_frame {
    uint64_t key; /* module << 32 | rva, or a frame address */
    uint32_t id;
};

static bool key_before(const void *a, const void *b)
{
    return ((const struct wanted_frame *)a)->key < ((const struct wanted_frame *)b)->key;
}

/* The frames on the stacks of the tallies, by address. Marks each with some site. */
static struct vector wanted_frames(const struct recording *recording, uint32_t flags,
                                   struct named_frame *named)
{
    struct vector wanted = {0};
    for (size_t i = 0; i < recording->tallies.count; i++)
        if (!tally_is_empty(recording_tally(recording, i)))
            named[recording_tally(recording, i)->frame] =
                (struct named_frame){FUNCTION_UNKNOWN, .is_sampled = true};
    bool wants_backtraces =
        flags & PROFILE_ALL_TOPICS || (flags & PROFILE_WAITS && recording->waits);
    for (uint32_t id = 1; wants_backtraces && id < recording_backtrace_frame_end(recording); id++)
        named[recording_backtrace_frame(recording, id)].site = FUNCTION_UNKNOWN;
    for (uint32_t id = (uint32_t)recording->frames.count - 1; id > 0; id--) {
        const struct record_frame *frame = recording_frame(recording, id);
        if (!named[id].site)
            continue;
        named[frame->caller].site = FUNCTION_UNKNOWN;
        named[frame->caller].is_sampled |= named[id].is_sampled;
        uint32_t rva = frame->module ? rva_of(recording, frame->module, frame->address)
                                     : frame->address == RECORD_FRAMES_LEFT_OUT;
        *APPEND(&wanted, struct wanted_frame) = (struct wanted_frame){
            recording_frame_function(recording, frame) ? frame->address
                                                       : (uint64_t)frame->module << 32 | rva,
            id};
    }
    need_memory(vector_sort(&wanted, sizeof(struct wanted_frame), key_before));
    return wanted;
}

static struct named_frame name_frame(struct lookup *lookup, const struct record_frame *frame)
{
    const struct record_named_function *named = recording_frame_function(lookup->recording, frame);
    if (named) {
        uint32_t site = named_code_site(lookup->profile, named, code_frame_line(frame->address));
        return (struct named_frame){.site = site, .last_site = site};
    }
    struct location location = lookup_address(lookup, frame->module, frame->address);
    uint32_t site = lookup_sites(lookup, frame->module, frame->address, location.function);
    return (struct named_frame){.site = site,
                                .last_site = (uint32_t)lookup->profile->sites.count - 1,
                                .is_part = location.is_part};
}

/* Folded code takes the name that its caller used, where that is known. */
static void name_by_caller(struct lookup *lookup, uint32_t id, struct named_frame *named)
{
    const struct record_frame *frame = recording_frame(lookup->recording, id);
    const struct record_frame *caller = recording_frame(lookup->recording, frame->caller);
    uint32_t function = PROFILE_AT(lookup->profile, site, named->site)->function;
    uint32_t callee =
        caller ? lookup_callee(lookup, function, caller->module, caller->address) : function;
    if (callee == function)
        return;
    named->site = lookup_sites(lookup, frame->module, frame->address, callee);
    named->last_site = (uint32_t)lookup->profile->sites.count - 1;
}

/* Looks each address up once and in order, which is several times quicker than in the order of the
   samples. */
static void name_frames(struct lookup *lookup, struct names *names)
{
    const struct recording *recording = lookup->recording;
    struct named_frame *named = must_extend(&names->frames, recording->frames.count, sizeof *named);
    struct vector wanted = wanted_frames(recording, lookup->profile->flags, named);
    const struct wanted_frame *frames = wanted.items;
    for (size_t i = 0; i < wanted.count; i++) {
        bool is_sampled = named[frames[i].id].is_sampled;
        named[frames[i].id] = i && frames[i].key == frames[i - 1].key
                                  ? named[frames[i - 1].id]
                                  : name_frame(lookup, recording_frame(recording, frames[i].id));
        named[frames[i].id].is_sampled = is_sampled;
    }
    for (size_t i = 0; i < wanted.count; i++)
        name_by_caller(lookup, frames[i].id, &named[frames[i].id]);
    vector_free(&wanted);

    struct vector sites = {0};
    uint32_t *import_sites = id_map_for(&recording->imports);
    need_memory(call_sites_open(&sites, recording));
    for (uint32_t id = 1; id < recording->frames.count; id++) {
        const struct record_arc *entry =
            named[id].site ? call_sites_find(&sites, recording, recording_frame(recording, id))
                           : NULL;
        if (entry && !import_sites[entry->import]) {
            import_sites[entry->import] = (uint32_t)lookup->profile->sites.count;
            APPEND(&lookup->profile->sites, struct profile_site)->function =
                lookup_import(lookup, entry->import);
        }
        named[id].import_site = entry ? import_sites[entry->import] : 0;
    }
    vector_free(&sites);
}

/* As in the stacks, a call comes from the innermost function inlined at its site. But where a
   function's first part is inlined and calls its own .part clone, the call comes from outside. */
static uint32_t site_of(struct lookup *lookup, const struct record_arc *arc, uint32_t outer,
                        struct location to)
{
    uint32_t first = lookup_sites(lookup, arc->from_module, arc->from_address - 1, outer);
    uint32_t site = (uint32_t)lookup->profile->sites.count - 1;
    while (site > first && to.is_part &&
           PROFILE_AT(lookup->profile, site, site)->function == to.function)
        site--;
    return site;
}

/* Two kinds of recorded arc can repeat a call, so the kinds are read in this order:
   - A -pg function of a DLL counts again the calls that its import's thunk has counted.
   - Entering a .part clone is a call only where the rest of the function was inlined into the
     caller. Otherwise the function called the clone, or jumped to it, which looks like a second
     call from the same site. */
enum arc_kind { ARC_IMPORT, ARC_WHOLE, ARC_PART };

/* By thread, call site and callee: the calls that a thunk has counted and the callee has yet to
 * repeat. */
struct thunk_counts {
    struct table index;
    struct vector counts;
    struct table owner_index;
};

static uint32_t owner_position(struct names *names, struct table *index, struct record_owner owner)
{
    const struct record_owner *item =
        pair_item(index, owner.thread, owner.system_id, &names->owners, &owner, sizeof owner);
    return (uint32_t)(item - (const struct record_owner *)names->owners.items);
}

static void name_calls(struct lookup *lookup, enum arc_kind kind, struct thunk_counts *seen,
                       struct names *names)
{
    const struct record_owner *owners = lookup->recording->arc_owners.items;
    for (size_t i = 0; i < lookup->recording->arcs.count; i++) {
        const struct record_arc *arc = recording_arc(lookup->recording, i);
        if (!arc->count || (kind == ARC_IMPORT) != (arc->import != 0))
            continue;
        struct location to = arc->import
                                 ? (struct location){lookup_import(lookup, arc->import), false}
                                 : lookup_address(lookup, arc->to_module, arc->to_address);
        if (to.is_part != (kind == ARC_PART))
            continue;
        if (!arc->import)
            to.function =
                lookup_callee(lookup, to.function, arc->from_module, arc->from_address - 1);
        struct location from = lookup_address(lookup, arc->from_module, arc->from_address - 1);
        uint32_t owner = owner_position(names, &seen->owner_index, owners[i]);
        uint64_t origin = hash_mix(hash_mix(0, owner), arc->from_address);
        uint64_t ends = (uint64_t)arc->from_module << 32 | to.function;
        if (kind == ARC_PART && ((from.function == to.function && !from.is_part) ||
                                 pair_find(&seen->index, origin, ends)))
            continue;
        uint64_t count = arc->count;
        if (kind != ARC_PART) {
            uint64_t *counted = PAIR_ITEM(&seen->index, origin, ends, &seen->counts, uint64_t, 0);
            if (kind == ARC_WHOLE)
                count = excess_u64(count, *counted);
            *counted = kind == ARC_IMPORT ? *counted + count : excess_u64(*counted, arc->count);
        }
        uint32_t site = site_of(lookup, arc, from.function, to);
        *APPEND(&names->calls, struct profile_arc) = (struct profile_arc){
            PROFILE_AT(lookup->profile, site, site)->function, to.function, count, site, owner};
    }
}

static struct profile_lock name_lock(struct lookup *lookup, const struct record_lock *record)
{
    if (!record->module)
        return (struct profile_lock){.name = arena_format("0x%" PRIx64, record->address)};
    struct profile_lock lock = {.module = lookup_module(lookup, record->module)};
    const struct profile_module *module = PROFILE_AT(lookup->profile, module, lock.module);
    uint32_t rva = lock.rva = rva_of(lookup->recording, record->module, record->address);
    struct symbol symbol = symbols_find(module->symbols, rva);
    if (!symbol.name)
        lock.name = arena_format("%s+0x%" PRIx32, module->name, rva);
    else if (symbol.rva < rva)
        lock.name = arena_format("%s+0x%" PRIx32, name_demangle(symbol.name), rva - symbol.rva);
    else
        lock.name = name_demangle(symbol.name);
    return lock;
}

struct names names_resolve(struct profile *profile, struct namer *namer,
                           const struct namer_input *input)
{
    const struct recording *recording = input->recording;
    struct lookup lookup = {.profile = profile,
                            .recording = recording,
                            .namer = namer,
                            .input = input,
                            .modules = id_map_for(&recording->modules),
                            .imports = id_map_for(&recording->imports)};
    const struct record_module *exe = recording_main_module(recording);
    struct names names = {.main_module = exe ? lookup_module(&lookup, exe->id) : 0};
    struct thunk_counts seen = {0};
    name_frames(&lookup, &names);
    name_calls(&lookup, ARC_IMPORT, &seen, &names);
    names.thunk_call_count = names.calls.count;
    name_calls(&lookup, ARC_WHOLE, &seen, &names);
    name_calls(&lookup, ARC_PART, &seen, &names);
    for (size_t i = 0;
         profile->flags & PROFILE_TOPIC(TOPIC_LOCKS) && i < recording->contended_locks.count; i++)
        *APPEND(&names.locks, struct profile_lock) =
            name_lock(&lookup, recording_lock(recording, i));
    table_free(&seen.index);
    table_free(&seen.owner_index);
    vector_free(&seen.counts);
    table_free(&lookup.ids_by_name);
    return names;
}

void names_free(struct names *names)
{
    vector_free(&names->frames);
    vector_free(&names->calls);
    vector_free(&names->owners);
    vector_free(&names->locks);
}

void names_demangle_microsoft(struct profile *profile)
{
    struct vector names = {0};
    for (size_t i = 1; i < profile->functions.count; i++) {
        struct profile_function *function = PROFILE_AT(profile, function, i);
        if (function->symbol && function->name[0] == '?')
            *APPEND(&names, const char **) = &function->name;
        for (size_t k = 0; function->aliases && !function->alias && k < function->aliases->count;
             k++)
            if (function->aliases->names[k][0] == '?')
                *APPEND(&names, const char **) = &function->aliases->names[k];
    }
    FOR_EACH (struct profile_lock, lock, &profile->locks)
        if (lock->name[0] == '?')
            *APPEND(&names, const char **) = &lock->name;
    if (names.count)
        pdb_demangle(names.items, names.count);
    vector_free(&names);
}
