/* symbols/files/fetch.h: one request to a symbol server, with its limits, progress and warnings. */
#ifndef SYMBOLS_FILES_FETCH_H
#define SYMBOLS_FILES_FETCH_H

#include "symbols/files/stored_file.h"
#include "symbols/files/symbol_path.h"

enum fetch_result {
    FETCH_FILE,
    FETCH_CABINET,
    FETCH_NOT_FOUND,
    FETCH_FORBIDDEN, /* which some servers say of any file that they lack */
    FETCH_FAILED     /* the user has been told */
};

/* Downloads NAME/KEY/LEAF over the file `to`. It gives up a server that is down or keeps failing.
 */
enum fetch_result fetch(struct symbol_store *server, const struct stored_file *wanted,
                        const char *name, const char *leaf, const char *to);

/* Tells the user why a store's file is refused. */
void fetch_warn(const struct symbol_store *store, const struct stored_file *wanted,
                const char *problem);

#endif
