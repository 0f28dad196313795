/* report/load/selection.c: drops the tallies and arcs that a selection leaves out. */
#include "report/load/selection.h"

#include "base/bytes.h"
#include "base/text.h"
#include "report/load/critical_path.h"
#include "report/load/exact_times.h"
#include "report/load/own.h"
#include "report/model/group.h"
#include "report/model/thread_names.h"
#include "report/model/timeline.h"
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

/* Names are tried as given first, so that two which differ only in case can be told apart. Last
   comes what is only shown beside a name, as a named thread's start function is. */
enum strictness { EXACT, LOOSE, INDIRECT };

static bool same_name(const char *name, const char *wanted, enum strictness strictness)
{
    if (strictness == EXACT)
        return strcmp(name, wanted) == 0;
    return *name && text_same_caseless(name, trimmed(wanted));
}

/* Each of these says whether item `i` of its list is the wanted one, and what to offer instead,
   if anything. What a stricter pass offers is listed first. */
typedef bool matcher(const struct profile *profile, size_t i, const char *wanted,
                     enum strictness strictness, const char **offered);

/* The ways in which the tables, the page and the exports write a thread. */
static bool is_thread_as_shown(const struct profile_thread *thread, const char *id,
                               const char *wanted)
{
    const char *start = thread->start_function ? thread->start_function : "";
    const char *const spellings[] = {
        start, thread_title(thread), arena_format("%s (%s)", thread_title(thread), start),
        arena_format("%s (%s)", thread->name, id), arena_format("thread %s", id)};
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (same_name(spellings[i], wanted, LOOSE))
            return true;
    return false;
}

/* Ids differ from run to run, so one is offered only for a thread that has no name. */
static bool is_thread(const struct profile *profile, size_t i, const char *wanted,
                      enum strictness strictness, const char **offered)
{
    const struct profile_thread *thread = PROFILE_AT(profile, thread, i);
    const char *id = arena_format("%" PRIu32, thread->system_id);
    bool has_name = *thread->name || thread->start_function;
    *offered = has_name ? thread_key(thread) : strictness == INDIRECT ? id : NULL;
    if (strictness == INDIRECT)
        return is_thread_as_shown(thread, id, wanted);
    return same_name(id, wanted, strictness) || same_name(thread_key(thread), wanted, strictness) ||
           same_name(arena_format("(%s)", thread_key(thread)), wanted, strictness);
}

static bool is_phase(const struct profile *profile, size_t i, const char *wanted,
                     enum strictness strictness, const char **offered)
{
    *offered = PROFILE_AT(profile, phase, i)->name;
    return same_name(*offered, wanted, strictness) ||
           same_name(phase_path(profile, (uint32_t)i), wanted, strictness);
}

/* A language needs no brackets, and comes before a file with no extension: python is [Python]. */
static bool is_module(const struct profile *profile, size_t i, const char *wanted,
                      enum strictness strictness, const char **offered)
{
    const char *name = *offered = PROFILE_AT(profile, module, i)->name;
    const char *dot = strrchr(name, '.');
    wanted = text_file_name(trimmed(wanted));
    if (strictness == EXACT)
        return same_name(name, wanted, LOOSE) ||
               same_name(name, arena_format("[%s]", wanted), LOOSE);
    return dot && same_name(arena_string(name, (size_t)(dot - name)), wanted, LOOSE);
}

static bool is_process(const struct profile *profile, size_t i, const char *wanted,
                       enum strictness strictness, const char **offered)
{
    (void)strictness;
    const struct profile_process *process = process_at(profile, i - 1);
    *offered = arena_format("%" PRIu32 " (%s)", process->id, process->name);
    return process_matches(process, wanted);
}

/* Returns which of `count` items, after item 0, are chosen. Fails if a name matches none. */
static const bool *choose(const struct profile *profile, const char *kind,
                          const struct vector *names, size_t count, matcher *matches)
{
    bool *is_chosen = arena_alloc(count);
    memset(is_chosen, !names->count, count);
    FOR_EACH (const char *const, wanted, names) {
        struct choices choices = {0};
        bool found = false;
        for (enum strictness strictness = EXACT; !found && strictness <= INDIRECT; strictness++) {
            for (size_t i = 1; i < count; i++) {
                const char *offered = NULL;
                if (matches(profile, i, *wanted, strictness, &offered))
                    found = is_chosen[i] = true;
                if (offered)
                    offer(&choices, offered);
            }
        }
        if (!found)
            refuse(kind, *wanted, &choices);
    }
    return is_chosen;
}

