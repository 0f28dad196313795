/* report/export/callgrind.c: the callgrind format, for KCachegrind and callgrind_annotate. */
#include "base/bytes.h"
#include "report/export/export.h"
#include "report/export/frames.h"
#include "report/load/selection.h"
#include "report/model/keys.h"
#include "support/arena.h"
#include "support/escape.h"

#include <inttypes.h>
#include <string.h>

enum { USUAL_EVENTS = 4, MAX_EVENTS = USUAL_EVENTS + 2 }; /* the two are of commits */

/* Its amount of each of the writer's events. */
struct cost {
    uint64_t amounts[MAX_EVENTS];
};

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
    enum measure events[MAX_EVENTS];
    size_t event_count;
};

static void cost_add(struct cost *sum, struct cost cost)
{
    for (size_t i = 0; i < MAX_EVENTS; i++)
        sum->amounts[i] += cost.amounts[i];
}

static struct cost cost_of(const struct writer *writer, const struct profile_tally *tally)
{
    struct cost cost = {{0}};
    for (size_t i = 0; i < writer->event_count; i++)
        cost.amounts[i] = tally_amount(writer->frames.profile, tally, writer->events[i]);
    return cost;
}

/* The chosen measure, which readers sort by; the other amounts of its topic, or the other clock;
   then the counts; and last any committed pages. */
static void choose_events(struct writer *writer, const struct profile *profile, enum measure chosen)
{
    writer->events[writer->event_count++] = chosen;
    for (int counts = 0; counts <= 1; counts++)
        FOR_EACH_MEASURE (measure)
            if (measure != chosen && measures[measure].callgrind_event &&
                writer->event_count < USUAL_EVENTS && !measure_is_of_commits(measure) &&
                (measures[measure].unit == UNIT_COUNT) == counts &&
                topic_of(measure)->profile_name == topic_of(chosen)->profile_name)
                writer->events[writer->event_count++] = measure;
    FOR_EACH_MEASURE (measure)
        if (measure != chosen && measure_is_of_commits(measure) &&
            topic_of(measure) == topic_of(chosen) && profile_offers(profile, measure))
            writer->events[writer->event_count++] = measure;
}

/* Of weighed_stack: the tallies that have some of an event. */
static struct vector stacks_of(const struct writer *writer)
{
    struct vector stacks = {0};
    FOR_EACH (const struct profile_tally, tally, &writer->frames.profile->tallies) {
        struct cost cost = cost_of(writer, tally);
        if (memcmp(&cost, &(struct cost){{0}}, sizeof cost) != 0)
            APPEND(&stacks, struct weighed_stack)->tally = tally;
    }
    return stacks;
}

static struct entry *call_of(struct writer *writer, struct profile_site site, uint32_t callee)
{
    const char *file =
        site.file ? site.file : frames_function(&writer->frames, site.function)->file;
    return PAIR_ITEM(&writer->calls, (uint64_t)site.function << 32 | callee,
                     hash_mix(hash_mix(0, (uintptr_t)file), site.line), &writer->entries,
                     struct entry, .frame = site.function, .is_call = true, .callee = callee,
                     .line = site.line, .file = file);
}

static void gather_lines(struct writer *writer, const struct vector *stacks)
{
    FOR_EACH (const struct weighed_stack, stack, stacks) {
        const struct profile_site *site = level_site(writer->frames.profile, stack->tally->level);
        const char *file =
            site->file ? site->file : frames_function(&writer->frames, site->function)->file;
        struct entry *line = PAIR_ITEM(&writer->lines, (uint64_t)site->function << 32 | site->line,
                                       (uintptr_t)file, &writer->entries, struct entry,
                                       .frame = site->function, .line = site->line, .file = file);
        cost_add(&line->cost, cost_of(writer, stack->tally));
    }
}

/* Readers take a function's inclusive cost to be that of the calls to it. So every stack starts
   with a call from the root, and only the outermost call to a frame bears its cost. This adds the
   calls from frames that are no functions. */
