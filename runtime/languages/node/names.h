/* runtime/languages/node/names.h: reads the labels that V8 gives to its code, such as
   "JS:*heavy C:\app\split.js:2:15". */
#ifndef RUNTIME_LANGUAGES_NODE_NAMES_H
#define RUNTIME_LANGUAGES_NODE_NAMES_H

#include "base/text.h"

/* The name of all code that runs bytecode. */
#define NODE_INTERPRETER "(interpreter)"

struct node_name {
    struct text name, file;
    const char *language;
    uint32_t line; /* or 0 */
    bool is_library;
};

/* `label` need not be terminated. `name` starts zeroed, and the caller frees its texts. */
void node_name_read(const char *label, size_t length, bool is_wasm, struct node_name *name);

#endif
