/* win/file_names.h: what a handle or a name of the NT level stands for.

   Paths are vectors of UTF-16 units with no terminator, in the form that users know: C:\dir\name or
   \\server\share\name. All of this calls only ntdll, and uses no heap. */
#ifndef WIN_FILE_NAMES_H
#define WIN_FILE_NAMES_H

#include "base/vector.h"
#include "win/nt.h"

enum file_kind {
    FILE_IS_UNKNOWN,
    FILE_HAS_PATH,
    FILE_IS_PIPE,
    FILE_IS_CONSOLE,
    FILE_IS_SOCKET,
    FILE_IS_DEVICE
};

/* Finds the functions that the others need. Returns false if ntdll lacks one. */
bool file_names_open(void);

/* Turns an absolute NT name, such as \??\C:\name, into a path, if it has one. */
enum file_kind file_name_from_nt(struct vector *name);

/* Fills an empty `path` with the system's own spelling. This waits for any call that is under way
   on a synchronous handle, as a read or a write would. */
enum file_kind file_name_of_handle(HANDLE handle, struct vector *path);

/* Whether a call on it may return before it has ended. */
bool file_is_overlapped(HANDLE handle);

/* Equal for paths that differ only in case. */
uint64_t file_name_hash(const struct vector *path);

/* Whether the units from `start` on begin with these ASCII letters, in any case. */
bool file_name_has_at(const struct vector *name, size_t start, const char *letters);

#endif