static void gather_first_calls(struct writer *writer, const struct vector *stacks)
{
    struct frames *frames = &writer->frames;
    const void **counted_for = (const void **)arena_alloc(frames->count * sizeof(void *));
    FOR_EACH (const struct weighed_stack, stack, stacks) {
        const uint32_t *callee = frames_walk(frames, stack->tally, true);
        for (uint32_t caller = frames->root; caller == FRAME_CUT || caller >= frames->root;
             caller = *callee++) {
            if (counted_for[*callee] != stack)
                cost_add(&call_of(writer, (struct profile_site){.function = caller}, *callee)->cost,
                         cost_of(writer, stack->tally));
            counted_for[*callee] = stack;
        }
    }
}

static void gather_calls(struct writer *writer, const struct vector *stacks)
{
    const struct profile *profile = writer->frames.profile;
    struct level_sum {
        uint32_t node; /* 0 if it is on no stack */
        struct cost total;
    };
    struct groups *functions = groups_by(profile, BY_FUNCTION);
    groups_link(functions);
    gather_first_calls(writer, stacks);
    struct vector list = {0};
    struct level_sum *sums = must_extend(&list, profile->levels.count, sizeof *sums);
    FOR_EACH (const struct weighed_stack, stack, stacks) {
        sums[stack->tally->level].node = stack->tally->node;
        cost_add(&sums[stack->tally->level].total, cost_of(writer, stack->tally));
    }
    for (size_t i = profile->levels.count - 1; i > 0; i--) {
        uint32_t parent = PROFILE_AT(profile, level, i)->parent;
        const struct profile_node *node = PROFILE_AT(profile, node, sums[i].node);
        if (!sums[i].node || !parent)
            continue;
        sums[parent].node = node->parent;
        cost_add(&sums[parent].total, sums[i].total);
        if (place_at(functions, sums[i].node)->is_outermost)
            cost_add(&call_of(writer, *level_site(profile, parent), node->function)->cost,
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

static void add_cost(const struct writer *writer, const uint64_t *amounts)
{
    for (size_t i = 0; i < writer->event_count; i++) {
        text_add(writer->out, " ");
        text_add_number(writer->out, amounts[i]);
    }
    text_add(writer->out, "\n");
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
        add_cost(writer, entry->cost.amounts);
    }
}

static void add_heading(const struct writer *writer, const struct profile *profile)
{
    struct text *out = writer->out;
    const char *selection = selection_describe(&profile->selection);
    text_add(out, "# callgrind format\nversion: 1\ncreator: tickprof\ncmd: ");
    escape_add_text(out, PROFILE_AT(profile, module, profile->main_module)->name, "");
    if (*selection) {
        text_add(out, "\ndesc: Filter: ");
        escape_add_text(out, selection, "");
    }
    text_add(out, "\ndesc: Calls: a call that was sampled but not counted is shown as 1\n"
                  "positions: line\n");
    const char *events = "";
    uint64_t wholes[MAX_EVENTS];
    for (size_t i = 0; i < writer->event_count; i++) {
        const struct measure_info *info = &measures[writer->events[i]];
        if (info->unit == UNIT_NS)
            text_printf(out, "event: %s : %s, in nanoseconds\n", info->callgrind_event, info->noun);
        events = arena_format("%s %s", events, info->callgrind_event);
        wholes[i] = profile->whole[writer->events[i]];
    }
    text_printf(out, "events:%s\nsummary:", events);
    add_cost(writer, wholes);
}

static bool has_earlier_frame(const void *a, const void *b)
{
    return ((const struct entry *)a)->frame < ((const struct entry *)b)->frame;
}

void callgrind_export(struct text *out, const struct profile *profile, enum measure measure)
{
    struct writer writer = {.out = out, .frames = frames_open(profile)};
    choose_events(&writer, profile, measure);
    struct vector stacks = stacks_of(&writer);
    frames_check_size(&writer.frames, &stacks, NULL);
    gather_lines(&writer, &stacks);
    gather_calls(&writer, &stacks);
    vector_free(&stacks);
    need_memory(vector_sort(&writer.entries, sizeof(struct entry), has_earlier_frame));
    add_heading(&writer, profile);
    add_entries(&writer);
    table_free(&writer.lines);
    table_free(&writer.calls);
    table_free(&writer.names);
    vector_free(&writer.entries);
    frames_close(&writer.frames);
}
