/* symbols/source_pdb.c: a PDB reader gives no starts, so a function goes by its name and file. */
#include "symbols/source_pdb.h"

#include "support/arena.h"
#include "symbols/demangle.h"

struct answer {
    uint32_t first_frame, frame_count;
};

struct batch {
    struct pdb_names *names;
    size_t first_answer;
    struct vector rvas;
};

static void ask(struct batch *batch, uint32_t rva)
{
    uint32_t *position = pair_value(&batch->names->by_rva, rva, 0);
    if (*position)
        return;
    APPEND(&batch->names->answers, struct answer);
    *position = (uint32_t)batch->names->answers.count;
    *APPEND(&batch->rvas, uint32_t) = rva;
}

static void take_frame(void *context, size_t index, struct source_frame frame)
{
    struct batch *batch = context;
    struct pdb_names *names = batch->names;
    struct answer *answer = (struct answer *)names->answers.items + batch->first_answer + index;
    if (!answer->frame_count++)
        answer->first_frame = (uint32_t)names->frames.count;
    *APPEND(&names->frames, struct source_frame) = frame;
    names->has_names |= frame.name != NULL;
    names->has_lines |= frame.file != NULL;
}

void pdb_names_read(struct pdb_names *names, const uint32_t *rvas, size_t count)
{
    struct batch batch = {.names = names, .first_answer = names->answers.count};
    for (size_t i = 0; i < count; i++) {
        ask(&batch, rvas[i]);
        const struct stretch *bound = code_map_find(names->bounds, rvas[i]);
        if (bound) {
            ask(&batch, bound->symbol.rva);
            ask(&batch, bound->symbol.rva - 1);
        }
    }
    if (batch.rvas.count && !names->problem)
        names->problem =
            pdb_read(&names->file, batch.rvas.items, batch.rvas.count, take_frame, &batch);
    vector_free(&batch.rvas);
    /* Hosts come first, so that an inlined copy finds its function already placed. */
    for (size_t i = 0; i < count; i++)
        pdb_names_find(names, rvas[i]);
}

static struct answer answer_at(const struct pdb_names *names, uint32_t rva)
{
    uint32_t position = pair_find(&names->by_rva, rva, 0);
    return position ? ((const struct answer *)names->answers.items)[position - 1]
                    : (struct answer){0};
}

void pdb_names_frames(const struct pdb_names *names, uint32_t rva, struct vector *frames)
{
    struct answer answer = answer_at(names, rva);
    frames->count = 0;
    for (uint32_t i = 0; i < answer.frame_count; i++)
        *APPEND(frames, struct source_frame) =
            ((const struct source_frame *)names->frames.items)[answer.first_frame + i];
}

static struct source_frame host_at(const struct pdb_names *names, uint32_t rva)
{
    struct answer answer = answer_at(names, rva);
    const struct source_frame *frames = names->frames.items;
    return answer.frame_count ? frames[answer.first_frame + answer.frame_count - 1]
                              : (struct source_frame){0};
}

struct symbol pdb_names_find(struct pdb_names *names, uint32_t rva)
{
    const struct stretch *bound = code_map_find(names->bounds, rva);
    uint32_t start_rva = bound ? bound->symbol.rva : rva;
    struct source_frame host = host_at(names, start_rva);
    if (!host.file && host_at(names, rva).file) {
        host = host_at(names, rva);
        bound = NULL;
    }
    if (!host.name)
        return (struct symbol){0};
    if (host.file) {
        if (bound)
            unplaced_place(names->unplaced, host.name, host.file, start_rva);
        return unplaced_symbol(names->unplaced, host.name, host.file);
    }
    /* A public symbol is this function's only if it begins where the function does. */
    if (!bound || host_at(names, start_rva - 1).name == host.name)
        return (struct symbol){0};
    return (struct symbol){.rva = start_rva, .name = name_parse(host.name, names->is_i686).name};
}

void pdb_names_free(struct pdb_names *names)
{
    vector_free(&names->answers);
    vector_free(&names->frames);
    table_free(&names->by_rva);
}
