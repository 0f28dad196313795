/* base/text.c: builds and compares UTF-8 strings. */
#include "base/text.h"

#include "base/utf8.h"

#include <stdarg.h>
#include <string.h>

enum { REPLACEMENT = 0xfffd, HIGH_SURROGATE = 0xd800, LOW_SURROGATE = 0xdc00, PLANE = 0x10000 };

void text_add_bytes(struct text *text, const char *bytes, size_t count)
{
    struct vector *held = &text->bytes;
    bool has_room = held->items && count < held->capacity_bytes - held->count;
    if (text->failed || (!has_room && !vector_reserve(held, count + 1, 1))) {
        text->failed = true;
        return;
    }
    char *place = (char *)held->items + held->count;
    if (count)
        memcpy(place, bytes, count);
    place[count] = 0;
    held->count += count;
}

void text_add(struct text *text, const char *string)
{
    text_add_bytes(text, string, strlen(string));
}

void text_add_all(struct text *text, ...)
{
    va_list strings;
    va_start(strings, text);
    for (const char *string; (string = va_arg(strings, const char *)) != NULL;)
        text_add(text, string);
    va_end(strings);
}

void text_add_number(struct text *text, uint64_t number)
{
    char digits[20];
    size_t first = sizeof digits;
    do {
        digits[--first] = (char)('0' + number % 10);
        number /= 10;
    } while (number);
    text_add_bytes(text, digits + first, sizeof digits - first);
}

void text_add_utf16(struct text *text, const uint16_t *units, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t point = units[i];
        if ((point & 0xfc00) == HIGH_SURROGATE && i + 1 < count &&
            (units[i + 1] & 0xfc00) == LOW_SURROGATE)
            point = PLANE + ((point & 0x3ff) << 10) + (units[++i] & 0x3ffU);
        uint8_t bytes[UTF8_MAX_BYTES];
        size_t length = utf8_encode(bytes, point);
        text_add_bytes(text, (const char *)bytes, length);
    }
}

const char *text_string(const struct text *text)
{
    return text->bytes.items ? text->bytes.items : "";
}

void text_free(struct text *text)
{
    vector_free(&text->bytes);
    text->failed = false;
}

static bool is_continuation(char byte)
{
    return ((uint8_t)byte & 0xc0) == 0x80;
}

static uint32_t next_point(const char **string)
{
    static const uint32_t least[] = {0, 0x80, 0x800, PLANE};
    uint32_t point = (uint8_t)(*string)[0];
    ++*string;
    if (point < 0x80)
        return point;
    if (point < 0xc0 || point >= 0xf8)
        return REPLACEMENT;
    uint32_t more = 1U + (point >= 0xe0) + (point >= 0xf0);
    point &= 0x3fU >> more;
    for (uint32_t i = 0; i < more; i++, ++*string) {
        if (!is_continuation(**string))
            return REPLACEMENT;
        point = point << 6 | ((uint8_t)(*string)[0] & 0x3fU);
    }
    return point < least[more] || point > 0x10ffff ? REPLACEMENT : point;
}

bool text_to_utf16(struct vector *units, const char *string)
{
    uint32_t point = 0;
    do {
        point = next_point(&string);
        uint16_t *place = vector_extend(units, point >= PLANE ? 2 : 1, sizeof *place);
        if (!place)
            return false;
        if (point >= PLANE) {
            place[0] = (uint16_t)(HIGH_SURROGATE | (point - PLANE) >> 10);
            place[1] = (uint16_t)(LOW_SURROGATE | (point & 0x3ff));
        } else {
            place[0] = (uint16_t)point;
        }
    } while (point);
    return true;
}

void text_copy_field(char *field, size_t field_bytes, const char *string)
{
    size_t length = 0;
    while (string[length] && length < field_bytes - 1)
        length++;
    while (length > 0 && is_continuation(string[length]))
        length--;
    memcpy(field, string, length);
    memset(field + length, 0, field_bytes - length);
}

static char lower(char letter)
{
    return (char)(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
}

bool text_starts_caseless(const char *string, const char *prefix)
{
    for (; *prefix; string++, prefix++)
        if (lower(*string) != lower(*prefix))
            return false;
    return true;
}

bool text_same_caseless(const char *a, const char *b)
{
    return text_starts_caseless(a, b) && !a[strlen(b)];
}

bool text_lacks(const char *string, const char *letters)
{
    for (; *string; string++)
        for (const char *letter = letters; *letter; letter++)
            if (*string == *letter)
                return false;
    return true;
}

const char *text_file_name(const char *path)
{
    const char *name = path;
    for (; *path; path++)
        if (*path == '/' || *path == '\\')
            name = path + 1;
    return name;
}

void text_add_argument(struct text *line, const char *word)
{
    if (*word && text_lacks(word, " \t\n\"'*?[{")) {
        text_add(line, word);
        return;
    }
    text_add(line, "\"");
    for (size_t slashes = 0;; word++) {
        /* Backslashes are doubled only before a quote, the closing one included. */
        size_t escapes = *word == '"' ? slashes + 1 : *word ? 0 : slashes;
        for (size_t i = 0; i < escapes; i++)
            text_add(line, "\\");
        if (!*word)
            break;
        slashes = *word == '\\' ? slashes + 1 : 0;
        text_add_bytes(line, word, 1);
    }
    text_add(line, "\"");
}
