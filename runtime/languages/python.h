/* runtime/languages/python.h: puts CPython's frames into every stack. */
#ifndef RUNTIME_LANGUAGES_PYTHON_H
#define RUNTIME_LANGUAGES_PYTHON_H

#include "runtime/languages/language.h"

extern const struct language python_language;

#endif
