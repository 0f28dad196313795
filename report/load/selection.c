/* report/load/selection.c: drops the tallies and arcs that a selection leaves out. */
#include "report/load/selection.h"

#include "base/text.h"
#include "report/load/aggregate.h"
#include "report/load/own.h"
#include "report/model/phase_sums.h"
#include "report/model/timeline.h"
#include "report/model/waits.h"
#include "support/arena.h"
#include "support/duration.h"
#include "support/message.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum { MAX_NAMED = 20 };

/* What there is to choose from, for an error. */
struct choices {
    const char *names[MAX_NAMED];
    size_t count;
    bool has_more;
};

static void offer(struct choices *choices, const char *name)
{
    for (size_t i = 0; i < choices->count; i++)
        if (strcmp(choices->names[i], name) == 0)
            return;
    if (choices->count < MAX_NAMED)
        choices->names[choices->count++] = name;
    else
        choices->has_more = true;
}

static _Noreturn void refuse(const char *kind, const char *wanted, const struct choices *choices)
{
    const char *list = "";
    for (size_t i = 0; i < choices->count; i++)
        list = arena_format("%s%s%s", list, i ? ", " : "", choices->names[i]);
    if (!choices->count)
        fail("the profile has no %s '%s', nor any other; leave out --%s", kind, wanted, kind);
    fail("the profile has no %s '%s'; choose from: %s%s", kind, wanted, list,
         choices->has_more ? arena_format(", and more (see report --by %s)", kind) : "");
}

static const char *trimmed(const char *string)
{
    while (isspace((uint8_t)*string))
        string++;
    size_t length = strlen(string);
    while (length && isspace((uint8_t)string[length - 1]))
        length--;
    return arena_string(string, length);
}

/* Names are tried as given first, so that two which differ only in case can be told apart. */
enum strictness { EXACT, LOOSE };

static bool same_name(const char *name, const char *wanted, enum strictness strictness)
{
    if (strictness == EXACT)
        return strcmp(name, wanted) == 0;
    return *name && text_same_caseless(name, trimmed(wanted));
}

static void choose_threads(struct profile *profile, const char *wanted)
{
    struct choices choices = {0};
    for (enum strictness strictness = EXACT; strictness <= LOOSE; strictness++) {
        bool found = false;
        for (size_t i = 0; i < profile->threads.count; i++) {
            struct profile_thread *thread = PROFILE_AT(profile, thread, i);
            const char *id = arena_format("%" PRIu32, thread->system_id);
            thread->is_left_out =
                !same_name(id, wanted, strictness) && !same_name(thread->name, wanted, strictness);
            found |= !thread->is_left_out;
            if (i)
                offer(&choices, *thread->name ? arena_format("%s (%s)", id, thread->name) : id);
        }
        if (found)
            return;
    }
    refuse("thread", wanted, &choices);
}

static void choose_phases(struct profile *profile, const char *wanted)
{
    struct choices choices = {0};
    PROFILE_AT(profile, phase, 0)->is_left_out = true;
    for (enum strictness strictness = EXACT; strictness <= LOOSE; strictness++) {
        bool found = false;
        for (uint32_t i = 1; i < profile->phases.count; i++) {
            struct profile_phase *phase = PROFILE_AT(profile, phase, i);
            phase->is_left_out = PROFILE_AT(profile, phase, phase->parent)->is_left_out &&
                                 !same_name(phase->name, wanted, strictness) &&
                                 !same_name(phase_path(profile, i), wanted, strictness);
            found |= !phase->is_left_out;
            offer(&choices, phase->name);
        }
        if (found)
            return;
    }
    refuse("phase", wanted, &choices);
}

static void choose_modules(struct profile *profile, const char *wanted)
{
    const char *name = text_file_name(trimmed(wanted));
    struct choices choices = {0};
    bool found = false;
    for (size_t i = 0; i < profile->modules.count; i++) {
        struct profile_module *module = PROFILE_AT(profile, module, i);
        const char *dot = strrchr(module->name, '.');
        size_t stem_bytes = dot ? (size_t)(dot - module->name) : 0;
        module->is_left_out = !same_name(module->name, name, LOOSE) &&
                              !same_name(arena_string(module->name, stem_bytes), name, LOOSE);
        found |= !module->is_left_out;
        if (i)
            offer(&choices, module->name);
    }
    if (!found)
        refuse("module", wanted, &choices);
}

static void need_a_process(const struct profile *profile, const char *wanted)
{
    struct choices choices = {0};
    FOR_EACH (const struct profile_process, process, &profile->processes) {
        if (!process->is_left_out)
            return;
        offer(&choices, arena_format("%" PRIu32 " (%s)", process->id, process->name));
    }
    refuse("process", wanted, &choices);
}

