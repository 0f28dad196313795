/* symbols/files/moved_files.h: finds a source file that is not where it was compiled. */
#ifndef SYMBOLS_FILES_MOVED_FILES_H
#define SYMBOLS_FILES_MOVED_FILES_H

#include "base/vector.h"

/* Whether the path is one in the sources of a compiler's libraries. */
bool source_is_of_compiler(const char *file);

/* Whether it only stands in a file's place, as Python's <string> and Node's [eval] and node:fs do.
 */
bool source_is_no_file(const char *file);

/* The longest tail of `file` that names a file under one of `folders`, the first of them if there
   is a choice; or NULL. Case and the kind of slash do not matter. The tail has at least
   `min_parts` parts. */
const char *moved_file_find(const char *file, const struct vector *folders, size_t min_parts);

#endif
