/* base/python_names.h: what the names of Python's files tell. */
#ifndef BASE_PYTHON_NAMES_H
#define BASE_PYTHON_NAMES_H

#include <stdbool.h>

/* The language of a named function. */
#define PYTHON_LANGUAGE "[Python]"

/* Whether it is the name of an ordinary build of CPython 3.10 or later, as python312.dll is. */
bool python_is_dll(const char *name);

/* Whether a source file or an extension module is of the standard library that goes with the DLL
   at `dll_path`, or of an installed package. */
bool python_is_library_file(const char *path, const char *dll_path);

#endif
