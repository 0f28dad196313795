/* runtime/languages/python/objects.h: reads the interpreter's objects, which may be anything at any
   moment. Nothing here allocates, so it is safe while a thread is suspended. */
#ifndef RUNTIME_LANGUAGES_PYTHON_OBJECTS_H
#define RUNTIME_LANGUAGES_PYTHON_OBJECTS_H

#include "runtime/languages/python/layout.h"

enum { PYTHON_BLOCK_BYTES = 4096, PYTHON_BLOCKS = 32 };

/* A read may be a system call, so memory is read in blocks. */
struct python_memory {
    /* It must not fault. With NULL, memory is read in place, under the caller's fault guard. */
    size_t (*read)(void *to, uintptr_t from, size_t bytes);
    bool has_failed; /* some read has, and gave zeros; the caller clears it */
    uint64_t addresses[PYTHON_BLOCKS];
    uint8_t blocks[PYTHON_BLOCKS][PYTHON_BLOCK_BYTES];
};

/* Forgets what was read before. */
void python_memory_clear(struct python_memory *memory);

/* Reads a field of 1, 2, 4 or 8 bytes, which must be aligned. */
uint64_t python_read(struct python_memory *memory, uint64_t address, uint32_t bytes);

/* Writes as much of a str object as fits in `room`, 1 or more, as terminated UTF-8. Returns the
   bytes that it has used. */
size_t python_read_string(struct python_memory *memory, const struct python_layout *layout,
                          uint64_t string, char *to, size_t room);

/* The line of an instruction, by a code object's co_linetable. One that has no line of its own gets
   the last before it. */
uint32_t python_read_line(struct python_memory *memory, uint64_t table, uint32_t first_line,
                          uint64_t instruction_index);

#endif
