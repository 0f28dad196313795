/* symbols/source_pdb.c: names and lines from a PDB. Its readers give no start addresses, so a
   function is identified by its name and file. */
#include "support/arena.h"
#include "symbols/demangle.h"
#include "symbols/pdb.h"
#include "symbols/source.h"

struct pdb_names {
    struct module_info *module;
    struct pdb_file file;
    bool is_i686;
    bool has_names, has_lines;
    const char *problem; /* from pdb_read, which is then not tried again */
    struct vector answers, frames;
    struct table by_rva; /* to a position in `answers` + 1 */
};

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

static struct answer answer_at(const struct pdb_names *names, uint32_t rva)
{
    uint32_t position = pair_find(&names->by_rva, rva, 0);
    return position ? ((const struct answer *)names->answers.items)[position - 1]
                    : (struct answer){0};
}

static void read_frames(void *self, uint32_t rva, struct vector *frames)
{
    const struct pdb_names *names = self;
    const struct source_frame *all = names->frames.items;
    struct answer answer = answer_at(names, rva);
    if (answer.frame_count && all[answer.first_frame + answer.frame_count - 1].file)
        for (uint32_t i = 0; i < answer.frame_count; i++)
            *APPEND(frames, struct source_frame) = all[answer.first_frame + i];
}

static struct source_frame outermost_at(const struct pdb_names *names, uint32_t rva)
{
    struct answer answer = answer_at(names, rva);
    const struct source_frame *frames = names->frames.items;
    return answer.frame_count ? frames[answer.first_frame + answer.frame_count - 1]
                              : (struct source_frame){0};
}

/* Its name is NULL if that is unknown. */
static struct symbol function_at(struct pdb_names *names, uint32_t rva)
{
    const struct code_range *bound = code_map_find(&names->module->bounds, rva);
    uint32_t start_rva = bound ? bound->symbol.rva : rva;
    struct source_frame outer = outermost_at(names, start_rva);
    if (!outer.file && outermost_at(names, rva).file) {
        outer = outermost_at(names, rva);
        bound = NULL;
    }
    if (!outer.name)
        return (struct symbol){0};
    if (outer.file) {
        if (bound)
            function_ids_bind(&names->module->ids, outer.name, outer.file, start_rva);
        return function_ids_get(&names->module->ids, outer.name, outer.file);
    }
    /* A public symbol is this function's only if it begins where the function does. */
    if (!bound || outermost_at(names, start_rva - 1).name == outer.name)
        return (struct symbol){0};
    return (struct symbol){.rva = start_rva, .name = name_parse(outer.name, names->is_i686).name};
}

/* A symbol table knows more than a PDB that has only public names. */
static bool find(void *self, uint32_t rva, struct symbol *symbol)
{
    struct pdb_names *names = self;
    if (!names->has_lines && code_map_find(&names->module->coff, rva))
        return false;
    *symbol = function_at(names, rva);
    return symbol->name != NULL;
}

static struct symbol identify(void *self, struct source_frame frame)
{
    return function_ids_get(&((struct pdb_names *)self)->module->ids, frame.name, frame.file);
}

static void prefetch(void *self, const uint32_t *rvas, size_t count)
{
    struct pdb_names *names = self;
    struct module_info *module = names->module;
    struct batch batch = {.names = names, .first_answer = names->answers.count};
    for (size_t i = 0; i < count; i++) {
        ask(&batch, rvas[i]);
        const struct code_range *bound = code_map_find(&names->module->bounds, rvas[i]);
        if (bound) {
            ask(&batch, bound->symbol.rva);
            ask(&batch, bound->symbol.rva - 1);
        }
    }
    if (batch.rvas.count && !names->problem)
        names->problem =
            pdb_read(&names->file, batch.rvas.items, batch.rvas.count, take_frame, &batch);
    if (names->problem)
        module->problem = names->problem;
    vector_free(&batch.rvas);
    module->status.has_symbols |= names->has_lines || (names->has_names && module->bounds.count);
    module->status.has_lines |= names->has_lines;
    /* Binds functions to their addresses now, so that their inlined copies get the same identity.
     */
    for (size_t i = 0; i < count; i++)
        function_at(names, rvas[i]);
}

static void *open_pdb(struct module_info *module, const struct module_file *file)
{
    struct pdb_file pdb = pdb_file_find(file);
    /* MinGW's start-up code brings DWARF even to a program whose own code is in a PDB. */
    if (pdb.name)
        module->status.advice =
            pdb.path ? arena_format("pass --symbols DIR with a full %s: this one gave no lines",
                                    pdb.name)
                     : arena_format(
                           "pass --symbols DIR with its %s, or a symbol server as srv*CACHE*URL",
                           pdb.name);
    if (!pdb.path)
        return NULL;
    struct pdb_names *names = arena_alloc(sizeof *names);
    *names = (struct pdb_names){
        .module = module, .file = pdb, .is_i686 = file->image.machine == PE_MACHINE_I386};
    return names;
}

static void close_pdb(void *self)
{
    struct pdb_names *names = self;
    vector_free(&names->answers);
    vector_free(&names->frames);
    table_free(&names->by_rva);
}

const struct symbol_source pdb_source = {open_pdb,    prefetch, find,
                                         read_frames, identify, close_pdb};
