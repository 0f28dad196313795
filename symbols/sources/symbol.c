/* symbols/sources/symbol.c: keeps one copy of each name and path. */
#include "symbols/sources/symbol.h"

#include "support/arena.h"
#include "support/scratch.h"

#include <ctype.h>
#include <string.h>

struct entry {
    const char *path;     /* tidied, once that has been asked for */
    const char *spelling; /* for a Windows path in lower case: how it was first written */
    char text[];
};

static struct table entries;

static bool has_text(const void *item, const void *key)
{
    return strcmp(((const struct entry *)item)->text, key) == 0;
}

static struct entry *entry_of(const char *text)
{
    size_t length = strlen(text);
    uint64_t hash = hash_string(text);
    const struct table_slot *slot = table_find(&entries, hash, has_text, text);
    if (slot)
        return slot->item;
    bool used_scratch = scratch_use(false);
    struct entry *entry = arena_alloc(sizeof *entry + length + 1);
    scratch_use(used_scratch);
    memcpy(entry->text, text, length + 1);
    need_memory(table_add(&entries, hash, entry, 0));
    return entry;
}

const char *intern_name(const char *name)
{
    return name && *name ? entry_of(name)->text : NULL;
}

/* Units in different folders reach one header by different paths. */
static char *tidy(const char *path)
{
    char *out = arena_alloc(strlen(path) + 1);
    size_t end = 0;
    size_t removable = 0;
    for (const char *at = path; *at;) {
        size_t length = strcspn(at, "/\\");
        size_t bytes = length + (at[length] != '\0');
        bool is_dots = bytes > length && length && length <= 2 && strspn(at, ".") == length;
        if (is_dots && length == 2 && removable) {
            removable--;
            for (end--; end && out[end - 1] != '/' && out[end - 1] != '\\';)
                end--;
        } else if (!is_dots || length == 2) {
            memcpy(out + end, at, bytes);
            end += bytes;
            removable = is_dots || !length || at[length - 1] == ':' ? 0 : removable + 1;
        }
        at += bytes;
    }
    out[end] = '\0';
    return out;
}

static bool is_windows_path(const char *path)
{
    return (isalpha((unsigned char)path[0]) && path[1] == ':') || path[0] == '\\' ||
           (path[0] == '/' && path[1] == '/');
}

bool path_is_absolute(const char *path)
{
    return path[0] == '/' || is_windows_path(path);
}

const char *path_join(const char *folder, const char *path)
{
    if (!folder || !*folder || path_is_absolute(path))
        return path;
    return arena_format("%s%s%s", folder, strchr("/\\", folder[strlen(folder) - 1]) ? "" : "/",
                        path);
}

/* Makes every slash like the first. */
static const char *intern_windows_path(char *path)
{
    char *key = arena_string(path, strlen(path));
    char slash = path[strcspn(path, "/\\")];
    for (size_t i = 0; path[i]; i++) {
        bool is_slash = path[i] == '/' || path[i] == '\\';
        if (is_slash)
            path[i] = slash;
        key[i] = (char)(is_slash ? '/' : tolower((unsigned char)path[i]));
    }
    struct entry *entry = entry_of(key);
    if (!entry->spelling)
        entry->spelling = intern_name(path);
    return entry->spelling;
}

const char *intern_path(const char *path)
{
    if (!path || !*path)
        return NULL;
    struct entry *entry = entry_of(path);
    if (!entry->path)
        entry->path =
            is_windows_path(path) ? intern_windows_path(tidy(path)) : intern_name(tidy(path));
    return entry->path;
}

void intern_forget(void)
{
    entries = (struct table){0};
}
