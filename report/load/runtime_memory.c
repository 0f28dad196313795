/* report/load/runtime_memory.c: judges a live block by the runtime's frames at the inner end of its
   stack. Whatever no rule claims is a leak. */
#include "report/load/runtime_memory.h"

#include "base/bytes.h"
#include "report/model/classify.h"
#include "report/model/keepers.h"
#include "support/arena.h"

/* A locale has a name for each category. A table of files is larger than any one FILE. */
enum { MAX_LOCALE_BLOCKS = 8, MIN_TABLE_BYTES = 1024, MAX_RUNTIME_FRAMES = 64 };

#define ROLES_ARE_KNOWN (UINT32_C(1) << 31)

static uint32_t roles_at(struct runtime_memory *memory, uint32_t node)
{
    struct profile *profile = memory->merge->profile;
    uint32_t number = PROFILE_AT(profile, node, node)->function;
    if (!PROFILE_AT(profile, function, number)->module)
        return 0;
    uint32_t *roles = pair_value(&memory->roles, 0, number);
    if (!*roles) {
        struct profile_function function = *PROFILE_AT(profile, function, number);
        classify_function(profile, &memory->known, &function);
        *roles = keeper_roles(profile, &function) | ROLES_ARE_KNOWN;
    }
    return *roles & ~ROLES_ARE_KNOWN;
}

static uint32_t parent_of(const struct runtime_memory *memory, uint32_t node)
{
    return PROFILE_AT(memory->merge->profile, node, node)->parent;
}

static bool is_unnamed(const struct runtime_memory *memory, uint32_t node)
{
    return !node_function(memory->merge->profile, node)->symbol;
}

static bool is_unnamed_caller(const struct runtime_memory *memory, uint32_t node, uint32_t role)
{
    return pair_find(&memory->callers, role,
                     PROFILE_AT(memory->merge->profile, node, node)->function);
}

/* Stripped code gives itself away by what it calls: start-up code, and a worker of libgomp's. */
static void note_callers(struct runtime_memory *memory, uint32_t node)
{
    const struct profile *profile = memory->merge->profile;
    for (uint32_t i = 0; i < MAX_RUNTIME_FRAMES && node; i++, node = parent_of(memory, node)) {
        uint32_t caller = parent_of(memory, node);
        if (!caller || !is_unnamed(memory, caller) || is_unnamed(memory, node))
            continue;
        const struct profile_function *function = node_function(profile, node);
        bool is_same_module = function->module == node_function(profile, caller)->module;
        bool is_inner = function->symbol[0] == 'g' && is_same_module;
        uint32_t role = roles_at(memory, node) & (is_inner ? ROLE_OPENMP : ROLE_INITIALISES);
        /* A worker that never waited has no block under libgomp's functions. But each makes a
         * semaphore in its start function. */
        if (is_same_module && roles_at(memory, node) & ROLE_MAKES_SEMAPHORE &&
            roles_at(memory, parent_of(memory, caller)) & ROLE_THREADS)
            role = ROLE_OPENMP;
        if (role)
            *pair_value(&memory->callers, role, PROFILE_AT(profile, node, caller)->function) = 1;
    }
}

/* The frames from the allocator's caller outwards, up to the program's own code. */
struct runtime_frames {
    uint32_t of_any, of_all; /* their roles */
    bool is_whole_stack;
};

static struct runtime_frames runtime_frames(struct runtime_memory *memory, uint32_t node)
{
    struct runtime_frames frames = {.of_all = UINT32_MAX};
    for (uint32_t i = 0, roles; i < MAX_RUNTIME_FRAMES && (roles = roles_at(memory, node)); i++) {
        frames.of_any |= roles;
        frames.of_all &= roles;
        node = parent_of(memory, node);
    }
    frames.is_whole_stack = !node && frames.of_any;
    return frames;
}

/* The innermost frame outside winpthreads. */
static uint32_t client_of(struct runtime_memory *memory, uint32_t node)
{
    for (uint32_t i = 0; i < MAX_RUNTIME_FRAMES && roles_at(memory, node) & ROLE_THREADS; i++)
        node = parent_of(memory, node);
    return node;
}

/* Whether OpenMP's runtime asked for the block, itself or for a lock of its own. */
static bool is_for_openmp(struct runtime_memory *memory, uint32_t node)
{
    uint32_t client = client_of(memory, node);
    return roles_at(memory, client) & ROLE_OPENMP ||
           (client != node && is_unnamed_caller(memory, client, ROLE_OPENMP));
}

/* Each worker makes one semaphore, and has one record, which may have been made for it. */
static void count_workers(struct runtime_memory *memory, uint32_t node, int64_t blocks)
{
    uint32_t inner = roles_at(memory, node);
    uint32_t roles = runtime_frames(memory, node).of_any;
    if (!is_for_openmp(memory, node))
        return;
    if (inner & ROLE_MAKES_SEMAPHORE && !(roles & (ROLE_LEADS_TEAM | ROLE_GIVES)))
        memory->reused_records += blocks;
    if (roles & ROLE_STARTS_THREAD && !(roles & ROLE_MAKES_LOCK) && !(inner & ROLE_KEEPS))
        memory->reused_records -= blocks;
}

