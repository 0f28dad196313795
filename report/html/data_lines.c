/* report/html/data_lines.c: the source line of each level of a stack and of each counted call, for
   the page. */
#include "base/text.h"
#include "report/html/data.h"
#include "support/arena.h"

uint32_t data_file_number(struct data_files *files, const char *path)
{
    if (!path)
        return 0;
    const char **item =
        PAIR_ITEM(&files->index, (uintptr_t)path, 0, &files->paths, const char *, path);
    return (uint32_t)(item - (const char **)files->paths.items) + 1;
}

void data_add_lines(struct text *out, struct profile *profile)
{
    struct data_files files = {0};
    if (profile->flags & PROFILE_LISTINGS)
        data_add_sources(out, profile, &files);
    json_open(out, "levels", '[');
    for (uint32_t i = 0; i < profile->levels.count; i++) {
        const struct profile_site *site = level_site(profile, i);
        JSON_COUNTS(out, NULL, PROFILE_AT(profile, level, i)->parent, site->function,
                    data_file_number(&files, site->file), site->line);
    }
    json_close(out, ']');
    json_open(out, "arcLines", '[');
    FOR_EACH (const struct profile_arc, arc, &profile->arcs) {
        const struct profile_site *site = PROFILE_AT(profile, site, arc->site);
        JSON_COUNTS(out, NULL, data_file_number(&files, site->file), site->line);
    }
    json_close(out, ']');
    json_open(out, "sourceNames", '[');
    json_string(out, NULL, "");
    FOR_EACH (const char *const, path, &files.paths)
        json_string(out, NULL, text_file_name(*path));
    json_close(out, ']');
    table_free(&files.index);
    vector_free(&files.paths);
}
