/* support/json.c: writes JSON, with a line to each object in an array. */
#include "support/json.h"

#include "support/arena.h"
#include "support/escape.h"

static void start_value(struct text *out, const char *key)
{
    const char *last = out->bytes.count ? text_string(out) + out->bytes.count - 1 : "[";
    if (*last != '[' && *last != '{')
        text_add_bytes(out, ", ", key ? 2 : 1);
    if (key)
        text_add_all(out, "\"", key, "\": ", NULL);
}

void json_open(struct text *out, const char *key, char bracket)
{
    start_value(out, key);
    if (!key && bracket == '{' && out->bytes.count)
        text_add(out, "\n");
    text_add_bytes(out, &bracket, 1);
}

void json_close(struct text *out, char bracket)
{
    text_add_bytes(out, &bracket, 1);
}

void json_string(struct text *out, const char *key, const char *string)
{
    start_value(out, key);
    escape_add_json(out, string);
}

void json_count(struct text *out, const char *key, uint64_t count)
{
    start_value(out, key);
    text_add_number(out, count);
}

void json_literal(struct text *out, const char *key, const char *literal)
{
    start_value(out, key);
    text_add(out, literal ? literal : "null");
}

void json_known(struct text *out, const char *key, uint64_t count)
{
    if (count)
        json_count(out, key, count);
    else
        json_literal(out, key, NULL);
}

void json_flag(struct text *out, const char *key, bool flag)
{
    json_literal(out, key, flag ? "true" : "false");
}

void json_real(struct text *out, const char *key, double value, int32_t decimals)
{
    json_literal(out, key, arena_format("%.*f", (int)decimals, value));
}

void json_seconds(struct text *out, const char *key, uint64_t ns)
{
    char fraction[] = ".000000000";
    json_count(out, key, ns / 1000000000);
    for (size_t i = sizeof fraction - 2; i; i--, ns /= 10)
        fraction[i] = (char)('0' + ns % 10);
    text_add(out, fraction);
}

void json_source(struct text *out, const char *file, uint32_t line)
{
    json_string(out, "file", file);
    if (file)
        json_count(out, "line", line);
    else
        json_literal(out, "line", NULL);
}

void json_strings(struct text *out, const char *key, const struct vector *strings)
{
    json_open(out, key, '[');
    FOR_EACH (const char *const, string, strings)
        json_string(out, NULL, *string);
    json_close(out, ']');
}

void json_counts(struct text *out, const char *key, const uint64_t *counts, size_t count)
{
    json_open(out, key, '[');
    for (size_t i = 0; i < count; i++)
        json_count(out, NULL, counts[i]);
    json_close(out, ']');
}

void json_flush(FILE *stream, struct text *out)
{
    enum { LONG_BYTES = 1 << 16 };
    need_memory(!out->failed);
    if (out->bytes.count < LONG_BYTES)
        return;
    char last = text_string(out)[out->bytes.count - 1]; /* tells whether a comma is due */
    fwrite(text_string(out), 1, out->bytes.count - 1, stream);
    out->bytes.count = 0;
    text_add_bytes(out, &last, 1);
}

void json_print(FILE *stream, struct text *out)
{
    text_add(out, "\n");
    need_memory(!out->failed);
    fwrite(text_string(out), 1, out->bytes.count, stream);
    text_free(out);
}

void json_print_more(FILE *stream, struct text *out)
{
    fputc(',', stream);
    json_print(stream, out);
}
