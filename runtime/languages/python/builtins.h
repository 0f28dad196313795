/* runtime/languages/python/builtins.h: the functions and methods that the interpreter's DLL gives
   to Python, such as sorted, zlib.compress and list.sort. Finding them needs no symbols. */
#ifndef RUNTIME_LANGUAGES_PYTHON_BUILTINS_H
#define RUNTIME_LANGUAGES_PYTHON_BUILTINS_H

#include "base/vector.h"
#include "pe/pe.h"

struct python_builtin {
    uint32_t rva;
    const char *owner; /* its module or type; empty for the module builtins */
    const char *name;  /* both are in the image; NULL if several share the code */
};

/* Fills an empty vector, from a loaded image. */
void python_builtins_find(struct vector *builtins, const struct pe_image *image);

/* The one whose function starts there, or NULL. */
const struct python_builtin *python_builtin_at(const struct vector *builtins, uint32_t start_rva);

#endif