static void mark_left_out(struct profile *profile, const struct selection *selection)
{
    choose(profile, "process", &selection->processes, profile->processes.count + 1, is_process);
    const bool *threads =
        choose(profile, "thread", &selection->threads, profile->threads.count, is_thread);
    const bool *phases =
        choose(profile, "phase", &selection->phases, profile->phases.count, is_phase);
    const bool *modules =
        choose(profile, "module", &selection->modules, profile->modules.count, is_module);
    for (size_t i = 0; i < profile->threads.count; i++) {
        struct profile_thread *thread = PROFILE_AT(profile, thread, i);
        thread->is_left_out =
            !threads[i] || (i && process_at(profile, thread->process)->is_left_out);
    }
    for (size_t i = 0; i < profile->modules.count; i++)
        PROFILE_AT(profile, module, i)->is_left_out = !modules[i];
    for (size_t i = 0; i < profile->phases.count; i++) {
        struct profile_phase *phase = PROFILE_AT(profile, phase, i);
        phase->is_left_out =
            !phases[i] && (!i || PROFILE_AT(profile, phase, phase->parent)->is_left_out);
    }
}

/* A tally outside the chosen modules stays, for the totals of the functions that called it. */
static void keep_chosen(struct profile *profile)
{
    size_t kept = 0;
    FOR_EACH (struct profile_tally, tally, &profile->tallies) {
        if (!profile_shows(profile, PROFILE_AT(profile, node, tally->node)->function))
            tally->flags |= TALLY_LEAF_LEFT_OUT;
        if (!profile_shows(profile, tally_owner(profile, tally)))
            tally->flags |= TALLY_OWNER_LEFT_OUT;
        if (!PROFILE_AT(profile, thread, tally->thread)->is_left_out &&
            !PROFILE_AT(profile, phase, tally->phase)->is_left_out)
            *tally_at(profile, kept++) = *tally;
    }
    profile->tallies.count = kept;
    kept = 0;
    FOR_EACH (const struct profile_arc, arc, &profile->arcs)
        if (profile_shows(profile, arc->callee) &&
            !PROFILE_AT(profile, thread, arc->thread)->is_left_out)
            *PROFILE_AT(profile, arc, kept++) = *arc;
    profile->arcs.count = kept;
}

/* Any of them may be the chosen thread's. */
static void note_ownerless_calls(struct profile *profile)
{
    FOR_EACH (const struct profile_arc, arc, &profile->arcs) {
        if (arc->thread || !arc->count)
            continue;
        profile->ownerless_calls += arc->count;
        PROFILE_AT(profile, function, arc->callee)->has_uncounted_calls = true;
    }
}

struct time_range selection_range(const struct selection *selection)
{
    struct time_range range = {selection->from ? duration_parse("--from", selection->from) : 0,
                               selection->to ? duration_parse("--to", selection->to) : UINT64_MAX};
    if (selection->to && range.to_ns <= range.from_ns)
        fail("--to %s is not after %s%s; both are seconds since the start", trimmed(selection->to),
             selection->from ? "--from " : "the start",
             selection->from ? trimmed(selection->from) : "");
    return range;
}

void selection_apply(struct profile *profile, const struct selection *selection)
{
    exact_times_apply(profile);
    profile->selection = *selection;
    if (!*selection_describe(selection) && !selection->own)
        return;
    uint64_t before[MEASURE_COUNT];
    memcpy(before, profile->whole, sizeof before);
    mark_left_out(profile, selection);
    if (selection->critical_path) {
        critical_path_find(profile, selection_range(selection));
        critical_path_keep(profile);
    }
    if (selection_has_range(selection))
        timeline_select(profile, selection_range(selection));
    if (selection_drops_calls(selection))
        profile->arcs.count = 0;
    if (selection->threads.count)
        note_ownerless_calls(profile);
    if (selection->own)
        own_apply(profile);
    keep_chosen(profile);
    profile_sum(profile);
    FOR_EACH_MEASURE (measure)
        profile->left_out[measure] += excess_u64(before[measure], profile->whole[measure]);
}

static const char *with_part(const char *text, const char *kind, const struct vector *values)
{
    FOR_EACH (const char *const, value, values)
        text = value == values->items
                   ? arena_format("%s%s%s %s", text, *text ? ", " : "", kind, *value)
                   : arena_format("%s or %s", text, *value);
    return text;
}

const char *selection_describe(const struct selection *selection)
{
    const char *text =
        with_part(with_part("", "process", &selection->processes), "thread", &selection->threads);
    text = with_part(with_part(text, "phase", &selection->phases), "module", &selection->modules);
    if (selection->critical_path)
        text = arena_format("%s%sthe critical path", text, *text ? ", " : "");
    if (!selection_has_range(selection))
        return text;
    struct time_range range = selection_range(selection);
    return arena_format(
        "%s%sfrom %.10g s to %s", text, *text ? ", " : "", seconds_of(range.from_ns),
        selection->to ? arena_format("%.10g s", seconds_of(range.to_ns)) : "the end");
}
