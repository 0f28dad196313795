/* support/escape.h: writes untrusted names as plain text. The output is always valid UTF-8. */
#ifndef SUPPORT_ESCAPE_H
#define SUPPORT_ESCAPE_H

#include "base/text.h"

#include <stdio.h>

/* As escape_terminal, and treats the ASCII characters in `also` likewise. */
void escape_add_text(struct text *out, const char *string, const char *also);

/* Writes control characters, direction overrides and stray bytes as \xNN. */
void escape_terminal(FILE *out, const char *string);

/* Writes a quoted JSON string, with U+FFFD for stray bytes; or null for NULL. */
void escape_json(FILE *out, const char *string);
void escape_add_json(struct text *out, const char *string);

/* How many columns of a terminal escape_terminal would fill. */
size_t escape_columns(const char *string);

/* As escape_terminal, but with "..." for the middle of a string wider than `max_columns`, which
   is at least 3 for such a string. Returns the columns filled. */
size_t escape_fitted(FILE *out, const char *string, size_t max_columns);

/* Writes an RFC 4180 field, with the escapes of escape_terminal, and an apostrophe before whatever
   a spreadsheet would take for a formula. */
void escape_csv(FILE *out, const char *string);

#endif
