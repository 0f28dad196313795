/* support/json.c: writes the members of JSON objects. */
#include "support/json.h"

#include "support/arena.h"
#include "support/escape.h"

#include <inttypes.h>

void json_quote(FILE *out, const char *string)
{
    struct text quoted = {0};
    escape_add_json(&quoted, string);
    need_memory(!quoted.failed);
    fputs(text_string(&quoted), out);
    text_free(&quoted);
}

/* Exact, so that sums which hold in nanoseconds hold in the text. */
void json_seconds(FILE *out, const char *key, uint64_t ns)
{
    fprintf(out, "\"%s\": %" PRIu64 ".%09" PRIu64 ", ", key, ns / 1000000000, ns % 1000000000);
}

void json_count(FILE *out, const char *key, uint64_t count)
{
    fprintf(out, "\"%s\": %" PRIu64 ", ", key, count);
}

void json_string(FILE *out, const char *key, const char *string)
{
    fprintf(out, "\"%s\": ", key);
    json_quote(out, string);
    fputs(", ", out);
}

void json_calls(FILE *out, const char *key, uint64_t calls)
{
    if (calls)
        json_count(out, key, calls);
    else
        json_string(out, key, NULL);
}

void json_source(FILE *out, const char *file, uint32_t line)
{
    json_string(out, "file", file);
    if (file)
        json_count(out, "line", line);
    else
        json_string(out, "line", NULL);
}
