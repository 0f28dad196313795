/* symbols/files/store.c: the layout of symbol stores, and the cache. A file comes into the cache by
   a rename, once it has been checked. */
#include "symbols/files/store.h"

#include "base/bytes.h"
#include "host/download.h"
#include "support/arena.h"
#include "support/message.h"
#include "symbols/files/fetch.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum { MAX_NAME_BYTES = 255, NOT_FOUND_SECONDS = 24 * 60 * 60 };

static bool is_device(const char *name)
{
    static const char *const devices[] = {"con", "prn", "aux", "nul", "conin$", "conout$"};
    const char *stem = arena_string(name, strcspn(name, ". "));
    for (size_t i = 0; i < COUNT_OF(devices); i++)
        if (text_same_caseless(stem, devices[i]))
            return true;
    return (text_starts_caseless(stem, "com") || text_starts_caseless(stem, "lpt")) &&
           isdigit((unsigned char)stem[3]) && !stem[4];
}

/* Names come from recordings and modules, and must stay one ordinary entry of a folder. */
static bool is_plain_name(const char *name)
{
    size_t length = strlen(name);
    for (size_t i = 0; i < length; i++)
        if ((unsigned char)name[i] < ' ')
            return false;
    return length && length <= MAX_NAME_BYTES && !strchr(". ", name[length - 1]) &&
           text_lacks(name, "/\\:*?\"<>|") && !is_device(name);
}

/* NAME.pdb is compressed as NAME.pd_. */
static const char *cabinet_name(const char *name)
{
    return arena_format("%.*s_", (int)strlen(name) - 1, name);
}

static bool is_right(const struct stored_file *wanted, const char *path)
{
    struct host_file file;
    bool right = !host_map(&file, path) && file.size >= STORED_HEAD_BYTES &&
                 file.size <= wanted->max_bytes(wanted->identity, file.bytes) &&
                 wanted->is_right(wanted->identity, file);
    host_unmap(&file);
    return right;
}

static void warn_of_cache(struct symbol_store *store, int error)
{
    warn_user("cannot write to the symbol cache %s: %s, so %s is not used; name another folder, "
              "as in srv*CACHE*URL",
              store->cache, strerror(error), store->shown);
    store->is_given_up = true;
}

/* Makes an empty file in the cache, under a name that no search finds. NULL after a warning. */
static const char *new_scratch(struct symbol_store *store)
{
    const char *path = NULL;
    host_make_folders(store->cache);
    int error = host_write_new(arena_format("%s/partial", store->cache), "", 0, &path);
    if (error)
        warn_of_cache(store, error);
    return path;
}

/* Moves the scratch file into its place in the cache, or else removes it and returns NULL. */
static const char *keep(struct symbol_store *store, const struct stored_file *wanted,
                        const char *scratch)
{
    if (!is_right(wanted, scratch)) {
        fetch_warn(store, wanted, "it is damaged, or from another build");
        host_remove(scratch);
        return NULL;
    }
    const char *folder = arena_format("%s/%s/%s", store->cache, wanted->name, wanted->key);
    const char *path = arena_format("%s/%s", folder, wanted->name);
    host_make_folders(folder);
    int error = host_replace(scratch, path);
    if (error)
        host_remove(scratch);
    /* On Windows, another report may have fetched it meanwhile and have it open. */
    if (!error || is_right(wanted, path))
        return path;
    warn_of_cache(store, error);
    return NULL;
}

static const char *keep_unpacked(struct symbol_store *store, const struct stored_file *wanted,
                                 const char *cabinet)
{
    const char *scratch = new_scratch(store);
    if (!scratch)
        return NULL;
    if (host_unpack_cabinet(cabinet, scratch))
        return keep(store, wanted, scratch);
    fetch_warn(store, wanted, "its cabinet is damaged, or the cache's disk is full");
    host_remove(scratch);
    return NULL;
}

static const char *find_entry(const char *folder, const struct stored_file *wanted,
                              const char *leaf)
{
    const char *path = host_find_in(folder, wanted->name);
    path = path ? host_find_in(path, wanted->key) : NULL;
    return path ? host_find_in(path, leaf) : NULL;
}

/* Sets *refused to a file that is in the right place, but wrong. */
static const char *find_in_folder(struct symbol_store *store, const struct stored_file *wanted,
                                  const char **refused)
{
    const char *path = find_entry(store->place, wanted, wanted->name);
    if (path && is_right(wanted, path))
        return path;
    *refused = path ? path : *refused;
    const char *cabinet = find_entry(store->place, wanted, cabinet_name(wanted->name));
    if (!cabinet || !store->cache)
        return NULL;
    path = find_entry(store->cache, wanted, wanted->name);
    return path && is_right(wanted, path) ? path : keep_unpacked(store, wanted, cabinet);
}

static const char *lower_case(const char *name)
{
    char *lower = arena_format("%s", name);
    for (char *at = lower; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return lower;
}

/* Windows reports KERNEL32.DLL, and a server may mind the case. So it is asked for the file and
   for its cabinet, and then for both in lower case. */
static enum fetch_result ask(struct symbol_store *server, const struct stored_file *wanted,
                             const char *scratch, const char **path)
{
    const char *names[] = {wanted->name, lower_case(wanted->name)};
    enum fetch_result verdict = FETCH_NOT_FOUND;
    for (size_t i = 0; i < (strcmp(names[0], names[1]) != 0 ? 4U : 2U); i++) {
        const char *name = names[i / 2];
        enum fetch_result result =
            fetch(server, wanted, name, i % 2 ? cabinet_name(name) : name, scratch);
        if (result == FETCH_FILE)
            *path = keep(server, wanted, scratch);
        if (result == FETCH_CABINET)
            *path = keep_unpacked(server, wanted, scratch);
        if (result != FETCH_NOT_FOUND && result != FETCH_FORBIDDEN)
            return result;
        verdict = result == FETCH_FORBIDDEN ? result : verdict;
    }
    return verdict;
}

/* A "not found" is remembered as an empty file for that server, name and key. */
static const char *find_on_server(struct symbol_store *server, const struct stored_file *wanted)
{
    const char *notes = arena_format("%s/000NotFound", server->cache);
    const char *note = arena_format(
        "%s/%016" PRIx64, notes,
        hash_string(arena_format("%s/%s/%s", server->place, wanted->name, wanted->key)));
    const char *scratch = host_age_seconds(note) < NOT_FOUND_SECONDS ? NULL : new_scratch(server);
    const char *path = NULL;
    if (!scratch)
        return NULL;
    enum fetch_result result = ask(server, wanted, scratch, &path);
    if (result == FETCH_FORBIDDEN && !server->error_count++)
        warn_user("%s denies access to %s; if it should have that file, check its address and "
                  "your right to use it",
                  server->shown, wanted->name);
    if (result == FETCH_NOT_FOUND) {
        host_make_folders(notes);
        host_replace(scratch, note);
    }
    host_remove(scratch);
    return path;
}

const char *store_find(const struct stored_file *wanted)
{
    const char *refused = NULL;
    if (!is_plain_name(wanted->name))
        return NULL;
    FOR_EACH (struct symbol_store, store, symbol_path_stores()) {
        if (store->is_given_up)
            continue;
        const char *path = store->is_server ? find_on_server(store, wanted)
                                            : find_in_folder(store, wanted, &refused);
        if (path)
            return path;
    }
    if (refused)
        warn_user("%s is damaged, or not from the build that was profiled, so it is not used; "
                  "replace it",
                  refused);
    return NULL;
}
