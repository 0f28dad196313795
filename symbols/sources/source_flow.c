/* symbols/sources/source_flow.c: where functions lie in code without unwind data, such as x86_64
   leaf functions and all of Microsoft's i686 code. It has no names.

   The code is cut into spans at each certain entry point. A function is what its branches reach
   from the start of a span, without leaving it. What is left over starts the next function.
   Most profiles need few spans or none, so each is traced when it is first asked about. */
#include "symbols/sources/source_flow.h"

#include "base/bytes.h"
#include "base/search.h"
#include "pe/x86.h"
#include "support/arena.h"
#include "symbols/sources/entry_points.h"

#include <string.h>

enum { MAX_SPAN_BYTES = 1 << 20, MAX_TABLE_ENTRIES = 1024 };

struct span {
    struct pe_range range;
    const uint8_t *code;
    bool is_traced;
    struct vector functions; /* a code map */
};

struct tracer {
    const struct pe_image *image;
    const struct vector *bounds;
    bool has_spans;
    struct entry_points entries;
    struct vector spans;
    /* Of the span that is being traced. */
    struct pe_range span;
    const uint8_t *code;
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

static void add_spans(struct tracer *tracer, uint32_t index)
{
    struct pe_range section;
    const uint8_t *code = x86_section_code(tracer->image, index, &section);
    for (uint32_t rva = section.rva; code && rva - section.rva < section.bytes;) {
        const struct code_range *bound = code_map_find(tracer->bounds, rva);
        if (bound) {
            rva = bound->end_rva;
            continue;
        }
        uint64_t end_rva = min_u64(
            min_u64(next_begin(tracer->bounds, rva), next_begin(&tracer->entries.certain, rva)),
            min_u64(section.rva + section.bytes, rva + MAX_SPAN_BYTES));
        *APPEND(&tracer->spans, struct span) = (struct span){
            .range = {rva, (uint32_t)end_rva - rva}, .code = code + (rva - section.rva)};
        rva = (uint32_t)end_rva;
    }
}

static bool span_before(const void *a, const void *b)
{
    return ((const struct span *)a)->range.rva < ((const struct span *)b)->range.rva;
}

static struct span *span_before_or_at(struct tracer *tracer, uint32_t rva)
{
    if (!tracer->has_spans) {
        tracer->has_spans = true;
        tracer->entries = entry_points_find(tracer->image, tracer->bounds);
        for (uint32_t i = 0; i < tracer->image->section_count; i++)
            add_spans(tracer, i);
        need_memory(vector_sort(&tracer->spans, sizeof(struct span), span_before));
    }
    struct span *spans = tracer->spans.items;
    size_t after = COUNT_WHILE(i, tracer->spans.count, spans[i].range.rva <= rva);
    return after ? &spans[after - 1] : NULL;
}

static const struct code_range *range_at(struct tracer *tracer, uint32_t rva)
{
    bool is_bare = !code_map_find(tracer->bounds, rva) && pe_is_code(tracer->image, rva);
    struct span *span = is_bare ? span_before_or_at(tracer, rva) : NULL;
    if (span && !span->is_traced) {
        span->is_traced = true;
        tracer->span = span->range;
        tracer->code = span->code;
        trace_span(tracer);
        add_functions(&span->functions, tracer);
    }
    return span ? code_map_find(&span->functions, rva) : NULL;
}

const struct code_range *flow_range_at(const struct module_info *module, uint32_t rva)
{
    return module->tracer ? range_at(module->tracer, rva) : NULL;
}

static void *open_flow(struct module_info *module, const struct module_file *file)
{
    struct pe_image *image = arena_alloc(sizeof *image);
    *image = file->image;
    module->tracer = arena_alloc(sizeof *module->tracer);
    *module->tracer = (struct tracer){.image = image, .bounds = &module->bounds};
    return module->tracer;
}

static bool find(void *tracer, uint32_t rva, struct symbol *symbol)
{
    const struct code_range *range = range_at(tracer, rva);
    *symbol = (struct symbol){.rva = range ? range->symbol.rva : rva};
    return symbol->rva != rva;
}

static void close_flow(void *self)
{
    struct tracer *tracer = self;
    FOR_EACH (struct span, span, &tracer->spans)
        vector_free(&span->functions);
    vector_free(&tracer->spans);
    entry_points_free(&tracer->entries);
    vector_free(&tracer->owners);
    vector_free(&tracer->pending);
}

const struct symbol_source flow_source = {.open = open_flow, .find = find, .close = close_flow};
