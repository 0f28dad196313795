/* report/analysis/matching.c: tries ever looser readings of a name, until one fits a function. */
#include "report/analysis/matching.h"

#include "base/bytes.h"
#include "base/text.h"
#include "report/load/selection.h"
#include "report/model/labels.h"
#include "report/model/marks.h"
#include "report/model/short_name.h"
#include "support/arena.h"
#include "support/message.h"

#include <ctype.h>
#include <string.h>

enum { MAX_SUGGESTIONS = 5, MAX_CHOICES = 10, MAX_COMPARED_BYTES = 128 };

/* A function's "bare" name is its short one less each <ELLIPSIS>: what its overloads and instances
   have in common. From the strictest reading to the loosest, what was typed is: */
enum reading {
    EXACT,         /* the symbol, label or bare name, or the whole one with or without parameters */
    UNQUALIFIED,   /* the bare name less some namespaces or classes */
    PART_OF_BARE,  /* a part of the bare name */
    PART_OF_WHOLE, /* a part of the label or either name, where dots stand for anything */
    READING_COUNT
};

/* One name in the forms that are compared. All but `whole` are as `comparable` leaves them. */
struct forms {
    const char *whole, *bare, *packed;
};

/* Drops spaces, which demanglers and people place differently, and writes "..." as ELLIPSIS. */
static const char *comparable(const char *name, bool keeps_templates, bool any_case)
{
    static const char *const templates[] = {SHORT_ARGUMENTS, "<...>", "<>"};
    char *result = arena_alloc(strlen(name) + 1);
    for (char *out = result; *name;) {
        size_t skipped = isspace((uint8_t)*name) ? 1 : 0;
        for (size_t i = 0; i < COUNT_OF(templates) && *name == '<' && !keeps_templates; i++)
            if (strncmp(name, templates[i], strlen(templates[i])) == 0)
                skipped = strlen(templates[i]);
        if (skipped) {
            name += skipped;
        } else if (strncmp(name, "...", strlen("...")) == 0) {
            for (const char *byte = ELLIPSIS; *byte; name++)
                *out++ = *byte++;
        } else {
            *out++ = (char)(any_case ? tolower((uint8_t)*name) : *name);
            name++;
        }
    }
    return result;
}

static struct forms typed_forms(const char *name, size_t length, bool any_case)
{
    name = arena_string(name, length);
    return (struct forms){name, comparable(name, false, any_case),
                          comparable(name, true, any_case)};
}

/* Whether `name` holds the pieces of `pattern` between its ellipses, in their order. */
static bool holds_pieces(const char *name, const char *pattern)
{
    while (*pattern) {
        const char *gap = strstr(pattern, ELLIPSIS);
        size_t length = gap ? (size_t)(gap - pattern) : strlen(pattern);
        for (; strncmp(name, pattern, length) != 0; name++)
            if (!*name)
                return false;
        name += length;
        pattern += length + (gap ? strlen(ELLIPSIS) : 0);
    }
    return true;
}

static bool is_exactly(const struct profile_function *function, const char *name)
{
    size_t length = strlen(name);
    return (function->symbol && strcmp(function->symbol, name) == 0) ||
           (strncmp(function->full_name, name, length) == 0 &&
            (!function->full_name[length] || function->full_name[length] == '('));
}

static bool is_marked(const struct profile_function *function, const char *name,
                      const struct forms *typed, bool any_case)
{
    return function->mark && *function->mark &&
           strcmp(comparable(function_marked(function, name), false, any_case), typed->bare) == 0;
}

