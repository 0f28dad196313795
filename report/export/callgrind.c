/* report/export/callgrind.c: the callgrind format, for KCachegrind and callgrind_annotate. */
#include "base/bytes.h"
#include "report/export/export.h"
#include "report/export/frames.h"
#include "report/load/selection.h"
#include "report/model/lines.h"
#include "support/arena.h"
#include "support/escape.h"

#include <inttypes.h>

/* A line's own cost, or the calls from one frame to another. */
struct entry {
    uint32_t frame;
    bool is_call;
    uint32_t callee, line;
    const char *file;
    uint64_t calls;
    struct cost cost;
};

enum name_kind { NAME_OBJECT, NAME_FILE, NAME_FUNCTION };

struct writer {
    struct text *out;
    struct frames frames;
    struct vector entries;
    struct table lines, calls, names;
};

static struct entry *call_of(struct writer *writer, struct profile_site site, uint32_t callee)
{
    const char *file =
        site.file ? site.file : frames_function(&writer->frames, site.function)->file;
    return PAIR_ITEM(&writer->calls, (uint64_t)site.function << 32 | callee,
                     hash_mix(hash_mix(0, (uintptr_t)file), site.line), &writer->entries,
                     struct entry, .frame = site.function, .is_call = true, .callee = callee,
                     .line = site.line, .file = file);
}

static void gather_lines(struct writer *writer, const struct profile *profile)
{
    FOR_EACH (const struct profile_tally, tally, &profile->tallies) {
        uint32_t frame = PROFILE_AT(profile, node, tally->node)->function;
        const char *file =
            tally->file ? tally->file : frames_function(&writer->frames, frame)->file;
        struct entry *line = PAIR_ITEM(&writer->lines, (uint64_t)frame << 32 | tally->line,
                                       (uintptr_t)file, &writer->entries, struct entry,
                                       .frame = frame, .line = tally->line, .file = file);
        cost_add(&line->cost, tally->cost);
    }
}

/* Readers take a function's inclusive cost to be that of the calls to it. So every stack starts
   with a call from the root, and only the outermost call to a function bears its cost. This adds
   the calls from frames that are no functions, and tells which nodes are outermost. */
static const bool *gather_first_calls(struct writer *writer, const struct profile *profile)
{
    struct frames *frames = &writer->frames;
    struct vector merged = frames_merge(profile, false);
    frames_check_size(frames, &merged, NULL);
    const struct profile_tally *tallies = merged.items;
    const struct profile_node *nodes = profile->nodes.items;
    size_t *counted_for = arena_alloc(frames->count * sizeof *counted_for);
    size_t *first_depths = arena_alloc(frames->count * sizeof *first_depths);
    bool *is_outermost = arena_alloc(profile->nodes.count);
    for (size_t i = 0; i < merged.count; i++) {
        const uint32_t *stack = frames_walk(frames, &tallies[i], true);
        size_t depth = 0;
        for (; depth < frames->stack.count; depth++) {
            struct profile_site caller = {.function = depth ? stack[depth - 1] : frames->root};
            if (counted_for[stack[depth]] == i + 1)
                continue;
            counted_for[stack[depth]] = i + 1;
            first_depths[stack[depth]] = depth;
            if (caller.function == FRAME_CUT || caller.function >= frames->root)
                cost_add(&call_of(writer, caller, stack[depth])->cost, tallies[i].cost);
        }
        for (uint32_t at = tallies[i].node; at; at = nodes[at].parent)
            is_outermost[at] = first_depths[nodes[at].function] == --depth;
    }
    vector_free(&merged);
    return is_outermost;
}

static void gather_calls(struct writer *writer, const struct profile *profile)
{
    struct level_sum {
        uint32_t node; /* 0 if it is on no stack */
        struct cost total;
    };
    const bool *is_outermost = gather_first_calls(writer, profile);
    struct vector list = {0};
    struct level_sum *sums = must_extend(&list, profile->levels.count, sizeof *sums);
    FOR_EACH (const struct profile_tally, tally, &profile->tallies) {
        sums[tally->level].node = tally->node;
        cost_add(&sums[tally->level].total, tally->cost);
    }
    for (size_t i = profile->levels.count - 1; i > 0; i--) {
        uint32_t parent = PROFILE_AT(profile, level, i)->parent;
        const struct profile_node *node = PROFILE_AT(profile, node, sums[i].node);
        if (!sums[i].node || !parent)
            continue;
        sums[parent].node = node->parent;
        cost_add(&sums[parent].total, sums[i].total);
        if (is_outermost[sums[i].node])
            cost_add(&call_of(writer, *lines_site(profile, parent), node->function)->cost,
                     sums[i].total);
    }
    vector_free(&list);
    FOR_EACH (const struct profile_arc, arc, &profile->arcs)
        call_of(writer, *PROFILE_AT(profile, site, arc->site), arc->callee)->calls += arc->count;
}