static uint32_t node_of(const struct merge *merge, const struct record_heap_tally *record)
{
    return merge->stacks[recording_backtrace_frame(merge->recording, record->frame)].node;
}

struct runtime_memory runtime_memory_open(const struct merge *merge)
{
    const struct recording *recording = merge->recording;
    struct runtime_memory memory = {.merge = merge};
    for (size_t i = 0; i < recording->heap_tallies.count; i++) {
        const struct record_heap_tally *record = recording_heap_tally(recording, i);
        if (!record->live_blocks)
            continue;
        uint32_t *count = pair_value(&memory.live_blocks, 0, record->frame);
        *count = (uint32_t)min_u64(*count + record->live_blocks, UINT32_MAX);
        note_callers(&memory, node_of(merge, record));
    }
    for (size_t i = 0; i < recording->heap_tallies.count; i++) {
        const struct record_heap_tally *record = recording_heap_tally(recording, i);
        if (record->live_blocks)
            count_workers(&memory, node_of(merge, record), (int64_t)record->live_blocks);
    }
    return memory;
}

/* In a stripped winpthreads, a thread's record is allocated one call from pthread_create, and the
   table of all records two. */
static bool is_table_of_threads(struct runtime_memory *memory, uint32_t node)
{
    uint32_t caller = parent_of(memory, node);
    return is_unnamed(memory, node) && is_unnamed(memory, caller) &&
           roles_at(memory, parent_of(memory, caller)) & ROLE_STARTS_THREAD;
}

bool runtime_memory_keeps_all(struct runtime_memory *memory, const struct profile_tally *tally)
{
    uint32_t node = tally->node;
    struct runtime_frames frames = runtime_frames(memory, node);
    if (frames.of_any & ROLE_KEEPS || roles_at(memory, node) & ROLE_KEEPS_OWN ||
        is_unnamed_caller(memory, node, ROLE_INITIALISES))
        return true;
    /* As when a new thread gets its data, before any of the program's code runs on it. */
    bool is_unasked = frames.is_whole_stack && frames.of_all & ROLE_MICROSOFT &&
                      !(tally->flags & RECORD_TALLY_CUT);
    /* And the lock that winpthreads takes for it. */
    is_unasked |= frames.of_any & ROLE_MAKES_LOCK &&
                  roles_at(memory, client_of(memory, node)) & ROLE_MICROSOFT;
    return !(frames.of_any & ROLE_GIVES) &&
           (is_unasked || is_for_openmp(memory, node) || is_table_of_threads(memory, node));
}

/* The function that allocates it seldom has a name, even in a program with symbols. */
static bool is_exception_reserve(struct runtime_memory *memory, uint32_t node,
                                 const struct live_blocks *live)
{
    bool is_i686 = memory->merge->recording->header->machine == PE_MACHINE_I386;
    return live->allocations == 1 && (is_unnamed(memory, node) || roles_at(memory, node)) &&
           keeper_is_exception_reserve(live->bytes, is_i686);
}

static uint64_t spare_records(struct runtime_memory *memory, const struct live_blocks *live)
{
    uint64_t spare = min_u64((uint64_t)live->blank_count + live->held_count, live->count);
    uint64_t reused = memory->reused_records > 0
                          ? min_u64((uint64_t)memory->reused_records, live->count - spare)
                          : 0;
    memory->reused_records -= (int64_t)reused;
    return spare + reused;
}

uint64_t runtime_memory_kept_blocks(struct runtime_memory *memory,
                                    const struct profile_tally *tally,
                                    const struct live_blocks *live)
{
    if (!live->count || runtime_memory_keeps_all(memory, tally) ||
        is_exception_reserve(memory, tally->node, live))
        return live->count;
    uint32_t roles = runtime_frames(memory, tally->node).of_any;
    uint32_t of_stack = pair_find(&memory->live_blocks, 0, live->frame);
    if ((roles & ROLE_MAKES_LOCK && of_stack == 1) ||
        (roles & ROLE_MAKES_LOCALE && of_stack <= MAX_LOCALE_BLOCKS) ||
        (roles & ROLE_OPENS_FILE && live->bytes / live->count >= MIN_TABLE_BYTES))
        return live->count;
    /* A closed FILE and a joined thread's record are wiped, and kept for the next one. */
    if (roles & ROLE_OPENS_FILE)
        return min_u64(live->blank_count, live->count);
    if (roles & ROLE_STARTS_THREAD)
        return spare_records(memory, live);
    bool may_be_held = roles_at(memory, tally->node) & ROLE_MICROSOFT;
    return may_be_held && !(roles & ROLE_GIVES) ? min_u64(live->held_count, live->count) : 0;
}

void runtime_memory_close(struct runtime_memory *memory)
{
    toolchain_code_free(&memory->known);
    table_free(&memory->roles);
    table_free(&memory->live_blocks);
    table_free(&memory->callers);
}
