/* gmon/static_functions.c: moves time and calls to where plain gprof names them truly.

   One placeholder is only ever called, and the other only ever calls. A single one would join
   unrelated functions into cycles of the call graph. */
#include "gmon/static_functions.h"

#include "base/bytes.h"
#include "base/table.h"

enum { MIN_MISPLACED_TICKS = 5 };

struct placer {
    const struct gprof_module *module;
    uint64_t misplaced_ns;
    bool has_misplaced_calls;
};

/* An address, and the function that gprof should credit with it. */
struct place {
    const struct gprof_symbol *function; /* NULL if gprof has no name for it */
    uint64_t address;                    /* inside `function`, if there is one */
    bool is_part;
};

static uint64_t address_of(const struct placer *placer, uint32_t rva)
{
    return placer->module->link_base + rva;
}

static bool is_past_end(const struct gprof_module *module, const struct gprof_symbol *symbol,
                        uint32_t rva)
{
    if (module->image)
        return gprof_symbol_ends_before(symbol, module->image, rva);
    const struct gprof_symbol *listed = gprof_symbols_find(&module->past_ends, rva);
    return listed && listed->rva == rva;
}

static struct place place_of(const struct placer *placer, uint64_t address)
{
    uint32_t rva = (uint32_t)(address - placer->module->link_base);
    const struct gprof_symbol *symbol = gprof_symbols_find(&placer->module->symbols, rva);
    if (!symbol || is_past_end(placer->module, symbol, rva))
        return (struct place){NULL, address, false};
    if (symbol->kind != GPROF_IGNORED)
        return (struct place){symbol, address, false};
    if (!symbol->original_rva)
        return (struct place){NULL, address, false};
    return (struct place){gprof_symbols_find(&placer->module->symbols, symbol->original_rva),
                          address_of(placer, symbol->original_rva), symbol->is_part};
}

/* A bin is two bytes of code, and gprof gives it to the function that has the second. */
static uint64_t avoid_shared_bin(const struct placer *placer, struct place place)
{
    uint32_t rva = (uint32_t)(place.address - placer->module->link_base);
    bool is_shared = rva % 2 == 0 && rva > place.function->rva &&
                     gprof_symbols_find(&placer->module->symbols, rva + 1) != place.function;
    return place.address - is_shared;
}

static void place_times(struct placer *placer, struct gmon_profile *profile)
{
    struct gmon_time *times = profile->times.items;
    for (size_t i = 0; i < profile->times.count; i++) {
        struct place place = place_of(placer, times[i].address);
        if (place.function)
            times[i].address = avoid_shared_bin(placer, place);
        else if (placer->module->symbols.unnamed_rva)
            times[i].address = address_of(placer, placer->module->symbols.unnamed_rva);
        else
            placer->misplaced_ns += times[i].cpu_ns;
    }
}

static uint64_t placeholder_for_call(struct placer *placer, uint32_t placeholder_rva,
                                     uint64_t address)
{
    placer->has_misplaced_calls |= !placeholder_rva;
    return placeholder_rva ? address_of(placer, placeholder_rva) : address;
}

/* The calls from one site to one function. */
struct call {
    uint64_t from_address;
    uint64_t function_rva;
};

static uint64_t hash_of(const struct call *call)
{
    return hash_mix(hash_mix(0, call->from_address), call->function_rva);
}

static bool is_same_call(const void *item, const void *key)
{
    return ((const struct call *)item)->from_address == ((const struct call *)key)->from_address &&
           ((const struct call *)item)->function_rva == ((const struct call *)key)->function_rva;
}

/* Lists and indexes the calls that entered a function with parts at its start. */
static bool index_whole_calls(const struct placer *placer, const struct gmon_profile *profile,
                              struct vector *list, struct table *index)
{
    const struct gmon_arc *arcs = profile->arcs.items;
    for (size_t i = 0; i < profile->arcs.count; i++) {
        struct place to = place_of(placer, arcs[i].to_address);
        if (to.function && to.function->has_parts && !to.is_part &&
            !vector_push(list, &(struct call){arcs[i].from_address, to.function->rva},
                         sizeof(struct call)))
            return false;
    }
    struct call *calls = list->items;
    for (size_t i = 0; i < list->count; i++)
        if (!table_find(index, hash_of(&calls[i]), is_same_call, &calls[i]) &&
            !table_add(index, hash_of(&calls[i]), &calls[i], 0))
            return false;
    return true;
}

/* Entering a .part clone is a call only where the start of its function was inlined. Otherwise the
   function calls it, or jumps to it and so repeats the call site. */
static bool is_counted_already(const struct table *whole_calls, const struct gmon_arc *arc,
                               struct place from, struct place to)
{
    if (!to.is_part || !to.function)
        return false;
    struct call call = {arc->from_address, to.function->rva};
    return (from.function == to.function && !from.is_part) ||
           table_find(whole_calls, hash_of(&call), is_same_call, &call);
}

static void place_arcs(struct placer *placer, struct gmon_profile *profile)
{
    struct vector whole_list = {0};
    struct table whole_calls = {0};
    profile->failed |= !index_whole_calls(placer, profile, &whole_list, &whole_calls);
    struct gmon_arc *arcs = profile->arcs.items;
    size_t kept = 0;
    for (size_t i = 0; i < profile->arcs.count; i++) {
        struct place from = place_of(placer, arcs[i].from_address);
        struct place to = place_of(placer, arcs[i].to_address);
        if (is_counted_already(&whole_calls, &arcs[i], from, to))
            continue;
        if (!from.function)
            from.address =
                placeholder_for_call(placer, placer->module->symbols.unnamed_rva, from.address);
        if (!to.function || to.function->kind != GPROF_GLOBAL_FUNCTION)
            to.address =
                placeholder_for_call(placer, placer->module->symbols.static_calls_rva, to.address);
        arcs[kept++] = (struct gmon_arc){from.address, to.address, arcs[i].count};
    }
    profile->arcs.count = kept;
    table_free(&whole_calls);
    vector_free(&whole_list);
}

bool gmon_place_in_module(struct gmon_profile *profile, const struct gprof_module *module)
{
    struct placer placer = {.module = module};
    if (!profile->failed && module->symbols.list.count) {
        place_times(&placer, profile);
        place_arcs(&placer, profile);
    }
    if (!placer.misplaced_ns)
        return !placer.has_misplaced_calls;
    uint64_t tick_ns = 1000000000U / profile->rate_hz;
    return !placer.has_misplaced_calls &&
           placer.misplaced_ns <
               max_u64(profile->process_cpu_ns / 100, MIN_MISPLACED_TICKS * tick_ns);
}

bool gmon_place_static_functions(struct gmon_profile *profile, const struct pe_image *image)
{
    if (!image)
        return profile->arcs.count == 0;
    struct gprof_module module = {.link_base = image->image_base, .image = image};
    profile->failed |= !gprof_symbols_read(&module.symbols, image);
    bool is_right = gmon_place_in_module(profile, &module);
    vector_free(&module.symbols.list);
    return is_right;
}

void gmon_add_warning(struct text *line, const char *module_names)
{
    text_add_all(line, "plain gprof may credit the static functions of ", module_names,
                 " to their neighbours; use 'tickprof gprof'", NULL);
}
