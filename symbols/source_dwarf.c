/* symbols/source_dwarf.c: libbfd gives an inlined frame only a name and a line, so this matches
 * those. */
#include "symbols/source_dwarf.h"

#include "base/bytes.h"
#include "support/arena.h"
#include "symbols/demangle.h"

#include <string.h>

enum { MAX_PROBES = 256 };

/* What is known of each stretch of the symbol table. */
struct copy {
    uint32_t next;             /* with the same key: its position + 1, or 0 */
    uint32_t last_line;        /* 0 until needed */
    struct source_frame start; /* likewise */
    bool has_start;
};

static uint32_t *chain_of(struct inlined *inlined, const char *key, size_t bytes)
{
    return pair_value(&inlined->by_name, hash_bytes(1, (const uint8_t *)key, bytes), bytes);
}

/* GCC puts no mangled name in DWARF for a C++ function that is private to its unit. */
static bool is_private(const char *symbol)
{
    return strncmp(symbol, "_Z", 2) == 0 &&
           (symbol[2] == 'Z' || strstr(symbol, "_GLOBAL__N") || strchr(symbol, 'L'));
}

/* Returns the chain for "name" of "space::type<T>::name<U>(parameters)". */
static uint32_t *bare_chain_of(struct inlined *inlined, const char *name)
{
    const char *bare = name;
    int depth = 0;
    for (const char *at = name; *at && strncmp(bare, "operator", strlen("operator")) != 0; at++) {
        depth += (strchr("<({", *at) != NULL) - (strchr(">)}", *at) != NULL);
        if (!depth && at[0] == ':' && at[1] == ':')
            bare = at + 2;
    }
    return chain_of(inlined, bare, strcspn(bare, "<(["));
}

/* There are two copies to a stretch, one for each chain that it may be on. */
static void index_copies(struct inlined *inlined)
{
    const struct stretch *stretches = inlined->coff->items;
    struct copy *copies = store_extend(&inlined->copies, 2 * inlined->coff->count, sizeof *copies);
    for (uint32_t i = (uint32_t)inlined->copies.count; i--;) {
        const struct stretch *stretch = &stretches[i / 2];
        if (stretch->symbol.rva != stretch->begin_rva ||
            (i % 2 && !is_private(stretch->symbol.name)))
            continue;
        const char *name = name_demangle(stretch->symbol.name);
        uint32_t *first = i % 2 ? bare_chain_of(inlined, name_demangle_bare(stretch->symbol.name))
                                : chain_of(inlined, name, strlen(name));
        copies[i].next = *first;
        *first = i + 1;
    }
}

static struct source_frame host_at(struct inlined *inlined, uint32_t rva)
{
    dwarf_frames(inlined->dwarf, rva, &inlined->scratch);
    const struct source_frame *frames = inlined->scratch.items;
    return inlined->scratch.count ? frames[inlined->scratch.count - 1] : (struct source_frame){0};
}

static bool spans_line(struct inlined *inlined, struct copy *copy, const struct stretch *stretch,
                       uint32_t line)
{
    if (!copy->last_line) {
        uint32_t end_rva = stretch->end_rva;
        size_t next = code_map_after(inlined->coff, stretch->begin_rva);
        if (next < inlined->coff->count)
            end_rva = (uint32_t)min_u64(
                end_rva, ((const struct stretch *)inlined->coff->items)[next].begin_rva);
        uint32_t step = (end_rva - stretch->begin_rva) / MAX_PROBES + 1;
        for (uint32_t rva = stretch->begin_rva; rva < end_rva; rva += step) {
            struct source_frame host = host_at(inlined, rva);
            if (host.name == copy->start.name && host.file == copy->start.file)
                copy->last_line = (uint32_t)max_u64(copy->last_line, host.line);
        }
    }
    return copy->start.line <= line && line <= copy->last_line;
}

/* A mangled name is proof. A C name needs the same file too. A bare C++ name may be that of an
   overload or of another class's method, so it also needs a line within the copy's. */
static uint32_t find_copy(struct inlined *inlined, uint32_t position, struct source_frame frame,
                          bool is_mangled)
{
    while (position) {
        struct copy *copy = (struct copy *)inlined->copies.items + position - 1;
        const struct stretch *stretch =
            (const struct stretch *)inlined->coff->items + (position - 1) / 2;
        bool is_bare = (position - 1) % 2;
        if (is_mangled && !is_bare)
            break;
        if (!copy->has_start)
            copy->start = host_at(inlined, stretch->begin_rva);
        copy->has_start = true;
        if (copy->start.file == frame.file &&
            (!is_bare ||
             (copy->start.name == frame.name && spans_line(inlined, copy, stretch, frame.line))))
            break;
        position = copy->next;
    }
    return position;
}

struct symbol inlined_identify(struct inlined *inlined, struct source_frame frame)
{
    enum { NO_COPY = INT32_MAX };
    bool is_mangled = strncmp(frame.name, "_Z", 2) == 0;
    uint64_t place = is_mangled ? 0 : hash_mix((uintptr_t)frame.file, (uint64_t)frame.line << 40);
    uint32_t position = pair_find(&inlined->answers, (uintptr_t)frame.name, place);
    if (!position) {
        if (!inlined->copies.count)
            index_copies(inlined);
        /* The variants of a constructor differ only while they are mangled. */
        const char *name = name_demangle(name_parse(frame.name, false).name);
        position = find_copy(inlined, *chain_of(inlined, name, strlen(name)), frame, is_mangled);
        if (!position && !is_mangled)
            position = find_copy(inlined, *bare_chain_of(inlined, name), frame, false);
        position = position ? position : NO_COPY;
        *pair_value(&inlined->answers, (uintptr_t)frame.name, place) = position;
    }
    if (position == NO_COPY)
        return unplaced_symbol(inlined->unplaced, frame.name, frame.file);
    return ((const struct stretch *)inlined->coff->items)[(position - 1) / 2].symbol;
}

void inlined_free(struct inlined *inlined)
{
    vector_free(&inlined->copies);
    vector_free(&inlined->scratch);
    table_free(&inlined->by_name);
    table_free(&inlined->answers);
}
