/* support/json.h: writes JSON to a stream. */
#ifndef SUPPORT_JSON_H
#define SUPPORT_JSON_H

#include <stdint.h>
#include <stdio.h>

/* Writes a bare string value, or null for NULL. */
void json_quote(FILE *out, const char *string);

/* Each of these writes one member of an object and a comma, so none of them can come last. */
void json_seconds(FILE *out, const char *key, uint64_t ns);
void json_count(FILE *out, const char *key, uint64_t count);
void json_string(FILE *out, const char *key, const char *string); /* null for NULL */
void json_calls(FILE *out, const char *key, uint64_t calls);      /* null for 0 */
void json_source(FILE *out, const char *file, uint32_t line);     /* two; null for no file */

#endif
