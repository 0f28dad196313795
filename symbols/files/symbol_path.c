/* symbols/files/symbol_path.c: parses a symbol path, in the syntax of Microsoft's debuggers. */
#include "symbols/files/symbol_path.h"

#include "host/host.h"
#include "support/arena.h"
#include "support/message.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#define VARIABLE "_NT_SYMBOL_PATH"
#define BLANKS " \t\r\n"

static struct vector folders, stores;

/* The reading of one value. A mistake in the flag is an error, but the variable also serves other
   tools, and may name what only they can reach. */
struct reading {
    bool is_flag;
    const char *cache; /* from the last cache*DIR, or NULL */
};

/* The next field of *rest, less the blanks and quotes around it. After the last, *rest is NULL. */
static char *next_field(const char **rest, const char *separator)
{
    const char *start = *rest ? *rest + strspn(*rest, BLANKS "\"'") : "";
    size_t length = strcspn(start, separator);
    *rest = start[length] ? start + length + 1 : NULL;
    while (length && strchr(BLANKS "\"'", start[length - 1]))
        length--;
    return arena_string(start, length);
}

/* Replaces a leading ~ or %NAME%, which no shell has seen. NULL if the variable is not set. */
static const char *expand(const char *path)
{
    const char *end = path[0] == '%' ? strchr(path + 1, '%') : NULL;
    bool is_home = path[0] == '~' && (!path[1] || path[1] == '/');
    if (!end && !is_home)
        return path;
    const char *value =
        host_variable(is_home ? "HOME" : arena_string(path + 1, (size_t)(end - path - 1)));
    return value ? arena_format("%s%s", value, is_home ? path + 1 : end + 1) : NULL;
}

/* The local name of a folder that need not exist. NULL for a drive or share that is not here. */
static const char *local_folder(const char *written)
{
    const char *path = expand(written);
    if (!path || host_is_windows())
        return path;
    char *slashed = arena_format("%s", path);
    for (char *at = slashed; (at = strchr(at, '\\'));)
        *at = '/';
    if (path[0] != '\\' && !(isalpha((unsigned char)path[0]) && path[1] == ':'))
        return slashed;
    for (size_t length = strlen(path); length >= 2; length--) {
        bool ends_a_name = !slashed[length] || slashed[length] == '/';
        const char *start = ends_a_name ? host_local_path(arena_string(path, length)) : NULL;
        if (start && host_exists(start))
            return arena_format("%s%s", start, slashed + length);
    }
    return NULL;
}

static const char *default_cache(void)
{
    const char *folder = host_cache_folder();
    return folder ? arena_format("%s/symbols", folder) : NULL;
}

/* An empty name is the default cache, and so is a place that only Windows has. */
static const char *cache_folder(const char *written)
{
    const char *folder = *written ? local_folder(written) : NULL;
    return folder ? folder : default_cache();
}

static void add_store(struct symbol_store store)
{
    if (!store.place)
        return;
    FOR_EACH (const struct symbol_store, earlier, &stores)
        if (strcmp(earlier->place, store.place) == 0)
            return;
    *APPEND(&stores, struct symbol_store) = store;
}

static void add_local_store(const char *folder, const char *cache)
{
    add_store((struct symbol_store){
        .place = folder, .shown = folder, .cache = cache ? cache : default_cache()});
}

static void refuse(const struct reading *reading, const char *entry, const char *problem)
{
    if (reading->is_flag)
        fail("cannot use --symbols %s: %s", entry, problem);
    warn_user("%s in " VARIABLE " is left out: %s", entry, problem);
}