static bool fits(const struct profile_function *function, const char *label,
                 const struct forms *typed, enum reading reading, bool any_case)
{
    if (!*typed->bare)
        return false;
    if (reading == PART_OF_WHOLE)
        return holds_pieces(comparable(function->full_name, true, any_case), typed->packed) ||
               holds_pieces(comparable(function->short_name, true, any_case), typed->packed) ||
               holds_pieces(comparable(label, true, any_case), typed->packed);
    const char *bare = comparable(function->short_name, false, any_case);
    if (reading == PART_OF_BARE)
        return strstr(bare, typed->bare) != NULL;
    if (reading == EXACT)
        return is_exactly(function, typed->whole) || strcmp(bare, typed->bare) == 0 ||
               strcmp(comparable(label, false, any_case), typed->bare) == 0 ||
               is_marked(function, label, typed, any_case) ||
               is_marked(function, function->full_name, typed, any_case);
    size_t start = (size_t)excess_u64(strlen(bare), strlen(typed->bare));
    return start && strchr(":.", bare[start - 1]) && strcmp(bare + start, typed->bare) == 0;
}

/* A module's extension may be left out, and a language's brackets. */
static bool is_module(const char *name, const char *typed)
{
    name = comparable(name, true, true);
    size_t length = strlen(typed);
    return (strncmp(name, typed, length) == 0 &&
            (!name[length] || name + length == strrchr(name, '.'))) ||
           strcmp(name, arena_format("[%s]", typed)) == 0;
}

/* Whether the path ends in the typed parts, with either kind of slash. */
static bool is_file(const char *path, const char *typed)
{
    uint32_t parts = 1;
    for (const char *at = typed; *at; at++)
        parts += *at == '/' || *at == '\\';
    const char *tail = comparable(marks_path_tail(path, parts), true, true);
    while (*tail && *typed &&
           (*tail == *typed || (strchr("/\\", *tail) && strchr("/\\", *typed)))) {
        tail++;
        typed++;
    }
    return !*tail && !*typed;
}

static bool alias_fits(const struct profile_function *function, const struct forms *typed,
                       enum reading reading, bool any_case)
{
    for (size_t i = 0; function->aliases && i < function->aliases->count; i++) {
        struct profile_function alias = {.symbol = function->aliases->symbols[i],
                                         .full_name = function->aliases->names[i],
                                         .short_name = short_name_of(function->aliases->names[i])};
        if (fits(&alias, alias.short_name, typed, reading, any_case))
            return true;
    }
    return false;
}

static struct vector rows_that_fit(const struct profile *profile, const struct vector *all,
                                   const char *const *labels, const char *name,
                                   enum reading reading, bool any_case)
{
    const char *at = strrchr(name, '@');
    struct forms whole = typed_forms(name, strlen(name), any_case);
    struct forms before_at = typed_forms(name, at ? (size_t)(at - name) : 0, any_case);
    const char *place = at ? comparable(at + 1, true, true) : NULL;
    struct vector found = {0};
    struct vector by_alias = {0};
    FOR_EACH (const struct row, row, all) {
        const struct profile_function *function = PROFILE_AT(profile, function, row->number);
        bool is_there = place && (is_module(module_name_of(profile, row->number), place) ||
                                  (function->file && is_file(function->file, place)));
        const struct forms *typed = is_there ? &before_at : &whole;
        if (fits(function, labels[row->number], &whole, reading, any_case) ||
            (is_there && fits(function, labels[row->number], typed, reading, any_case)))
            *APPEND(&found, struct row) = *row;
        else if (alias_fits(function, typed, reading, any_case))
            *APPEND(&by_alias, struct row) = *row;
    }
    vector_free(found.count ? &by_alias : &found);
    return found.count ? found : by_alias;
}

/* Short names for a message, each once. */
struct name_list {
    struct table seen;
    const char *text;
};

static void list_name(struct name_list *list, const struct profile *profile, const struct row *row)
{
    const char *name = PROFILE_AT(profile, function, row->number)->short_name;
    uint32_t *seen = pair_value(&list->seen, 0, hash_string(comparable(name, false, false)));
    if (!*seen && list->seen.count <= MAX_CHOICES)
        list->text = list->text ? arena_format("%s, %s", list->text, name) : name;
    *seen = 1;
}

