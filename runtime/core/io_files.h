/* runtime/core/io_files.h: gives each file that the program names one id, and records its path.

   Any thread, as its own work; nothing takes a lock. What has no path, or
   finds no room, is one of enum record_file_kind. */
#ifndef RUNTIME_CORE_IO_FILES_H
#define RUNTIME_CORE_IO_FILES_H

#include "runtime/core/profiler.h"

struct io_file {
    uint32_t id;
    uint32_t length; /* of the path in UTF-16, which follows it */
    uint64_t hash;
    struct record_file *record; /* NULL for a kind */
    struct io_file *real;       /* what the system calls it; NULL until it has been opened */
};

bool io_files_open(struct io_state *io); /* false if memory ran out */
void io_files_close(struct io_state *io);

struct io_file *io_file_of_kind(enum record_file_kind kind);

/* Asks the system. */
struct io_file *io_file_of_handle(struct profiler *profiler, HANDLE handle);

/* `name`, in the program's memory, is absolute or else relative to the handle `folder`. If it is
   only `stem` with a suffix that Cygwin tries by itself, such as .lnk, the result is NULL.
   `stem` may be NULL. */
struct io_file *io_file_named(struct profiler *profiler, HANDLE folder, const UNICODE_STRING *name,
                              const struct io_file *stem);

/* For a file that has just been opened as `handle`. Joins it to its other spellings. */
struct io_file *io_file_opened(struct profiler *profiler, struct io_file *file, HANDLE handle);

/* Takes the paths out of the recording. */
void io_files_erase_paths(struct io_state *io);

#endif
