/* symbols/sources/source_flow.c: where functions lie in code without unwind data, such as x86_64
   leaf functions and all of Microsoft's i686 code. It has no names.

   The code is cut into spans at each certain entry point. A function is what its branches reach
   from the start of a span, without leaving it. What is left over starts the next function. */
#include "base/bytes.h"
#include "pe/x86.h"
#include "support/arena.h"
#include "symbols/sources/entry_points.h"
#include "symbols/sources/source.h"

#include <string.h>

enum { MAX_SPAN_BYTES = 1 << 20, MAX_TABLE_ENTRIES = 1024 };

struct tracer {
    const struct pe_image *image;
    struct entry_points entries;
    struct pe_range span;
    const uint8_t *code;   /* of the span */
    struct vector owners;  /* for each of its bytes, the start of its function, or 0 */
    struct vector pending; /* RVAs that the function reaches, and that have yet to be read */
};

static uint32_t *owner_of(const struct tracer *tracer, uint32_t rva)
{
    return (uint32_t *)tracer->owners.items + (rva - tracer->span.rva);
}

static bool is_in_span(const struct tracer *tracer, uint32_t rva)
{
    return rva - tracer->span.rva < tracer->span.bytes;
}

static bool is_unread(const struct tracer *tracer, uint32_t rva)
{
    return is_in_span(tracer, rva) && !*owner_of(tracer, rva);
}

static struct x86_instruction decode(const struct tracer *tracer, uint32_t rva)
{
    uint32_t at = rva - tracer->span.rva;
    return x86_decode(tracer->image, rva, tracer->code + at, tracer->span.bytes - at);
}

static void reach(struct tracer *tracer, uint32_t rva)
{
    if (is_unread(tracer, rva))
        *APPEND(&tracer->pending, uint32_t) = rva;
}

static void reach_table(struct tracer *tracer, uint32_t table_rva)
{
    for (uint32_t i = 0; i < MAX_TABLE_ENTRIES; i++) {
        const uint8_t *entry = pe_at(tracer->image, table_rva + 4 * i, 4);
        uint32_t rva = entry ? load_u32(entry) - (uint32_t)tracer->image->image_base : 0;
        if (!is_in_span(tracer, rva))
            return;
        reach(tracer, rva);
    }
}

/* A jump may be a tail call, and a call may never return. So neither leads on to an address that
   is entered from elsewhere too. */
static void read_block(struct tracer *tracer, uint32_t function_rva, uint32_t rva)
{
    const struct vector *likely = &tracer->entries.likely;
    bool after_call = false;
    while (is_unread(tracer, rva) && !(after_call && entry_points_has(likely, rva))) {
        struct x86_instruction next = decode(tracer, rva);
        for (uint32_t i = 0; i < next.bytes; i++)
            *owner_of(tracer, rva++) = function_rva;
        if (next.flow == X86_BRANCH ||
            (next.flow == X86_JUMP && !entry_points_has(likely, next.target_rva)))
            reach(tracer, next.target_rva);
        else if (next.flow == X86_TABLE_JUMP)
            reach_table(tracer, next.target_rva);
        after_call = next.flow == X86_CALL || (after_call && next.flow == X86_NOP);
        if (!after_call && next.flow != X86_PLAIN && next.flow != X86_NOP &&
            next.flow != X86_BRANCH)
            return;
    }
}

static void trace_span(struct tracer *tracer)
{
    tracer->owners.count = 0;
    memset(must_extend(&tracer->owners, tracer->span.bytes, sizeof(uint32_t)), 0,
           tracer->span.bytes * sizeof(uint32_t));
    for (uint32_t rva = tracer->span.rva; is_in_span(tracer, rva); rva++) {
        if (*owner_of(tracer, rva))
            continue;
        struct x86_instruction first = decode(tracer, rva);
        if ((first.flow == X86_NOP || first.flow == X86_INT3) &&
            !entry_points_has(&tracer->entries.certain, rva)) {
            rva += first.bytes - 1;
            continue;
        }
        for (reach(tracer, rva); tracer->pending.count;)
            read_block(tracer, rva, ((uint32_t *)tracer->pending.items)[--tracer->pending.count]);
    }
}

static void add_functions(struct vector *map, const struct tracer *tracer)
{
    struct code_range *last = NULL;
    for (uint32_t rva = tracer->span.rva; is_in_span(tracer, rva); rva++) {
        uint32_t owner = *owner_of(tracer, rva);
        if (!owner)
            continue;
        if (!last || last->symbol.rva != owner) {
            last = APPEND(map, struct code_range);
            *last = (struct code_range){.begin_rva = rva, .symbol.rva = owner};
        }
        last->end_rva = rva + 1;
    }
}

static uint32_t next_begin(const struct vector *map, uint32_t rva)
{
    size_t next = code_map_after(map, rva);
    return next < map->count ? ((const struct code_range *)map->items)[next].begin_rva : UINT32_MAX;
}

static void trace_section(struct tracer *tracer, struct module_info *module, uint32_t index)
{
    struct pe_range section;
    const uint8_t *code = x86_section_code(tracer->image, index, &section);
    for (uint32_t rva = section.rva; code && rva - section.rva < section.bytes;) {
        const struct code_range *bound = code_map_find(&module->bounds, rva);
        if (bound) {
            rva = bound->end_rva;
            continue;
        }
        uint64_t end_rva = min_u64(
            min_u64(next_begin(&module->bounds, rva), next_begin(&tracer->entries.certain, rva)),
            min_u64(section.rva + section.bytes, rva + MAX_SPAN_BYTES));
        tracer->span = (struct pe_range){rva, (uint32_t)end_rva - rva};
        tracer->code = code + (rva - section.rva);
        trace_span(tracer);
        add_functions(&module->traced, tracer);
        rva = (uint32_t)end_rva;
    }
}

static void *open_flow(struct module_info *module, const struct module_file *file)
{
    const struct pe_image *image = &file->image;
    struct tracer tracer = {.image = image, .entries = entry_points_find(image, &module->bounds)};
    for (uint32_t i = 0; i < image->section_count; i++)
        trace_section(&tracer, module, i);
    code_map_sort(&module->traced);
    entry_points_free(&tracer.entries);
    vector_free(&tracer.owners);
    vector_free(&tracer.pending);
    return &module->traced;
}

static bool find(void *traced, uint32_t rva, struct symbol *symbol)
{
    *symbol = (struct symbol){.rva = code_map_function_start(traced, rva)};
    return symbol->rva != rva;
}

const struct symbol_source flow_source = {.open = open_flow, .find = find};
