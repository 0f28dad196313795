/* support/escape.h: writes untrusted names as plain text. The output is always valid UTF-8. */
#ifndef SUPPORT_ESCAPE_H
#define SUPPORT_ESCAPE_H

#include "base/text.h"

#include <stdio.h>

/* As escape_terminal, and treats the ASCII characters in `also` likewise. */
void escape_add_text(struct text *out, const char *string, const char *also);

/* Writes control characters, direction overrides and stray bytes as \xNN. */
void escape_terminal(FILE *out, const char *string);

/* Adds a quoted JSON string, with U+FFFD for stray bytes; or null for NULL. */
void escape_add_json(struct text *out, const char *string);

/* The length of the UTF-8 character at `at`, which goes in *code; or 0 if there is none. */
size_t escape_decode(const char *at, uint32_t *code);

/* Likewise, but 0 for any byte that must be escaped. */
size_t escape_printable_bytes(const char *at, uint32_t *code);

/* Writes one character or escaped byte as escape_terminal does. Returns the bytes that it took. */
size_t escape_character(FILE *out, const char *at);

/* Writes an RFC 4180 field, with the escapes of escape_terminal, and an apostrophe before whatever
   a spreadsheet would take for a formula. */
void escape_csv(FILE *out, const char *string);

#endif
