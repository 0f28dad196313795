/* symbols/name_cache.c: a folder with a file to each entry: a record of names, then its hash. */
#include "symbols/name_cache.h"

#include "base/bytes.h"
#include "host/file_state.h"
#include "host/host.h"
#include "support/arena.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_FILES = 1000, MAX_BYTES = 256 << 20, KEY_DIGITS = 16 };

static const char *cache_folder(void)
{
    static const char *folder;
    const char *caches = folder ? NULL : host_cache_folder();
    if (caches)
        folder = arena_format("%s/names", caches);
    return folder;
}

static uint64_t key_of(const struct record_module *module, const struct vector *rvas)
{
    const uint64_t facts[] = {module->time_stamp, module->checksum,  module->image_bytes,
                              module->file_bytes, module->code_hash, rvas->count};
    uint64_t key = record_name_hash(module->path);
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        key = hash_mix(key, facts[i]);
    return hash_bytes(key, rvas->items, rvas->count * sizeof(uint32_t));
}

static const char *path_of(const char *folder, uint64_t key)
{
    return arena_format("%s/%016" PRIx64 ".names", folder, key);
}

const struct packed_names *name_cache_load(const struct record_module *module,
                                           const struct vector *rvas)
{
    const char *folder = cache_folder();
    uint64_t key = key_of(module, rvas);
    struct host_file file;
    if (!folder || host_map_within(&file, path_of(folder, key), MAX_BYTES))
        return NULL;
    const uint8_t *bytes = file.bytes;
    size_t size = (size_t)excess_u64(file.size, sizeof key);
    const struct packed_names *names = NULL;
    if (size && load_u64(bytes + size) == hash_bytes(key, bytes, size) &&
        packed_names_are_valid(file.bytes, size))
        names = memcpy(arena_alloc(size), bytes, size);
    host_unmap(&file);
    return names;
}

struct entry {
    const char *path;
    struct host_file_facts facts;
};

struct listing {
    const char *folder;
    struct vector entries;
};

/* Takes what a killed writer has left too, but no file that is not ours. */
static void list_entry(void *context, const char *name)
{
    struct listing *listing = context;
    struct entry entry = {.path = arena_format("%s/%s", listing->folder, name)};
    if (strspn(name, "0123456789abcdef") == KEY_DIGITS &&
        text_starts_caseless(name + KEY_DIGITS, ".names") &&
        host_read_facts(entry.path, &entry.facts))
        *APPEND(&listing->entries, struct entry) = entry;
}

static bool is_newer(const void *a, const void *b)
{
    return ((const struct entry *)a)->facts.saved_filetime >
           ((const struct entry *)b)->facts.saved_filetime;
}

/* Removes the entries that were stored longest ago. */
static void make_room(const char *folder, uint64_t bytes)
{
    struct listing listing = {.folder = folder};
    host_list_folder(folder, list_entry, &listing);
    need_memory(vector_sort(&listing.entries, sizeof(struct entry), is_newer));
    size_t count = 1;
    FOR_EACH (const struct entry, entry, &listing.entries) {
        bytes += entry->facts.bytes;
        if (++count > MAX_FILES || bytes > MAX_BYTES)
            host_remove(entry->path);
    }
    vector_free(&listing.entries);
}

void name_cache_store(const struct record_module *module, const struct vector *rvas,
                      const struct packed_names *names)
{
    const char *folder = cache_folder();
    uint64_t key = key_of(module, rvas);
    size_t size = (size_t)names->bytes + sizeof key;
    if (!folder || size > MAX_BYTES)
        return;
    const char *path = path_of(folder, key);
    if (!host_exists(path)) {
        host_make_folders(folder);
        make_room(folder, size);
    }
    struct vector contents = {0};
    uint8_t *bytes = memcpy(must_extend(&contents, size, 1), names, names->bytes);
    store_le(bytes + names->bytes, hash_bytes(key, bytes, names->bytes), sizeof key);
    const char *staged = NULL;
    if (!host_write_new(path, bytes, size, &staged) && host_replace(staged, path))
        host_remove(staged);
    vector_free(&contents);
}
