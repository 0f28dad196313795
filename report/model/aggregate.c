/* report/model/aggregate.c: adds one recording's stacks and time to a profile. */
#include "base/bytes.h"
#include "record/call_sites.h"
#include "report/model/checks.h"
#include "report/model/lookup.h"
#include "support/arena.h"
#include "support/message.h"

#include <string.h>

static uint32_t node_under(struct profile *profile, uint32_t parent, uint32_t function,
                           bool is_inlined)
{
    uint32_t *number = pair_value(&profile->node_index, parent, function);
    if (!*number) {
        *number = (uint32_t)profile->nodes.count;
        struct profile_node *node = APPEND(&profile->nodes, struct profile_node);
        struct profile_node *above = PROFILE_AT(profile, node, parent);
        *node = (struct profile_node){.parent = parent,
                                      .next_sibling = above->first_child,
                                      .function = function,
                                      .is_inlined = true};
        above->first_child = *number;
    }
    PROFILE_AT(profile, node, *number)->is_inlined &= is_inlined;
    return *number;
}

static uint32_t child_of(struct profile *profile, uint32_t parent, uint32_t function)
{
    return node_under(profile, parent, function, false);
}

/* What lies at a frame's address. */
struct site {
    struct place place;
    uint32_t first_inlined, inlined_count; /* in a list of functions */
};

struct wanted_frame {
    uint64_t place; /* module << 32 | rva */
    uint32_t id;
};

static bool holds_anything(const struct record_tally *tally)
{
    return tally->samples || tally->cpu_ns || tally->wall_ns;
}

static bool place_before(const void *a, const void *b)
{
    return ((const struct wanted_frame *)a)->place < ((const struct wanted_frame *)b)->place;
}

/* Looks each address up once and in order, which is several times quicker than in the order of the
   samples. A frame that no tally leads to keeps a function of 0. */
static void find_sites(struct loader *loader, struct site *sites, struct vector *inlined)
{
    const struct recording *recording = loader->recording;
    struct vector wanted = {0};
    for (size_t i = 0; i < recording->tallies.count; i++)
        if (holds_anything(recording_tally(recording, i)))
            sites[recording_tally(recording, i)->frame].place.function = FUNCTION_UNKNOWN;
    for (uint32_t id = (uint32_t)recording->frames.count - 1; id > 0; id--) {
        const struct record_frame *frame = recording_frame(recording, id);
        if (!sites[id].place.function)
            continue;
        sites[frame->caller].place.function = FUNCTION_UNKNOWN;
        *APPEND(&wanted, struct wanted_frame) = (struct wanted_frame){
            (uint64_t)frame->module << 32 | rva_of(loader, frame->module, frame->address), id};
    }
    need_memory(vector_sort(&wanted, sizeof(struct wanted_frame), place_before));
    const struct wanted_frame *frames = wanted.items;
    struct site site = {0};
    for (size_t i = 0; i < wanted.count; i++) {
        if (i == 0 || frames[i].place != frames[i - 1].place) {
            const struct record_frame *frame = recording_frame(recording, frames[i].id);
            site.place = place_of(loader, frame->module, frame->address);
            const struct vector *symbols = inlined_at(loader, frame->module, frame->address);
            site.first_inlined = (uint32_t)inlined->count;
            site.inlined_count = (uint32_t)symbols->count;
            for (size_t s = 0; s < symbols->count; s++)
                *APPEND(inlined, uint32_t) =
                    function_of(loader->profile, loader->modules[frame->module],
                                ((const struct symbol *)symbols->items)[s]);
        }
        sites[frames[i].id] = site;
    }
    vector_free(&wanted);
}

