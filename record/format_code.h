/* record/format_code.h: the records that name generated and interpreted code.
   docs/internals/recording.md is their specification. */
#ifndef RECORD_FORMAT_CODE_H
#define RECORD_FORMAT_CODE_H

#include <stdbool.h>
#include <stdint.h>

/* A chunk type, beside enum record_type. */
enum { RECORD_NAMED_FUNCTION = 72 };

/* Beside record_module_flag: an interpreter whose program's frames are in the stacks. */
enum { RECORD_MODULE_INTERPRETER = 1 << 17 };

/* Beside record_module_flag, and in no file: the command's stand-in for a language. */
enum { RECORD_MODULE_LANGUAGE = 1 << 24 };

enum record_function_flag {
    RECORD_FUNCTION_LIBRARY = 1 /* not the user's own code */
};

enum {
    RECORD_MAX_CODE_TEXT_BYTES = 4096, /* of each string, with its terminator */
    RECORD_CODE_BITS = 28,             /* of an id, and of a line */
    RECORD_CODE_MASK = (1 << RECORD_CODE_BITS) - 1,
    RECORD_CODE_TAG = 0x9d /* the top byte of a frame address, which no real address has */
};

/* A function that no module's file names. Those with the same three strings are one function. */
struct record_named_function {
    uint32_t id; /* from 1, with gaps */
    uint32_t flags;
    uint32_t first_line; /* or 0 */
    uint32_t reserved;
    char strings[]; /* its name, its source file or "", and its language; each terminated */
};

/* A frame address: with module 0, the `address` of a frame that is at a line of a named function.
   A line of 0 is unknown. */
static inline uint64_t code_frame_address(uint32_t function, uint32_t line)
{
    return (uint64_t)RECORD_CODE_TAG << 2 * RECORD_CODE_BITS |
           (uint64_t)function << RECORD_CODE_BITS | (line <= RECORD_CODE_MASK ? line : 0);
}

/* The function's id, or 0 for any other address. */
static inline uint32_t code_frame_function(uint64_t address)
{
    return address >> 2 * RECORD_CODE_BITS == RECORD_CODE_TAG
               ? (uint32_t)(address >> RECORD_CODE_BITS) & RECORD_CODE_MASK
               : 0;
}

static inline uint32_t code_frame_line(uint64_t address)
{
    return (uint32_t)address & RECORD_CODE_MASK;
}

_Static_assert(sizeof(struct record_named_function) == 16, "the same on every architecture");

#endif
