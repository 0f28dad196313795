/* support/escape.c: escapes text for terminals, CSV and JSON. */
#include "support/escape.h"

#include "host/host.h"
#include "support/arena.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Returns the length of the UTF-8 character at `at`, or 0 if there is none. */
static size_t decode(const char *at, uint32_t *code)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    uint32_t lead = (uint8_t)*at;
    *code = lead;
    if (lead < 0x80)
        return 1;
    if (lead < 0xc0 || lead > 0xf4)
        return 0;
    size_t length = 2U + (lead >= 0xe0) + (lead >= 0xf0);
    *code = lead & 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if (((uint8_t)at[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | ((uint8_t)at[i] & 0x3fU);
    }
    bool surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return *code < least[length] || *code > 0x10ffff || surrogate ? 0 : length;
}

static bool is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

/* A character, or a byte that has to be escaped. */
struct glyph {
    size_t bytes, columns;
    bool is_escaped;
};

static struct glyph glyph_at(const char *at)
{
    uint32_t code;
    size_t length = decode(at, &code);
    if (!length || is_control(code))
        return (struct glyph){1, sizeof "\\x00" - 1, true};
    return (struct glyph){length, code < 0x80 ? 1 : host_character_columns(code), false};
}

static void print_glyph(FILE *out, const char *at, struct glyph glyph)
{
    if (glyph.is_escaped)
        fprintf(out, "\\x%02x", (uint8_t)*at);
    else
        for (size_t i = 0; i < glyph.bytes; i++)
            fputc(at[i], out);
}

/* How many printable ASCII characters a string starts with. Most strings hold nothing else. */
static size_t plain_bytes(const char *string)
{
    size_t count = 0;
    while (string[count] >= ' ' && string[count] <= '~')
        count++;
    return count;
}

void escape_terminal(FILE *out, const char *string)
{
    escape_fitted(out, string, SIZE_MAX);
}

size_t escape_columns(const char *string)
{
    size_t columns = plain_bytes(string);
    for (string += columns; *string;) {
        struct glyph glyph = glyph_at(string);
        columns += glyph.columns;
        string += glyph.bytes;
    }
    return columns;
}

size_t escape_fitted(FILE *out, const char *string, size_t max_columns)
{
    static const char dots[] = "...";
    size_t plain = plain_bytes(string);
    if (!string[plain] && plain <= max_columns) {
        fputs(string, out);
        return plain;
    }
    size_t left = escape_columns(string);
    size_t head = left <= max_columns ? left : (max_columns - strlen(dots)) * 2 / 3;
    size_t used = 0;
    bool is_cut = false;
    while (*string) {
        struct glyph glyph = glyph_at(string);
        if (!is_cut && used + glyph.columns > head) {
            fputs(dots, out);
            used += strlen(dots);
            is_cut = true;
        }
        if (!is_cut || used + left <= max_columns) {
            print_glyph(out, string, glyph);
            used += glyph.columns;
        }
        left -= glyph.columns;
        string += glyph.bytes;
    }
    return used;
}

static bool starts_formula(const char *string)
{
    enum { FULL_WIDTH_OFFSET = 0xfee0 };
    uint32_t code;
    if (!decode(string + strspn(string, " \""), &code))
        return false;
    code -= code > FULL_WIDTH_OFFSET ? FULL_WIDTH_OFFSET : 0;
    return code == '=' || code == '+' || code == '-' || code == '@';
}

void escape_csv(FILE *out, const char *string)
{
    const char *quote = strpbrk(string, ",;\"") ? "\"" : "";
    fputs(quote, out);
    for (const char *at = string; *at;) {
        /* In many locales a spreadsheet starts a new cell at a semicolon. */
        if ((at == string || at[-1] == ';') && starts_formula(at))
            fputc('\'', out);
        if (*at == '"')
            fputc('"', out);
        struct glyph glyph = glyph_at(at);
        print_glyph(out, at, glyph);
        at += glyph.bytes;
    }
    fputs(quote, out);
}

void escape_add_text(struct text *out, const char *string, const char *also)
{
    while (*string) {
        uint32_t code;
        size_t length = decode(string, &code);
        if (!length || is_control(code) || strchr(also, *string)) {
            char escape[sizeof "\\xff"];
            snprintf(escape, sizeof escape, "\\x%02x", (uint8_t)*string++);
            text_add(out, escape);
        } else {
            text_add_bytes(out, string, length);
            string += length;
        }
    }
}

void escape_add_json(struct text *out, const char *string)
{
    if (!string) {
        text_add(out, "null");
        return;
    }
    text_add(out, "\"");
    while (*string) {
        uint32_t code;
        size_t length = decode(string, &code);
        if (!length || is_control(code)) {
            char escape[sizeof "\\uffff"];
            snprintf(escape, sizeof escape, "\\u%04x", length ? (uint16_t)code : 0xfffdU);
            text_add(out, escape);
        } else {
            text_add(out, code == '"' || code == '\\' ? "\\" : "");
            text_add_bytes(out, string, length);
        }
        string += length ? length : 1;
    }
    text_add(out, "\"");
}

void escape_json(FILE *out, const char *string)
{
    struct text quoted = {0};
    escape_add_json(&quoted, string);
    need_memory(!quoted.failed);
    fputs(text_string(&quoted), out);
    text_free(&quoted);
}