static void add_nodes(struct loader *loader)
{
    struct profile *profile = loader->profile;
    struct vector list = {0};
    struct vector inlined = {0};
    struct site *sites = store_extend(&list, loader->recording->frames.count, sizeof *sites);
    find_sites(loader, sites, &inlined);
    for (uint32_t id = 1; id < list.count; id++) {
        const struct record_frame *frame = recording_frame(loader->recording, id);
        struct site site = sites[id];
        uint32_t node = loader->nodes[frame->caller];
        if (!site.place.function)
            continue;
        const struct record_arc *entry =
            call_sites_find(&loader->call_sites, loader->recording, frame);
        if (entry && import_function(loader, entry->import) != site.place.function)
            node = child_of(profile, node, import_function(loader, entry->import));
        if (!site.place.is_part || PROFILE_AT(profile, node, node)->function != site.place.function)
            node = child_of(profile, node, site.place.function);
        const uint32_t *functions = inlined.items;
        for (uint32_t i = 0; functions && i < site.inlined_count; i++)
            node = node_under(profile, node, functions[site.first_inlined + i], true);
        loader->nodes[id] = node;
    }
    vector_free(&list);
    vector_free(&inlined);
}

static void locate(struct loader *loader, const struct record_frame *frame,
                   struct profile_tally *tally)
{
    struct profile *profile = loader->profile;
    tally->rva = rva_of(loader, frame->module, frame->address);
    if (!frame->module || !(profile->flags & PROFILE_LINES))
        return;
    const struct profile_module *module =
        PROFILE_AT(profile, module, loader->modules[frame->module]);
    struct source_frame source =
        symbols_source(module->symbols, tally->rva, shows_inlining(profile, module));
    tally->file = source.file;
    tally->line = source.line;
}

static struct profile_tally tally_of(struct loader *loader, const struct record_tally *record)
{
    const struct record_frame *frame = recording_frame(loader->recording, record->frame);
    struct profile_tally tally = {.thread = loader->threads[record->thread],
                                  .phase = loader->phases[record->phase],
                                  .node = loader->nodes[record->frame],
                                  .flags = record->flags,
                                  .cost = {record->samples, record->cpu_ns, record->wall_ns}};
    if (record->flags & RECORD_TALLY_WAITING)
        tally.cost = (struct cost){.wall_ns = record->wall_ns};
    if (record->flags & RECORD_TALLY_OVERHEAD)
        tally.node = child_of(loader->profile, tally.node, FUNCTION_PROFILER);
    else if (!frame)
        tally.node = child_of(loader->profile, 0, FUNCTION_NOT_SAMPLED);
    else
        locate(loader, frame, &tally);
    return tally;
}

/* In the order of their frames, so that this and every later pass finds its nodes and functions
   in the processor's cache. */
static void add_tallies(struct loader *loader)
{
    const struct recording *recording = loader->recording;
    struct vector list = {0};
    uint32_t *ends =
        store_extend(&list, recording->frames.count + 1 + recording->tallies.count, sizeof *ends);
    uint32_t *order = ends + recording->frames.count + 1;
    for (size_t i = 0; i < recording->tallies.count; i++)
        ends[recording_tally(recording, i)->frame + 1]++;
    for (size_t id = 1; id < recording->frames.count; id++)
        ends[id] += ends[id - 1];
    for (uint32_t i = 0; i < recording->tallies.count; i++)
        order[ends[recording_tally(recording, i)->frame]++] = i;
    struct vector *tallies = &loader->profile->tallies;
    size_t first = tallies->count;
    store_extend(tallies, recording->tallies.count, sizeof(struct profile_tally));
    tallies->count = first;
    for (size_t i = 0; i < recording->tallies.count; i++)
        if (holds_anything(recording_tally(recording, order[i])))
            ((struct profile_tally *)tallies->items)[tallies->count++] =
                tally_of(loader, recording_tally(recording, order[i]));
    vector_free(&list);
}

