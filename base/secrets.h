/* base/secrets.h: masks the passwords, tokens and keys in a command line. */
#ifndef BASE_SECRETS_H
#define BASE_SECRETS_H

/* Replaces each secret with up to three asterisks, so the line never grows, and zeroes the bytes
   that it no longer needs. docs/internals/processes.md says what counts as a secret. Where a
   value's end is in doubt, it masks too much. */
void secrets_mask(char *line);

#endif
