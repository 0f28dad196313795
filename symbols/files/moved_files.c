/* symbols/files/moved_files.c: tries ever shorter tails of a path under some folders. */
#include "symbols/files/moved_files.h"

#include "host/host.h"
#include "support/arena.h"

#include <string.h>

enum { MAX_TAIL_PARTS = 32 };

bool source_is_of_compiler(const char *file)
{
    return strstr(file, "mingw-w64-crt") || strstr(file, "/libgcc/") ||
           strstr(file, "/libstdc++-v3/") || strstr(file, "/include/c++/");
}

bool source_is_no_file(const char *file)
{
    const char *last = *file ? file + strlen(file) - 1 : file;
    return *last == '>' || (*file == '[' && !strpbrk(file, "/\\")) ||
           strncmp(file, "node:", strlen("node:")) == 0;
}

/* The parts that follow the drive and any "..". */
static struct vector parts_of(const char *file)
{
    struct vector parts = {0};
    for (const char *at = file; *(at += strspn(at, "/\\")); at += strcspn(at, "/\\")) {
        const char *part = arena_string(at, strcspn(at, "/\\"));
        if (strchr(part, ':') || strcmp(part, "..") == 0)
            parts.count = 0;
        else
            *APPEND(&parts, const char *) = part;
    }
    return parts;
}

static const char *find_under(const char *folder, const char *const *parts, size_t count)
{
    const char *path = folder;
    for (size_t i = 0; path && i < count; i++)
        path = host_find_in(path, parts[i]);
    return path && host_is_file(path) ? path : NULL;
}

const char *moved_file_find(const char *file, const struct vector *folders, size_t min_parts)
{
    struct vector list = parts_of(file);
    const char *const *parts = list.items;
    const char *path = NULL;
    size_t count = list.count < MAX_TAIL_PARTS ? list.count : MAX_TAIL_PARTS;
    for (; !path && count && count >= min_parts; count--)
        for (size_t i = 0; !path && i < folders->count; i++)
            path = find_under(((const char *const *)folders->items)[i], parts + list.count - count,
                              count);
    vector_free(&list);
    return path;
}
