/* record/packed.h: the layout and the checks of what packing adds to a recording: names, source
   text and machine code. docs/internals/recording.md is its specification. */
#ifndef RECORD_PACKED_H
#define RECORD_PACKED_H

#include "record/reader.h"

/* Each such chunk holds one record. */
enum {
    RECORD_PACKED_NAMES = 16,
    RECORD_PACKED_SOURCE = 17,
    RECORD_PACKED_CODE = 18,
    RECORD_PACKED_CODE_NAMES = 19, /* packed_names, for the addresses in packed code */
    RECORD_PACKED_SOURCE_HASH = 20
};

enum {
    PACKED_MAX_LEVELS = 1024,     /* in one inlined chain */
    PACKED_MAX_PATH_BYTES = 4096, /* of a source file */
    PACKED_MAX_SOURCE_BYTES = 16 << 20
};

/* Items of a table are numbered from 1, and a reference of 0 means none. */
enum packed_table {
    PACKED_STRINGS,
    PACKED_FUNCTIONS,
    PACKED_LEVELS,
    PACKED_ADDRESSES,
    PACKED_EXTENTS,
    PACKED_GPROF_SYMBOLS,
    PACKED_TEXT,   /* the bytes of the strings */
    PACKED_CHECKS, /* all zeros in a recording from before there were any */
    PACKED_TABLE_COUNT
};

enum packed_names_flag {
    PACKED_HAS_SYMBOLS = 1,
    PACKED_HAS_LINES = 2,
    PACKED_HAD_PROBLEM = 4 /* debug data was there but could not be read */
};

/* The names of one build of a module. Its tables follow. */
struct packed_names {
    uint32_t module; /* the lowest id of that build */
    uint32_t flags;
    uint32_t bytes;        /* with the tables; a multiple of 8 */
    uint32_t path, advice; /* strings: the file that was read, and how to get what it lacks */
    uint32_t static_calls_rva, unnamed_rva; /* as in gmon/gprof_symbols.h */
    uint32_t warnings; /* a string: what reading its files warned of, one to a line */
    uint64_t link_base;
    struct {
        uint32_t offset, count, item_bytes;
    } tables[PACKED_TABLE_COUNT];
};

struct packed_function {
    uint32_t rva; /* from 2^31 up it is only a number: the function has no known address */
    uint32_t name, file, line;
    uint32_t aliases; /* may be absent: read it with packed_aliases */
};

/* Levels form trees, with the function that holds the code at the root. */
struct packed_level {
    uint32_t outer; /* an earlier level, into which this one was inlined; or 0 */
    uint32_t function;
    uint32_t file, line; /* the place in that function */
};

enum packed_address_flag {
    PACKED_IN_PART = 1,         /* in a .cold or .part clone */
    PACKED_UNNAMED_IN_GPROF = 2 /* in a function that starts after the last symbol before it */
};

/* In the order of `rva`, as are the items of the next two tables. */
struct packed_address {
    uint32_t rva;
    uint32_t flags;
    uint32_t level;      /* the innermost; never 0 */
    uint32_t file, line; /* the place if all inlining is ignored */
    uint32_t callee;     /* may be absent: read it with packed_callee */
};

/* One stretch of a function's code. */
struct packed_extent {
    uint32_t rva, bytes;
    uint32_t function; /* never 0 */
};

enum packed_gprof_flag { PACKED_GPROF_IS_PART = 1, PACKED_GPROF_HAS_PARTS = 2 };

/* As in gmon/gprof_symbols.h. */
struct packed_gprof_symbol {
    uint32_t rva, original_rva;
    uint16_t kind, flags;
};

enum packed_check_kind { PACKED_DECLARATION, PACKED_MD5, PACKED_SHA1 };
enum { PACKED_MD5_BYTES = 16, PACKED_SHA1_BYTES = 20 };

/* What the debug data says of a source file's text: its checksum, or that a line names a function.
 */
struct packed_check {
    uint32_t kind, file;
    uint32_t name, line;
    uint8_t digest[PACKED_SHA1_BYTES];
};

/* Of a source file as it was at packing, where nothing showed it to differ from the build's. */
struct packed_source_hash {
    uint8_t md5[PACKED_MD5_BYTES];
    uint32_t path_bytes; /* with the terminator */
    char path[];         /* as in the names */
};

enum packed_source_flag { PACKED_SOURCE_IS_NEWER = 1 /* it was saved after the build */ };

struct packed_source {
    uint32_t flags;
    uint32_t path_bytes; /* with the terminator */
    uint32_t text_bytes;
    uint32_t found_bytes; /* of the path that it was found at, if that is another; no terminator */
    char path[];          /* as in the names; the text follows it, and then that other path */
};

struct packed_code {
    uint32_t module, rva, bytes;
    uint32_t reserved;
    uint8_t code[];
};

_Static_assert(sizeof(struct packed_names) == 136, "the same on every architecture");

/* Lists of pointers into a recording's bytes. All that they hold has been checked. */
struct packed_data {
    struct vector names; /* by module id */
    struct vector sources, source_hashes, code, code_names;
};

/* `file` is that of the open recording. On failure there is nothing to close. */
enum recording_status packed_open(struct packed_data *packed, const struct recording *recording,
                                  struct record_span file);
void packed_close(struct packed_data *packed);

/* Checks one record of names, 8-byte aligned in memory, that has `size` bytes to lie in. */
bool packed_names_are_valid(const struct packed_names *names, size_t size);

static inline uint32_t packed_count(const struct packed_names *names, enum packed_table table)
{
    return names->tables[table].count;
}

/* `number` is from 1 to the table's count. */
static inline const void *packed_item(const struct packed_names *names, enum packed_table table,
                                      uint32_t number)
{
    return (const uint8_t *)names + names->tables[table].offset +
           (size_t)(number - 1) * names->tables[table].item_bytes;
}

/* A string: the names of the other functions that were folded into it, one to a line. */
static inline uint32_t packed_aliases(const struct packed_names *names,
                                      const struct packed_function *function)
{
    return names->tables[PACKED_FUNCTIONS].item_bytes >= sizeof *function ? function->aliases : 0;
}

/* A string: which name of folded code is meant by the call that ends at the address. */
static inline uint32_t packed_callee(const struct packed_names *names,
                                     const struct packed_address *address)
{
    return names->tables[PACKED_ADDRESSES].item_bytes >= sizeof *address ? address->callee : 0;
}

/* NULL for 0. */
const char *packed_string(const struct packed_names *names, uint32_t number);

/* NULL for an address that was not packed. */
const struct packed_address *packed_address_at(const struct packed_names *names, uint32_t rva);

#endif