/* Every name goes behind a number, so that one which starts with "(1)" is not taken for one. */
static void add_name(struct writer *writer, const char *key, enum name_kind kind, const char *name)
{
    name = name && *name ? name : "???";
    uint32_t *number = pair_value(&writer->names, kind, hash_string(name));
    bool is_new = !*number;
    if (is_new)
        *number = (uint32_t)writer->names.count;
    text_add_all(writer->out, key, "=(", NULL);
    text_add_number(writer->out, *number);
    text_add(writer->out, is_new ? ") " : ")");
    if (is_new)
        escape_add_text(writer->out, name, *name == ' ' ? " " : "");
    text_add(writer->out, "\n");
}

static const char *object_of(const struct writer *writer, uint32_t frame)
{
    uint32_t number = frames_function(&writer->frames, frame)->module;
    const struct profile_module *module = PROFILE_AT(writer->frames.profile, module, number);
    return module->path ? module->path : module->name;
}

static void add_cost(struct text *out, struct cost cost)
{
    const uint64_t values[] = {cost.cpu_ns, cost.wall_ns, cost.samples};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        text_add(out, " ");
        text_add_number(out, values[i]);
    }
    text_add(out, "\n");
}

static void add_call(struct writer *writer, const struct entry *call)
{
    const struct profile_function *callee = frames_function(&writer->frames, call->callee);
    add_name(writer, "cob", NAME_OBJECT, object_of(writer, call->callee));
    if (callee->file != call->file)
        add_name(writer, "cfi", NAME_FILE, callee->file);
    add_name(writer, "cfn", NAME_FUNCTION, writer->frames.names[call->callee]);
    /* With a count of 0, callgrind_annotate would bill the cost to the caller itself. */
    text_printf(writer->out, "calls=%" PRIu64 " %" PRIu32 "\n", call->calls ? call->calls : 1,
                callee->line);
}

static void add_entries(struct writer *writer)
{
    const struct entry *entries = writer->entries.items;
    const char *file = NULL;
    for (size_t i = 0; i < writer->entries.count; i++) {
        const struct entry *entry = &entries[i];
        if (!i || entry->frame != entries[i - 1].frame) {
            file = frames_function(&writer->frames, entry->frame)->file;
            text_add(writer->out, "\n");
            add_name(writer, "ob", NAME_OBJECT, object_of(writer, entry->frame));
            add_name(writer, "fl", NAME_FILE, file);
            add_name(writer, "fn", NAME_FUNCTION, writer->frames.names[entry->frame]);
        }
        if (entry->file != file)
            add_name(writer, "fi", NAME_FILE, entry->file);
        file = entry->file;
        if (entry->is_call)
            add_call(writer, entry);
        text_add_number(writer->out, entry->line);
        add_cost(writer->out, entry->cost);
    }
}

static void add_heading(struct text *out, const struct profile *profile)
{
    const char *selection = selection_describe(&profile->selection);
    text_add(out, "# callgrind format\nversion: 1\ncreator: tickprof\ncmd: ");
    escape_add_text(out, PROFILE_AT(profile, module, profile->main_module)->name, "");
    if (*selection) {
        text_add(out, "\ndesc: Filter: ");
        escape_add_text(out, selection, "");
    }
    text_add(out, "\ndesc: Calls: a call that was sampled but not counted is shown as 1\n"
                  "positions: line\n"
                  "event: CpuNs : CPU time in nanoseconds\n"
                  "event: WallNs : Wall-clock time in nanoseconds\n"
                  "events: CpuNs WallNs Samples\n"
                  "summary:");
    add_cost(out, profile->cost);
}

static bool has_earlier_frame(const void *a, const void *b)
{
    return ((const struct entry *)a)->frame < ((const struct entry *)b)->frame;
}

void callgrind_export(struct text *out, const struct profile *profile, bool wall)
{
    (void)wall; /* it holds both kinds of time */
    struct writer writer = {.out = out, .frames = frames_open(profile)};
    gather_lines(&writer, profile);
    gather_calls(&writer, profile);
    need_memory(vector_sort(&writer.entries, sizeof(struct entry), has_earlier_frame));
    add_heading(out, profile);
    add_entries(&writer);
    table_free(&writer.lines);
    table_free(&writer.calls);
    table_free(&writer.names);
    vector_free(&writer.entries);
    frames_close(&writer.frames);
}
