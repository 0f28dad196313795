/* symbols/files/stored_file.h: a file that is wanted from a symbol store, and how to know it. */
#ifndef SYMBOLS_FILES_STORED_FILE_H
#define SYMBOLS_FILES_STORED_FILE_H

#include "host/host.h"

enum {
    STORED_HEAD_BYTES = 64,
    STORED_SLACK_BYTES = 65536 /* past the end that a header states, as for a signature */
};

struct stored_file {
    const char *name, *key;
    /* The most that a file may hold which starts with these STORED_HEAD_BYTES; 0 if they start
       another kind of file. */
    uint64_t (*max_bytes)(const void *identity, const uint8_t *head);
    /* Whether the file is whole, and of the right build. */
    bool (*is_right)(const void *identity, struct host_file file);
    const void *identity;
};

#endif