static bool passes(const struct profile *profile, const struct profile_tally *tally)
{
    uint32_t function = PROFILE_AT(profile, node, tally->node)->function;
    return !PROFILE_AT(profile, thread, tally->thread)->is_left_out &&
           !PROFILE_AT(profile, phase, tally->phase)->is_left_out &&
           (profile_shows(profile, function) ||
            (tally->flags & RECORD_TALLY_WAITING &&
             profile_shows(profile, waits_attribute(profile, tally).function)));
}

static void keep_passing(struct profile *profile)
{
    struct profile_tally *tallies = profile->tallies.items;
    size_t kept = 0;
    for (size_t i = 0; i < profile->tallies.count; i++)
        if (passes(profile, &tallies[i]))
            tallies[kept++] = tallies[i];
    profile->tallies.count = kept;
    kept = 0;
    FOR_EACH (const struct profile_arc, arc, &profile->arcs)
        if (profile_shows(profile, arc->callee) &&
            !PROFILE_AT(profile, thread, arc->thread)->is_left_out)
            *PROFILE_AT(profile, arc, kept++) = *arc;
    profile->arcs.count = kept;
    aggregate_sums(profile);
}

static void keep_module(struct profile *profile, const char *wanted)
{
    struct vector copy = {0};
    struct profile_function *functions = profile->functions.items;
    struct profile_function *before = must_extend(&copy, profile->functions.count, sizeof *before);
    memcpy(before, functions, copy.count * sizeof *before);
    choose_modules(profile, wanted);
    if (profile->flags & PROFILE_LINES)
        FOR_EACH (const struct profile_tally, tally, &profile->tallies)
            *APPEND(&profile->tallies_of_all_modules, struct profile_tally) = *tally;
    keep_passing(profile);
    for (uint32_t i = 0; i < copy.count; i++)
        if (profile_shows(profile, i))
            functions[i] = before[i];
    vector_free(&copy);
}

/* Any of them may be the chosen thread's. */
static void note_ownerless_calls(struct profile *profile)
{
    PROFILE_AT(profile, thread, 0)->is_left_out = true;
    FOR_EACH (const struct profile_arc, arc, &profile->arcs) {
        if (arc->thread || !arc->count)
            continue;
        profile->ownerless_calls += arc->count;
        PROFILE_AT(profile, function, arc->callee)->has_uncounted_calls = true;
    }
}

bool selection_drops_calls(const struct profile *profile)
{
    const struct selection *selection = &profile->selection;
    return selection->phase || selection_has_range(selection) ||
           (selection->thread && !(profile->header.flags & RECORD_HAS_CALL_OWNERS));
}

struct time_range selection_range(const struct selection *selection)
{
    struct time_range range = {selection->from ? duration_parse("--from", selection->from) : 0,
                               selection->to ? duration_parse("--to", selection->to) : UINT64_MAX};
    if (range.to_ns <= range.from_ns)
        fail("--to %s is not after %s%s; both are seconds since the start", trimmed(selection->to),
             selection->from ? "--from " : "the start",
             selection->from ? trimmed(selection->from) : "");
    return range;
}

void selection_apply(struct profile *profile, const struct selection *selection)
{
    uint64_t whole_ns = profile->cost.cpu_ns;
    if (selection->process != profile->selection.process)
        fail("this command cannot choose a process; name its recording in place of --process");
    profile->selection = *selection;
    if (selection->process)
        need_a_process(profile, selection->process);
    if (selection->thread)
        choose_threads(profile, selection->thread);
    if (selection->phase)
        choose_phases(profile, selection->phase);
    if (selection_has_range(selection))
        timeline_select(profile, selection_range(selection));
    if (selection_drops_calls(profile))
        profile->arcs.count = 0;
    if (selection->thread)
        note_ownerless_calls(profile);
    if (selection->thread || selection->phase || selection_has_range(selection))
        keep_passing(profile);
    if (selection->own)
        own_apply(profile);
    if (selection->module)
        keep_module(profile, selection->module);
    profile->left_out_ns += whole_ns - profile->cost.cpu_ns;
}

static const char *with_part(const char *text, const char *kind, const char *value)
{
    return value ? arena_format("%s%s%s %s", text, *text ? ", " : "", kind, value) : text;
}

const char *selection_describe(const struct selection *selection)
{
    const char *text =
        with_part(with_part("", "process", selection->process), "thread", selection->thread);
    struct time_range range = selection_range(selection);
    text = with_part(with_part(text, "phase", selection->phase), "module", selection->module);
    const char *to = selection->to ? arena_format("%.10g s", seconds_of(range.to_ns)) : "the end";
    return selection_has_range(selection)
               ? with_part(text, "from",
                           arena_format("%.10g s to %s", seconds_of(range.from_ns), to))
               : text;
}
