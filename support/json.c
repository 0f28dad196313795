/* support/json.c: writes the members of JSON objects. */
#include "support/json.h"

#include "support/escape.h"

#include <inttypes.h>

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
    escape_json(out, string);
    fputs(", ", out);
}

void json_calls(FILE *out, const char *key, uint64_t calls)
{
    if (calls)
        json_count(out, key, calls);
    else
        json_string(out, key, NULL);
}
