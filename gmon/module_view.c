/* gmon/module_view.c: one module of a recording, as plain gprof sees it. */
#include "gmon/module_view.h"

#include "base/memory.h"
#include "pe/pe.h"
#include "record/call_sites.h"

struct view {
    const struct recording *recording;
    uint64_t link_base;
    uint32_t anchor_rva;
    bool takes_all_time;
    struct vector call_sites;
    bool *is_own; /* by module id: another load of the same file */
};

/* Each of these returns a link-time address, or 0 where the module has none to offer. */
static uint64_t own_address(const struct view *view, uint32_t module_id, uint64_t run_address)
{
    if (!view->is_own[module_id])
        return 0;
    return run_address - recording_module(view->recording, module_id)->load_base + view->link_base;
}

static uint64_t anchor_address(const struct view *view, enum record_anchor anchor)
{
    if (!view->anchor_rva)
        return 0;
    return view->link_base + view->anchor_rva + (uint64_t)anchor * RECORD_ANCHOR_BYTES;
}

/* Time in other modules goes to the module's thunk through which the stack last left it. */
static uint64_t thunk_address(const struct view *view, const struct record_frame *frame)
{
    for (uint32_t depth = 0; view->call_sites.count && depth < RECORD_MAX_FRAMES; depth++) {
        const struct record_frame *caller = recording_frame(view->recording, frame->caller);
        if (!caller)
            break;
        if (view->is_own[caller->module]) {
            const struct record_arc *arc =
                call_sites_find(&view->call_sites, view->recording, frame);
            return arc ? own_address(view, arc->to_module, arc->to_address) : 0;
        }
        frame = caller;
    }
    return 0;
}

static uint64_t tally_address(const struct view *view, const struct record_tally *tally)
{
    const struct record_frame *frame = recording_frame(view->recording, tally->frame);
    enum record_anchor anchor = RECORD_ANCHOR_OTHER_MODULES;
    if (tally->flags & RECORD_TALLY_OVERHEAD)
        anchor = RECORD_ANCHOR_OVERHEAD;
    else if (!frame)
        anchor = RECORD_ANCHOR_NOT_SAMPLED;
    else if (view->is_own[frame->module])
        return own_address(view, frame->module, frame->address);
    uint64_t thunk = anchor == RECORD_ANCHOR_OTHER_MODULES ? thunk_address(view, frame) : 0;
    return thunk || !view->takes_all_time ? thunk : anchor_address(view, anchor);
}

static void add_all(struct gmon_profile *profile, const struct view *view)
{
    const struct recording *recording = view->recording;
    for (size_t i = 0; i < recording->tallies.count; i++) {
        const struct record_tally *tally = recording_tally(recording, i);
        profile->process_cpu_ns += tally->cpu_ns;
        uint64_t address = tally->cpu_ns ? tally_address(view, tally) : 0;
        if (address)
            gmon_add_time(profile, address, tally->cpu_ns);
    }
    for (size_t i = 0; i < recording->arcs.count; i++) {
        const struct record_arc *arc = recording_arc(recording, i);
        uint64_t to = own_address(view, arc->to_module, arc->to_address);
        uint64_t from = own_address(view, arc->from_module, arc->from_address - 1);
        if (!from)
            from = anchor_address(view, RECORD_ANCHOR_OTHER_MODULES);
        if (from && to)
            gmon_add_arc(profile, from, to, arc->count);
    }
}

void gmon_add_module(struct gmon_profile *profile, const struct recording *recording,
                     const struct record_module *module, uint64_t link_base)
{
    size_t module_count = recording->modules.count;
    struct view view = {.recording = recording,
                        .link_base = link_base,
                        .takes_all_time = (module->flags & RECORD_MODULE_MAIN) != 0,
                        .is_own = memory_alloc(module_count * sizeof(bool))};
    if (!view.is_own) {
        profile->failed = true;
        return;
    }
    for (size_t id = 1; id < module_count; id++) {
        const struct record_module *other = recording_module(recording, id);
        view.is_own[id] = other && record_module_same(module, other);
        if (view.is_own[id] && other->anchor_rva)
            view.anchor_rva = other->anchor_rva;
    }
    if (!profile->rate_hz) {
        profile->address_bytes = recording->header->machine == PE_MACHINE_I386 ? 4 : 8;
        profile->rate_hz = record_gmon_rate_hz(recording->header);
        profile->dice_seed = recording->header->dice_seed;
        profile->filler_address = link_base + view.anchor_rva;
    }
    if (view.anchor_rva && !call_sites_open(&view.call_sites, recording))
        profile->failed = true;
    else
        add_all(profile, &view);
    vector_free(&view.call_sites);
    memory_free(view.is_own, module_count * sizeof(bool));
}

static bool is_further_load(const struct recording *recording, size_t module_id)
{
    for (size_t id = 1; id < module_id; id++) {
        const struct record_module *other = recording_module(recording, id);
        if (other && record_module_same(other, recording_module(recording, module_id)))
            return true;
    }
    return false;
}

/* How many builds bear the module's name, up to and with its own. */
static uint64_t count_namesakes(const struct recording *recording, size_t module_id, bool *failed)
{
    const char *name = record_module_name(recording_module(recording, module_id));
    struct table builds = {0};
    for (uint32_t id = 1; id <= module_id; id++) {
        const struct record_module *other = recording_module(recording, id);
        if (other && !(other->flags & RECORD_MODULE_SYSTEM) &&
            text_same_caseless(record_module_name(other), name))
            *failed |= !record_module_intern(&builds, other, id);
    }
    uint64_t count = builds.count;
    table_free(&builds);
    return count;
}

bool gmon_file_suffix(struct text *suffix, const struct recording *recording, size_t module_id)
{
    const struct record_module *module = recording_module(recording, module_id);
    if (!module || module->flags & RECORD_MODULE_SYSTEM || is_further_load(recording, module_id))
        return false;
    if (module->flags & RECORD_MODULE_MAIN)
        return true;
    uint64_t number = count_namesakes(recording, module_id, &suffix->failed);
    text_add_all(suffix, ".", record_module_name(module), number > 1 ? "." : "", NULL);
    if (number > 1)
        text_add_number(suffix, number);
    return !suffix->failed;
}
