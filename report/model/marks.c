/* report/model/marks.c: marks namesakes with their files, and folded code with its other names. */
#include "report/model/marks.h"

#include "base/bytes.h"
#include "base/text.h"
#include "report/model/group.h"
#include "report/model/short_name.h"
#include "support/arena.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_TAIL_PARTS = 16 };

/* What the functions of one whole name share, in all the profiles. */
struct namesakes {
    uint32_t tail_parts;                   /* of their files, that tell them apart */
    const struct profile_function *folded; /* one that has aliases, or NULL */
};

/* What the functions of named code with one name and one file's name share, in all the profiles. */
struct neighbours {
    uint32_t line;    /* where one of them starts */
    bool has_several; /* such lines */
    bool has_moved;   /* one of those is not in every profile, so lines cannot match them */
};

struct index {
    struct table positions, neighbour_positions;
    struct vector list, neighbours;
};

static struct namesakes *namesakes_of(struct index *index, const struct profile_function *function)
{
    return PAIR_ITEM(&index->positions, 0, hash_string(function->full_name), &index->list,
                     struct namesakes, .folded = NULL);
}

static uint64_t place_hash(const struct profile_function *function)
{
    return hash_mix(hash_string(function->full_name), hash_string(text_file_name(function->file)));
}

static bool may_have_neighbours(const struct profile_function *function)
{
    return function->is_named_code && function->file;
}

static struct neighbours *neighbours_of(struct index *index,
                                        const struct profile_function *function)
{
    return PAIR_ITEM(&index->neighbour_positions, 0, place_hash(function), &index->neighbours,
                     struct neighbours, .line = function->line);
}

static void find_neighbours(struct index *index, const struct profile *profiles, size_t count)
{
    struct table holders = {0}; /* how many of the first profiles have a function at that line */
    for (size_t i = 0; i < count; i++)
        FOR_EACH (const struct profile_function, function, &profiles[i].functions) {
            if (!may_have_neighbours(function))
                continue;
            uint32_t *holder_count = pair_value(&holders, function->line, place_hash(function));
            *holder_count += *holder_count == i;
        }
    for (size_t i = 0; i < count; i++)
        FOR_EACH (const struct profile_function, function, &profiles[i].functions) {
            if (!may_have_neighbours(function))
                continue;
            struct neighbours *neighbours = neighbours_of(index, function);
            neighbours->has_several |= neighbours->line != function->line;
            neighbours->has_moved |=
                pair_find(&holders, function->line, place_hash(function)) != count;
        }
    table_free(&holders);
}

static bool needs_line(struct index *index, const struct profile_function *function)
{
    const struct neighbours *neighbours =
        may_have_neighbours(function) ? neighbours_of(index, function) : NULL;
    return neighbours && neighbours->has_several && !neighbours->has_moved;
}

const char *marks_path_tail(const char *path, uint32_t parts)
{
    const char *at = path + strlen(path);
    while (parts && at > path) {
        at--;
        parts -= at > path && (at[-1] == '/' || at[-1] == '\\');
    }
    return at;
}

/* Returns whether some files in one module are still alike in their last `parts` parts. */
static bool lengthen_tails(struct index *index, const struct profile *profile, uint32_t parts)
{
    struct table firsts = {0};
    bool has_clash = false;
    for (uint32_t i = 1; i < profile->functions.count; i++) {
        const struct profile_function *function = PROFILE_AT(profile, function, i);
        if (!function->file || function_is_of_system(profile, function))
            continue;
        uint32_t *first =
            pair_value(&firsts, hash_mix(hash_string(function->full_name), function->module),
                       hash_string(marks_path_tail(function->file, parts)));
        *first = *first ? *first : i;
        if (PROFILE_AT(profile, function, *first)->file == function->file)
            continue;
        struct namesakes *namesakes = namesakes_of(index, function);
        namesakes->tail_parts = (uint32_t)max_u64(namesakes->tail_parts, parts + 1);
        has_clash = true;
    }
    table_free(&firsts);
    return has_clash;
}

static const char *folded_mark(const struct profile_function *function)
{
    const struct profile_aliases *aliases = function->aliases;
    const char *other = short_name_of(aliases->names[function->alias == 0]);
    return aliases->count == 2
               ? arena_format(" [folded with %s]", other)
               : arena_format(" [folded with %s and %zu more]", other, aliases->count - 2);
}

static void mark(struct profile_function *function, struct namesakes namesakes, bool with_line,
                 bool is_compared)
{
    /* Rows are compared by name, and only one of the builds may have folded this function. */
    const struct profile_function *folded = is_compared ? namesakes.folded : function;
    function->file_tail = namesakes.tail_parts && function->file
                              ? marks_path_tail(function->file, namesakes.tail_parts)
                              : NULL;
    if (with_line)
        function->file_tail =
            arena_format("%s:%" PRIu32,
                         function->file_tail ? function->file_tail : text_file_name(function->file),
                         function->line);
    function->mark = function->file_tail ? arena_format(" [%s]", function->file_tail) : "";
    if (folded && folded->aliases)
        function->mark = arena_format("%s%s", function->mark, folded_mark(folded));
}

void marks_apply(struct profile *profiles, size_t count, bool is_shown)
{
    struct index index = {0};
    find_neighbours(&index, profiles, count);
    for (size_t i = 0; i < count; i++) {
        uint32_t parts = 0;
        while (parts < MAX_TAIL_PARTS && lengthen_tails(&index, &profiles[i], parts))
            parts++;
        FOR_EACH (const struct profile_function, function, &profiles[i].functions)
            if (function->aliases)
                namesakes_of(&index, function)->folded = function;
    }
    for (size_t i = 0; i < count; i++) {
        FOR_EACH (struct profile_function, function, &profiles[i].functions) {
            mark(function,
                 index.list.count ? *namesakes_of(&index, function) : (struct namesakes){0},
                 needs_line(&index, function), count > 1);
            function->name =
                is_shown ? function_marked(function, function->full_name) : function->full_name;
        }
        groups_free_all(profiles[i].groups); /* their rows have the old names */
    }
    table_free(&index.positions);
    table_free(&index.neighbour_positions);
    vector_free(&index.list);
    vector_free(&index.neighbours);
}
