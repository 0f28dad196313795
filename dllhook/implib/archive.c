/* dllhook/implib/archive.c: the ar format. */
#include "dllhook/implib/archive.h"

#include "base/bytes.h"
#include "base/search.h"

#include <stdio.h>
#include <string.h>

enum { HEADER_BYTES = 60, NAME_BYTES = 16, SIZE_AT = 48, SIZE_BYTES = 10, MAX_NAME_BYTES = 1024 };

static uint32_t load_big_u32(const uint8_t *at)
{
    return (uint32_t)at[0] << 24 | (uint32_t)at[1] << 16 | (uint32_t)at[2] << 8 | at[3];
}

/* UINT64_MAX unless the field holds digits and then only spaces. */
static uint64_t load_decimal(const uint8_t *field, size_t bytes)
{
    uint64_t value = 0;
    size_t i = 0;
    for (; i < bytes && field[i] >= '0' && field[i] <= '9'; i++)
        value = value * 10 + (uint64_t)(field[i] - '0');
    for (size_t rest = i; rest < bytes; rest++)
        if (field[rest] != ' ')
            return UINT64_MAX;
    return i ? value : UINT64_MAX;
}

static const char *member_name(struct implib *library, const uint8_t *header,
                               const struct archive_member *long_names)
{
    const uint8_t *name = header;
    size_t room = NAME_BYTES;
    if (header[0] == '/') {
        uint64_t offset = load_decimal(header + 1, NAME_BYTES - 1);
        if (offset >= long_names->size) {
            implib_fail(library, IMPLIB_DAMAGED);
            return "";
        }
        name = long_names->bytes + offset;
        room = (size_t)min_u64(long_names->size - offset, MAX_NAME_BYTES);
    }
    size_t length = 0;
    while (length < room && name[length] && name[length] != '\n')
        length++;
    while (length && (name[length - 1] == ' ' || name[length - 1] == '/'))
        length--;
    return implib_format(library, "%.*s", (int)length, (const char *)name);
}

static struct archive_member *member_at(const struct vector *members, size_t offset)
{
    struct archive_member *items = members->items;
    size_t low = COUNT_WHILE(i, members->count, items[i].offset < offset);
    return low < members->count && items[low].offset == offset ? &items[low] : NULL;
}

/* The index also shows up a file that was cut between two members. */
static bool read_index(struct implib *library, const struct archive_member *index,
                       const struct vector *members)
{
    if (index->size < 4 || load_big_u32(index->bytes) > index->size / 4 - 1)
        return false;
    size_t count = load_big_u32(index->bytes);
    size_t at = 4 + 4 * count;
    for (size_t i = 0; i < count; i++) {
        struct archive_member *member = member_at(members, load_big_u32(index->bytes + 4 + 4 * i));
        const char *name = (const char *)index->bytes + at;
        if (!member || !memchr(name, 0, index->size - at))
            return false;
        implib_append(library, &member->indexed, &name, 1, sizeof name);
        at += strlen(name) + 1;
    }
    return true;
}

bool archive_read(struct implib *library, const uint8_t *bytes, size_t size, struct vector *members)
{
    struct archive_member index = {0};
    struct archive_member long_names = {0};
    for (size_t at = ARCHIVE_MAGIC_BYTES; at < size && !library->error;) {
        const uint8_t *header = bytes + at;
        if (size - at < HEADER_BYTES || memcmp(header + SIZE_AT + SIZE_BYTES, "`\n", 2) != 0)
            return implib_fail(library, IMPLIB_DAMAGED);
        uint64_t length = load_decimal(header + SIZE_AT, SIZE_BYTES);
        if (length > size - at - HEADER_BYTES)
            return implib_fail(library, IMPLIB_DAMAGED);
        struct archive_member member = {
            .bytes = header + HEADER_BYTES, .size = (size_t)length, .offset = at};
        if (header[0] != '/' || (header[1] >= '0' && header[1] <= '9')) {
            member.name = member_name(library, header, &long_names);
            implib_append(library, members, &member, 1, sizeof member);
        } else if (header[1] == '/') {
            long_names = member;
        } else if (header[1] == ' ' && !index.bytes) {
            index = member;
        }
        at += HEADER_BYTES + member.size + member.size % 2;
    }
    if (index.bytes && !read_index(library, &index, members))
        implib_fail(library, IMPLIB_DAMAGED);
    return index.bytes != NULL;
}

static void put_member(struct implib *library, struct vector *out, const char *name_field,
                       const void *bytes, size_t size)
{
    char header[2 * HEADER_BYTES];
    snprintf(header, sizeof header, "%-16.16s%-12d%-6d%-6d%-8d%-10u`\n", name_field, 0, 0, 0, 644,
             (unsigned)size);
    implib_append(library, out, header, HEADER_BYTES, 1);
    implib_append(library, out, bytes, size, 1);
    implib_append(library, out, "\n", size % 2, 1);
}

void archive_add_symbol(struct archive_writer *writer, const char *name)
{
    implib_append(writer->library, &writer->symbol_names, name, strlen(name) + 1, 1);
    implib_append(writer->library, &writer->symbol_offsets, &writer->members.count, 1,
                  sizeof(size_t));
}

void archive_add_member(struct archive_writer *writer, const char *name, const void *bytes,
                        size_t size)
{
    char field[NAME_BYTES];
    snprintf(field, sizeof field, "/%u", (unsigned)writer->long_names.count);
    implib_append(writer->library, &writer->long_names, name, strlen(name), 1);
    implib_append(writer->library, &writer->long_names, "/\n", 2, 1);
    put_member(writer->library, &writer->members, field, bytes, size);
}

static void put_big_u32(struct implib *library, struct vector *out, size_t value)
{
    uint8_t bytes[] = {(uint8_t)(value >> 24), (uint8_t)(value >> 16), (uint8_t)(value >> 8),
                       (uint8_t)value};
    implib_append(library, out, bytes, sizeof bytes, 1);
}

void archive_finish(struct archive_writer *writer, struct vector *out)
{
    struct implib *library = writer->library;
    implib_append(library, &writer->symbol_names, "", writer->symbol_names.count % 2, 1);
    implib_append(library, &writer->long_names, "\n", writer->long_names.count % 2, 1);
    const size_t *offsets = writer->symbol_offsets.items;
    size_t count = writer->symbol_offsets.count;
    size_t first_member = ARCHIVE_MAGIC_BYTES + HEADER_BYTES + 4 + 4 * count +
                          writer->symbol_names.count + HEADER_BYTES + writer->long_names.count;
    struct vector index = {0};
    put_big_u32(library, &index, count);
    for (size_t i = 0; i < count; i++)
        put_big_u32(library, &index, first_member + offsets[i]);
    implib_append(library, &index, writer->symbol_names.items, writer->symbol_names.count, 1);

    implib_append(library, out, ARCHIVE_MAGIC, ARCHIVE_MAGIC_BYTES, 1);
    if (writer->members.count) {
        put_member(library, out, "/", index.items, index.count);
        put_member(library, out, "//", writer->long_names.items, writer->long_names.count);
        implib_append(library, out, writer->members.items, writer->members.count, 1);
    }
    vector_free(&index);
    vector_free(&writer->members);
    vector_free(&writer->long_names);
    vector_free(&writer->symbol_names);
    vector_free(&writer->symbol_offsets);
}
