/* support/escape.c: escapes text for terminals, CSV and JSON. */
#include "support/escape.h"

#include <string.h>

size_t escape_decode(const char *at, uint32_t *code)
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

static bool is_plain_ascii(char byte)
{
    return byte >= ' ' && byte <= '~';
}

size_t escape_printable_bytes(const char *at, uint32_t *code)
{
    size_t length = escape_decode(at, code);
    return is_control(*code) ? 0 : length;
}

size_t escape_character(FILE *out, const char *at)
{
    uint32_t code;
    size_t length = escape_printable_bytes(at, &code);
    if (!length)
        fprintf(out, "\\x%02x", (uint8_t)*at);
    for (size_t i = 0; i < length; i++)
        fputc(at[i], out);
    return length ? length : 1;
}

void escape_terminal(FILE *out, const char *string)
{
    while (*string)
        string += escape_character(out, string);
}

static bool starts_formula(const char *string)
{
    enum { FULL_WIDTH_OFFSET = 0xfee0 };
    uint32_t code;
    if (!escape_decode(string + strspn(string, " \""), &code))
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
        at += escape_character(out, at);
    }
    fputs(quote, out);
}

void escape_add_text(struct text *out, const char *string, const char *also)
{
    while (*string) {
        uint32_t code;
        size_t length = escape_printable_bytes(string, &code);
        if (!length || strchr(also, *string)) {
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
        size_t plain = 0;
        while (is_plain_ascii(string[plain]) && string[plain] != '"' && string[plain] != '\\')
            plain++;
        text_add_bytes(out, string, plain);
        string += plain;
        if (!*string)
            break;
        uint32_t code;
        size_t length = escape_decode(string, &code);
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