static void add_threads(struct loader *loader)
{
    for (size_t id = 1; id < loader->recording->threads.count; id++) {
        const struct record_thread *thread = recording_thread(loader->recording, id);
        if (!thread)
            continue;
        loader->threads[id] = (uint32_t)loader->profile->threads.count;
        *APPEND(&loader->profile->threads, struct profile_thread) =
            (struct profile_thread){.name = store_string(thread->name, sizeof thread->name),
                                    .system_id = thread->system_id,
                                    .process_id = loader->recording->header->process_id};
    }
}

static void add_phases(struct loader *loader)
{
    struct profile *profile = loader->profile;
    for (size_t id = 1; id < loader->recording->phases.count; id++) {
        const struct record_phase *phase = recording_phase(loader->recording, id);
        if (!phase)
            continue;
        const char *name = store_string(phase->name, sizeof phase->name);
        uint32_t parent = loader->phases[phase->parent];
        uint32_t *number = pair_value(&profile->phase_index, parent,
                                      hash_bytes(1, (const uint8_t *)name, strlen(name)));
        if (!*number) {
            *number = (uint32_t)profile->phases.count;
            *APPEND(&profile->phases, struct profile_phase) =
                (struct profile_phase){.name = name, .parent = parent};
        }
        loader->phases[id] = *number;
    }
}

void profile_add_header(struct profile *profile, const struct recording *recording)
{
    /* A sum has one of these only if each part does, and any other flag if one part does. */
    const uint32_t of_all = RECORD_FINISHED | RECORD_ALL_THREADS | RECORD_HAS_STACKS;
    const struct record_header *header = recording->header;
    struct record_header *sum = &profile->header;
    profile->unfinished_count += !(header->flags & RECORD_FINISHED);
    profile->has_i686 |= header->machine == PE_MACHINE_I386;
    profile->max_rate_hz = (uint32_t)max_u64(profile->max_rate_hz, header->rate_hz);
    checks_add(profile, recording);
    if (!sum->version) {
        profile->min_rate_hz = header->rate_hz;
        *sum = *header;
        return;
    }
    profile->min_rate_hz = (uint32_t)min_u64(profile->min_rate_hz, header->rate_hz);
    sum->start_filetime = min_u64(sum->start_filetime, header->start_filetime);
    sum->elapsed_ns += header->elapsed_ns;
    sum->process_cpu_ns += header->process_cpu_ns;
    sum->sampler_cpu_ns += header->sampler_cpu_ns;
    sum->rounds += header->rounds;
    sum->lost_samples += header->lost_samples;
    sum->lost_calls += header->lost_calls;
    sum->lost_modules += header->lost_modules;
    sum->lost_threads += header->lost_threads;
    sum->lost_imports += header->lost_imports;
    sum->late_rounds += header->late_rounds;
    sum->gap_ns += header->gap_ns;
    sum->estimated_ns += header->estimated_ns;
    sum->flags = (sum->flags & header->flags) | ((sum->flags | header->flags) & ~of_all);
}

static uint32_t *numbers_for(const struct vector *list)
{
    return store_alloc((list->count + 1) * sizeof(uint32_t));
}

void profile_add(struct profile *profile, const struct input *input)
{
    const struct recording *recording = &input->recording;
    struct loader loader = {.profile = profile,
                            .input = input,
                            .recording = recording,
                            .modules = numbers_for(&recording->modules),
                            .nodes = numbers_for(&recording->frames),
                            .threads = numbers_for(&recording->threads),
                            .phases = numbers_for(&recording->phases),
                            .imports = numbers_for(&recording->imports)};
    need_memory(call_sites_open(&loader.call_sites, recording));
    const struct record_module *exe = recording_main_module(recording);
    uint32_t main_module = exe ? module_of(&loader, exe->id) : 0;
    if (!profile->header.version)
        profile->main_module = main_module;
    profile_add_header(profile, recording);
    add_threads(&loader);
    add_phases(&loader);
    add_nodes(&loader);
    add_tallies(&loader);
    loader_add_arcs(&loader);
    table_free(&loader.ids_by_name);
    vector_free(&loader.call_sites);
    vector_free(&loader.unmatched);
}
