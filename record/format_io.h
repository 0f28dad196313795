/* record/format_io.h: the records of the I/O profile. docs/internals/recording.md is their
 * specification. */
#ifndef RECORD_FORMAT_IO_H
#define RECORD_FORMAT_IO_H

#include <stdint.h>

/* Chunk types, beside enum record_type. 59 to 63 are kept for more. */
enum { RECORD_IO = 56, RECORD_FILE = 57, RECORD_IO_TALLY = 58 };

/* There is one, if I/O was profiled. */
struct record_io {
    uint64_t lost_calls; /* that are in no tally */
};

/* The ids of what has no path, and so no record. */
enum record_file_kind {
    RECORD_UNNAMED_FILE = 1, /* a handle that is invalid, or whose name the system does not give */
    RECORD_OTHER_FILES,      /* those that there was no room to tell apart */
    RECORD_PIPE,
    RECORD_CONSOLE,
    RECORD_SOCKET,
    RECORD_DEVICE,
    RECORD_FIRST_FILE = 16
};

/* A path as the program spelled it, or as the system does. */
struct record_file {
    uint32_t id;      /* from RECORD_FIRST_FILE, with gaps */
    uint32_t same_as; /* the id that it turned out to be another spelling of, or 0 */
    char path[];      /* in UTF-8, terminated; empty if it was left out */
};

enum record_io_operation {
    RECORD_IO_OPEN = 1,
    RECORD_IO_QUERY, /* an open that only asks for attributes */
    RECORD_IO_READ,
    RECORD_IO_WRITE,
    RECORD_IO_OTHER /* closing, flushing or listing a folder */
};

/* Any thread may end such calls, so they have tallies of their own. */
enum { RECORD_IO_OVERLAPPED = 1 << 16 };

/* One thread's calls of one operation on one file at one stack. */
struct record_io_tally {
    uint32_t thread; /* a record_backtrace_thread, or 0 */
    uint32_t frame;
    uint32_t phase; /* or 0 */
    uint32_t flags; /* RECORD_TALLY_CUT, and the one above */
    uint32_t file;  /* a record_file_kind, or a record_file */
    uint32_t operation;
    uint64_t count;
    uint64_t failures;
    uint64_t bytes;
    uint64_t sum_ns;
    uint64_t since_ns; /* the start of a call that has not returned, and is only in `count`; or 0 */
    uint64_t unended;  /* overlapped calls that have not been seen to end, and are not in `bytes` */
};

_Static_assert(sizeof(struct record_file) == 8, "the same on every architecture");
_Static_assert(sizeof(struct record_io_tally) == 72, "the same on every architecture");

#endif
