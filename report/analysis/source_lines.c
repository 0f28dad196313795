/* report/analysis/source_lines.c: decodes a source file. */
#include "report/analysis/source_lines.h"

#include "support/arena.h"
#include "support/escape.h"

#include <string.h>

enum { BYTE_ORDER_MARK = 0xfeff, REPLACEMENT = 0xfffd };

static void add_unit(struct text *text, uint16_t unit)
{
    unit = unit ? unit : REPLACEMENT;
    text_add_utf16(text, &unit, 1);
}

static void add_utf16(struct text *text, const uint8_t *bytes, size_t size, bool is_big_endian)
{
    struct vector units = {0};
    for (size_t i = 0; i + 1 < size; i += 2) {
        uint16_t unit = (uint16_t)(bytes[i + !is_big_endian] << 8 | bytes[i + is_big_endian]);
        if (i || unit != BYTE_ORDER_MARK)
            *APPEND(&units, uint16_t) = unit ? unit : REPLACEMENT;
    }
    text_add_utf16(text, units.items, units.count);
    vector_free(&units);
}

/* A byte that is no part of a UTF-8 character is taken for Latin-1. */
static void add_bytes(struct text *text, const char *bytes, size_t size)
{
    for (size_t i = 0; i < size;) {
        uint32_t code;
        size_t length = bytes[i] ? escape_decode(bytes + i, &code) : 0;
        if (!length)
            add_unit(text, (uint8_t)bytes[i]);
        else if (i || code != BYTE_ORDER_MARK)
            text_add_bytes(text, bytes + i, length);
        i += length ? length : 1;
    }
}

struct vector source_lines_of(const char *bytes, size_t size)
{
    struct text text = {0};
    /* With no mark, UTF-16 still shows by the zero half of its first character. */
    bool is_little = size >= 2 && (memcmp(bytes, "\xff\xfe", 2) == 0 || (bytes[0] && !bytes[1]));
    bool is_big = size >= 2 && (memcmp(bytes, "\xfe\xff", 2) == 0 || (!bytes[0] && bytes[1]));
    if (is_little || is_big)
        add_utf16(&text, (const uint8_t *)bytes, size, is_big);
    else
        add_bytes(&text, bytes, size);
    struct vector lines = {0};
    for (char *at = arena_take(&text); *at;) {
        *APPEND(&lines, const char *) = at;
        char *end = at + strcspn(at, "\r\n");
        at = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
        *end = '\0';
    }
    return lines;
}
