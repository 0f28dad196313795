/* runtime/languages/python/splice.c: merges two stacks by where the marks lie. */
#include "runtime/languages/python/splice.h"

#include "base/bytes.h"
#include "base/python_names.h"
#include "base/text.h"
#include "pe/pe_chains.h"
#include "win/fault_guard.h"

#include <string.h>

struct splicer {
    struct walk *walk;
    struct python_work *work;
    struct code_names *names;
    size_t native_count;
    size_t next_item;
};

/* Its id is 0 unless the function with this hash has been named lately. */
static struct python_known_function *recall(struct python_work *work, uint64_t hash)
{
    struct python_known_function *known = &work->known[hash % PYTHON_KNOWN_FUNCTIONS];
    if (known->hash != hash)
        *known = (struct python_known_function){hash, 0};
    return known;
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
    size_t bytes = strlen(text);
    return hash_bytes(hash_mix(hash, bytes), (const uint8_t *)text, bytes);
}

static uint32_t name_builtin(const struct splicer *splicer, const struct python_builtin *builtin)
{
    struct python_known_function *known = recall(splicer->work, hash_mix(0, (uintptr_t)builtin));
    if (known->id)
        return known->id;
    struct text name = {0};
    text_add_all(&name, builtin->owner, builtin->owner[0] ? "." : "", builtin->name, NULL);
    struct named_function function = {text_string(&name), NULL, PYTHON_LANGUAGE, 0,
                                      RECORD_FUNCTION_LIBRARY};
    known->id = name.failed ? 0 : code_names_add(splicer->names, &function);
    text_free(&name);
    return known->id;
}

static uint32_t name_frame(const struct splicer *splicer, const struct python_item *item)
{
    struct python_known_function *known = recall(
        splicer->work, hash_text(hash_text(hash_mix(0, item->first_line), item->name), item->file));
    if (known->id)
        return known->id;
    bool is_library =
        python_is_library_file(item->file, splicer->work->interpreter->module->record->path);
    struct named_function function = {item->name, item->file, PYTHON_LANGUAGE, item->first_line,
                                      is_library ? RECORD_FUNCTION_LIBRARY : 0};
    return known->id = code_names_add(splicer->names, &function);
}

static void examine_native_frames(void *context)
{
    const struct splicer *splicer = context;
    struct python_work *work = splicer->work;
    const struct module *module = work->interpreter->module;
    struct pe_function part;
    for (size_t i = 0; i < splicer->native_count; i++) {
        if (work->native[i].module != module ||
            !pe_function_at(&module->image, (uint32_t)(work->native[i].address - module->base),
                            &part))
            continue;
        work->start_rvas[i] = pe_function_first_part(&module->image, part).begin_rva;
        const struct python_builtin *builtin =
            python_builtin_at(&work->interpreter->builtins, work->start_rvas[i]);
        work->builtins[i] = builtin ? name_builtin(splicer, builtin) : 0;
    }
}

static void add(struct walk *walk, struct walked_frame frame)
{
    if (walk_make_room(walk))
        walk->frames[walk->count++] = frame;
}

static void add_item(struct splicer *splicer, const struct python_item *item)
{
    if (item->kind == PYTHON_LEFT_OUT)
        add(splicer->walk, (struct walked_frame){.address = RECORD_FRAMES_LEFT_OUT});
    if (item->kind != PYTHON_FRAME || !item->name)
        return;
    uint32_t id = name_frame(splicer, item);
    if (id)
        add(splicer->walk, (struct walked_frame){.address = code_frame_address(id, item->line)});
    else
        splicer->walk->complete = false;
}

/* Adds the frames whose marks lie below `top`. Where a chain was not followed as far as its mark,
   its frames go to the next call of the loop that has none. */
static void add_items_below(struct splicer *splicer, uint64_t top, bool is_loop)
{
    size_t first = splicer->next_item;
    const struct python_snapshot *snapshot = &splicer->work->snapshot;
    while (splicer->next_item < snapshot->count) {
        size_t end = splicer->next_item;
        uint64_t mark = 0;
        while (end < snapshot->count && !mark)
            mark = python_item_mark(&snapshot->items[end++]);
        if (mark ? mark >= top : top != UINT64_MAX && !(is_loop && splicer->next_item == first))
            return;
        while (splicer->next_item < end)
            add_item(splicer, &snapshot->items[splicer->next_item++]);
    }
}

void python_splice(struct walk *walk, struct python_work *work, struct code_names *names)
{
    struct splicer splicer = {walk, work, names, walk->count, 0};
    memcpy(work->native, walk->frames, walk->count * sizeof *walk->frames);
    for (size_t i = 0; i < walk->count; i++)
        work->start_rvas[i] = work->builtins[i] = 0;
    fault_guard_run(examine_native_frames, &splicer);
    walk->count = walk->gap = walk->dropped_count = 0;
    walk->complete &= work->snapshot.is_whole;
    for (size_t i = 0; i < splicer.native_count; i++) {
        add(walk, work->native[i]);
        if (work->builtins[i])
            add(walk, (struct walked_frame){.address = code_frame_address(work->builtins[i], 0)});
        add_items_below(
            &splicer, i + 1 < splicer.native_count ? work->native[i + 1].sp : UINT64_MAX,
            work->start_rvas[i] && work->start_rvas[i] == work->interpreter->dll.layout.loop_rva);
    }
    walk_end(walk, &(struct stack_copy){0});
}
