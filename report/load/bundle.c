/* report/load/bundle.c: reads and writes the index of a bundle, and copies recordings out of it. */
#include "report/load/bundle.h"

#include "base/bytes.h"
#include "record/format.h"
#include "support/arena.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define BUNDLE_MAGIC "TICKPACK"

enum { BUNDLE_VERSION = 1, NAME_BYTES = 48 };

struct bundle_header {
    char magic[8];
    uint32_t version, count;
};

struct bundle_entry {
    uint64_t offset; /* from the end of the last entry */
    uint32_t bytes;  /* without the zeros that end its last block */
    uint32_t run;
    char name[NAME_BYTES];
};

bool bundle_starts(struct host_file file)
{
    return file.size >= strlen(BUNDLE_MAGIC) &&
           memcmp(file.bytes, BUNDLE_MAGIC, strlen(BUNDLE_MAGIC)) == 0;
}

static const struct bundle_header *header_of(struct host_file bundle)
{
    return bundle.bytes;
}

static uint64_t contents_offset(uint32_t count)
{
    return sizeof(struct bundle_header) + (uint64_t)count * sizeof(struct bundle_entry);
}

/* Copies an entry, and makes its offset one in the file. False unless all of it lies there. */
static bool read_entry(struct host_file bundle, uint64_t position, struct bundle_entry *entry)
{
    uint32_t count = bundle.size < sizeof(struct bundle_header) ? 0 : header_of(bundle)->count;
    if (position >= count || contents_offset(count) > bundle.size)
        return false;
    *entry = ((const struct bundle_entry *)(header_of(bundle) + 1))[position];
    uint64_t room = bundle.size - contents_offset(count);
    if (entry->offset > room || entry->bytes > room - entry->offset)
        return false;
    entry->offset += contents_offset(count);
    return true;
}

static const char *member_path(const char *path, uint32_t position, const char *stored_name)
{
    char *name = arena_string(stored_name, NAME_BYTES);
    for (char *mark; (mark = strpbrk(name, "#/\\:"));)
        *mark = '_';
    return arena_format("%s#%lu#%s", path, position + 1UL, name);
}

/* Recordings may not overlap, or a small file could stand for any amount of work. */
static bool list_members(struct host_file bundle, const char *path, struct vector *members)
{
    struct bundle_entry entry;
    uint64_t end = 0;
    uint32_t run = 0;
    if (!read_entry(bundle, 0, &entry) || entry.run)
        return false;
    for (uint32_t i = 0; i < header_of(bundle)->count; i++) {
        if (!read_entry(bundle, i, &entry) || entry.offset < end || entry.run - run > 1 ||
            entry.run >= BUNDLE_MAX_RUNS || entry.bytes < sizeof(struct record_header) ||
            entry.bytes > RECORD_MAX_BYTES)
            return false;
        end = entry.offset + entry.bytes;
        run = entry.run;
        *APPEND(members, struct bundle_member) =
            (struct bundle_member){member_path(path, i, entry.name), run};
    }
    return true;
}

/* A recording may shrink while it is mapped, so only a file that starts as a bundle is. */
static bool map_bundle(struct host_file *bundle, const char *path)
{
    bool is_bundle =
        !host_read(bundle, path, sizeof(struct bundle_header)) && bundle_starts(*bundle);
    host_unmap(bundle);
    return is_bundle && !host_map(bundle, path);
}

const char *bundle_list(const char *path, struct vector *members)
{
    struct host_file bundle;
    if (!map_bundle(&bundle, path))
        return NULL;
    const char *problem = NULL;
    if (bundle.size >= sizeof(struct bundle_header) && header_of(bundle)->version > BUNDLE_VERSION)
        problem = "was written by a newer tickprof; upgrade to read it";
    else if (!list_members(bundle, path, members))
        problem = "is damaged or has been cut short; copy it again, or profile the program again";
    if (problem)
        vector_free(members);
    host_unmap(&bundle);
    return problem;
}

/* Returns the bundle's path, and maps it; or NULL if `path` is not a member's. */
static const char *open_owner(const char *path, struct host_file *bundle, uint64_t *position)
{
    const char *name = strrchr(text_file_name(path), '#');
    char *owner = name ? arena_string(path, (size_t)(name - path)) : NULL;
    char *number = owner ? strrchr(owner, '#') : NULL;
    if (!number || !number[1] || number[1 + strspn(number + 1, "0123456789")])
        return NULL;
    *number = '\0';
    *position = strtoull(number + 1, NULL, 10) - 1;
    return map_bundle(bundle, owner) ? owner : NULL;
}

const char *bundle_file_of(const char *path)
{
    struct host_file bundle = {0};
    uint64_t position = 0;
    const char *owner = open_owner(path, &bundle, &position);
    host_unmap(&bundle);
    return owner ? owner : path;
}

int bundle_read(struct host_file *file, const char *path, uint64_t max_bytes)
{
    struct host_file bundle;
    struct bundle_entry entry;
    uint64_t position = 0;
    if (!open_owner(path, &bundle, &position))
        return host_read(file, path, max_bytes);
    *file = (struct host_file){0};
    int error = ENOENT;
    if (read_entry(bundle, position, &entry) && entry.bytes) {
        uint64_t blocks = ((uint64_t)entry.bytes + RECORD_BLOCK_BYTES - 1) / RECORD_BLOCK_BYTES;
        void *copy = host_blank(file, (size_t)min_u64(blocks * RECORD_BLOCK_BYTES, max_bytes));
        if (copy)
            memcpy(copy, (const uint8_t *)bundle.bytes + entry.offset,
                   (size_t)min_u64(entry.bytes, file->size));
        error = copy ? 0 : ENOMEM;
    }
    host_unmap(&bundle);
    return error;
}

static void append(struct vector *file, const void *bytes, size_t size)
{
    if (size)
        memcpy(must_extend(file, size, 1), bytes, size);
}

void bundle_add(struct bundle_writer *writer, uint32_t run, const char *path,
                struct host_file recording)
{
    const uint8_t *bytes = recording.bytes;
    size_t size = recording.size - recording.size % RECORD_BLOCK_BYTES;
    while (size > sizeof(struct record_header) && size % RECORD_BLOCK_BYTES != 1 &&
           !bytes[size - 1])
        size--;
    struct bundle_entry *entry = APPEND(&writer->entries, struct bundle_entry);
    *entry = (struct bundle_entry){
        .offset = writer->contents.count, .bytes = (uint32_t)size, .run = run};
    /* The end of a name is what tells a child's recording from its parent's. */
    const char *name = text_file_name(path);
    name = strchr(name, '#') ? strrchr(name, '#') + 1 : name;
    while (strlen(name) >= NAME_BYTES || (*name & 0xc0) == 0x80)
        name++;
    memcpy(entry->name, name, strlen(name) + 1);
    append(&writer->contents, bytes, size);
}

struct vector bundle_finish(struct bundle_writer *writer)
{
    struct vector file = {0};
    struct bundle_header header = {.version = BUNDLE_VERSION,
                                   .count = (uint32_t)writer->entries.count};
    memcpy(header.magic, BUNDLE_MAGIC, sizeof header.magic);
    append(&file, &header, sizeof header);
    append(&file, writer->entries.items, writer->entries.count * sizeof(struct bundle_entry));
    append(&file, writer->contents.items, writer->contents.count);
    vector_free(&writer->entries);
    vector_free(&writer->contents);
    return file;
}