static void refuse_several(const struct profile *profile, const struct vector *found,
                           const char *name)
{
    struct name_list list = {0};
    FOR_EACH (const struct row, row, found)
        list_name(&list, profile, row);
    size_t count = list.seen.count;
    table_free(&list.seen);
    if (count > 1)
        fail("'%s' is part of %zu functions' names; choose from: %s%s", name, count, list.text,
             count > MAX_CHOICES ? arena_format(", and %zu more", count - MAX_CHOICES) : "");
}

/* The fewest edits that turn `wanted` into some part of `name`, in any letter case. */
static uint64_t edits_between(const char *wanted, const char *name)
{
    uint64_t edits[MAX_COMPARED_BYTES + 1];
    size_t length = strnlen(wanted, MAX_COMPARED_BYTES);
    for (size_t i = 0; i <= length; i++)
        edits[i] = i;
    uint64_t fewest = length;
    for (; *name; name++) {
        uint64_t diagonal = 0;
        for (size_t i = 1; i <= length; i++) {
            bool differs = tolower((uint8_t)wanted[i - 1]) != tolower((uint8_t)*name);
            uint64_t best = min_u64(diagonal + differs, min_u64(edits[i], edits[i - 1]) + 1);
            diagonal = edits[i];
            edits[i] = best;
        }
        fewest = min_u64(fewest, edits[length]);
    }
    return fewest;
}

/* The name less its namespaces and classes. */
static const char *last_part(const char *name)
{
    const char *at = name + strlen(name);
    while (at > name && !strchr(":.", at[-1]))
        at--;
    return at;
}

static _Noreturn void suggest(const struct profile *profile, const struct vector *all,
                              const char *name)
{
    const char *selection = selection_describe(&profile->selection);
    FOR_EACH (const struct profile_function, function, &profile->functions) {
        if (!*name || !function->full_name || !strstr(function->full_name, name))
            continue;
        if (profile->selection.own && !function->is_own)
            fail("'%s' is library code; leave out --own", name);
        if (*selection)
            fail("'%s' is outside the selection (%s); leave out a filter", name, selection);
    }
    struct name_list list = {0};
    for (uint64_t edits = 0; !list.text && edits <= min_u64(strlen(name) / 3, 3); edits++)
        FOR_EACH (const struct row, row, all) {
            if (list.seen.count < MAX_SUGGESTIONS &&
                edits_between(name, PROFILE_AT(profile, function, row->number)->full_name) == edits)
                list_name(&list, profile, row);
        }
    bool has_near_names = list.text != NULL;
    FOR_EACH (const struct row, row, all) {
        const char *other = last_part(PROFILE_AT(profile, function, row->number)->short_name);
        if (!has_near_names && list.seen.count < MAX_SUGGESTIONS && *other &&
            text_same_caseless(other, last_part(name)))
            list_name(&list, profile, row);
    }
    if (list.text)
        fail("the profile has no function '%s'; the nearest names are: %s", name, list.text);
    fail("the profile has no function '%s'; it may have another name, which tickprof report "
         "lists, or have been inlined or never sampled",
         name);
}

struct vector matching_functions(const struct profile *profile, enum measure measure,
                                 const char *name)
{
    struct vector all = rows_of(groups_by(profile, BY_FUNCTION), PART_SELF, measure);
    FOR_EACH (const struct row, row,
              &groups_by(profile, BY_FUNCTION)->rows) /* those that only waited */
        if (!row->is_left_out && row_has(row, PART_TOTAL, TOPIC_WALL) && !row->calls &&
            !row_has(row, PART_TOTAL, TOPIC_CPU) &&
            !row_has(row, PART_TOTAL, measures[measure].topic))
            *APPEND(&all, struct row) = *row;
    const char *const *labels = labels_of(profile);
    for (int any_case = 0; any_case <= 1; any_case++)
        for (enum reading reading = EXACT; reading < READING_COUNT; reading++) {
            struct vector found = rows_that_fit(profile, &all, labels, name, reading, any_case);
            if (!found.count)
                continue;
            if (reading != EXACT || any_case)
                refuse_several(profile, &found, name);
            vector_free(&all);
            return found;
        }
    suggest(profile, &all, name);
}
