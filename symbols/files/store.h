/* symbols/files/store.h: looks for a file in the stores of the symbol path, servers included. */
#ifndef SYMBOLS_FILES_STORE_H
#define SYMBOLS_FILES_STORE_H

#include "symbols/files/stored_file.h"

/* The local path of a file that has passed its checks, or NULL. Warns of each that is refused. */
const char *store_find(const struct stored_file *wanted);

#endif