static void add_server(const struct reading *reading, const char *url, const char *cache)
{
    const char *host = strstr(url, "://") + 3;
    const char *after_user = host;
    for (const char *at = host; *at && *at != '/'; at++)
        after_user = *at == '@' ? at + 1 : after_user;
    size_t length = strlen(after_user);
    while (length && strchr("/\\", after_user[length - 1]))
        length--;
    const char *shown = arena_format("%.*s%.*s", (int)(host - url), url, (int)length, after_user);
    if (!(text_starts_caseless(url, "http://") || text_starts_caseless(url, "https://")) ||
        !length || !text_lacks(after_user, "?#")) {
        refuse(reading, shown, "give a server as http://HOST/PATH or https://HOST/PATH");
        return;
    }
    cache = cache ? cache : default_cache();
    if (!cache) {
        refuse(reading, shown, "there is no folder for caches; name one, as in srv*CACHE*URL");
        return;
    }
    struct text place = {0};
    for (const char *at = url; at < after_user + length; at++)
        text_add_bytes(&place, *at == ' ' ? "%20" : at, *at == ' ' ? 3 : 1);
    add_local_store(cache, cache);
    add_store((struct symbol_store){
        .place = arena_take(&place), .shown = shown, .cache = cache, .is_server = true});
}

/* What follows srv*: stores, of which the first is the cache of those after it. */
static void add_chain(const struct reading *reading, const char *entry, const char *rest)
{
    const char *cache = NULL;
    if (!rest || !rest[strspn(rest, "*" BLANKS)]) {
        refuse(reading, entry, "there is no default server; name one, as in srv*CACHE*URL");
        return;
    }
    while (rest) {
        const char *field = next_field(&rest, "*");
        if (strstr(field, "://")) {
            add_server(reading, field, cache ? cache : reading->cache);
        } else if (rest && !cache) {
            cache = cache_folder(field);
            add_local_store(cache, cache);
        } else if (*field) {
            const char *folder = local_folder(field);
            if (reading->is_flag && !rest && !(folder && host_exists(folder)))
                refuse(reading, field, "it is no folder, and no URL that starts with https://");
            add_local_store(folder, cache ? cache : reading->cache);
        }
    }
}

/* 0 for a folder, or else an errno value. */
static int check_folder(const char *path)
{
    struct host_file file;
    int error = host_map(&file, path);
    host_unmap(&file);
    return error == EISDIR ? 0 : error ? error : ENOTDIR;
}

static void add_folder(const struct reading *reading, const char *written)
{
    const char *folder = check_folder(written) ? local_folder(written) : written;
    int error = folder ? check_folder(folder) : ENOENT;
    if (error && reading->is_flag)
        refuse(reading, written,
               arena_format("%s; give the folder that holds the files, or srv*CACHE*URL",
                            strerror(error)));
    if (error)
        return;
    *APPEND(&folders, const char *) = folder;
    add_local_store(folder, reading->cache);
}

static void add_entry(struct reading *reading, const char *entry)
{
    const char *rest = entry;
    const char *keyword = strchr(entry, '*') ? next_field(&rest, "*") : "";
    if (text_same_caseless(keyword, "symsrv")) {
        next_field(&rest, "*"); /* the DLL that a debugger would load */
        add_chain(reading, entry, rest);
    } else if (text_same_caseless(keyword, "srv")) {
        add_chain(reading, entry, rest);
    } else if (text_same_caseless(keyword, "cache")) {
        reading->cache = cache_folder(next_field(&rest, "*"));
        add_local_store(reading->cache, reading->cache);
    } else if (strchr(entry, '*')) {
        refuse(reading, arena_format("%s*...", keyword), "write a server as srv*CACHE*URL");
    } else if (strstr(entry, "://")) {
        add_server(reading, entry, reading->cache);
    } else if (*entry) {
        add_folder(reading, entry);
    }
}

static void add_entries(struct reading *reading, const char *rest)
{
    while (rest)
        add_entry(reading, next_field(&rest, ";"));
}

void symbol_path_add(const char *value)
{
    static struct reading reading = {.is_flag = true};
    /* A folder's name may hold any of the separators. */
    if (check_folder(value))
        add_entries(&reading, value);
    else
        add_folder(&reading, value);
}

static void read_variable(void)
{
    static bool is_read;
    if (!is_read)
        add_entries(&(struct reading){0}, host_variable(VARIABLE));
    is_read = true;
}

const struct vector *symbol_path_folders(void)
{
    read_variable();
    return &folders;
}

const struct vector *symbol_path_stores(void)
{
    read_variable();
    return &stores;
}
