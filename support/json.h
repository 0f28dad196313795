/* support/json.h: members of a JSON object. Each ends with a comma, so none can come last. */
#ifndef SUPPORT_JSON_H
#define SUPPORT_JSON_H

#include <stdint.h>
#include <stdio.h>

void json_seconds(FILE *out, const char *key, uint64_t ns);
void json_count(FILE *out, const char *key, uint64_t count);
void json_string(FILE *out, const char *key, const char *string); /* null for NULL */
void json_calls(FILE *out, const char *key, uint64_t calls);      /* null for 0 */

#endif
