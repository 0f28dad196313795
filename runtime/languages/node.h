/* runtime/languages/node.h: names the code that Node's V8 runs. */
#ifndef RUNTIME_LANGUAGES_NODE_H
#define RUNTIME_LANGUAGES_NODE_H

#include "runtime/languages/language.h"

extern const struct language node_language;

#endif
