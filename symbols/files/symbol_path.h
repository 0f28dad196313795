/* symbols/files/symbol_path.h: the places that --symbols and _NT_SYMBOL_PATH name. */
#ifndef SYMBOLS_FILES_SYMBOL_PATH_H
#define SYMBOLS_FILES_SYMBOL_PATH_H

#include "base/vector.h"

#include <stdint.h>

/* A folder or a server that keeps NAME as NAME/KEY/NAME. */
struct symbol_store {
    const char *place; /* a URL has no slash at its end */
    const char *shown; /* the same, less any password */
    const char *cache; /* the folder for what is downloaded or unpacked; it need not exist */
    bool is_server;
    /* Of a server, in this process. */
    bool is_given_up;
    uint32_t error_count;
};

/* Adds a value of --symbols, for the rest of the process. Fails if it names what is not there. */
void symbol_path_add(const char *value);

/* Both are in the order of the search: the flag's entries, then the variable's. */
const struct vector *symbol_path_folders(void); /* the paths of the plain folders */
const struct vector *symbol_path_stores(void);  /* those again, the caches and the servers */

#endif
