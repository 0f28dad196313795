/* runtime/languages/node/lines.h: turns the positions that V8 gives for a piece of code into lines.
   They come before the code is announced, perhaps on another thread. Nothing here takes a lock. */
#ifndef RUNTIME_LANGUAGES_NODE_LINES_H
#define RUNTIME_LANGUAGES_NODE_LINES_H

#include "base/vector.h"
#include "record/code_map.h"

struct node_positions;

/* Returns NULL if memory ran out, which the next two accept. */
struct node_positions *node_positions_begin(void);

/* The code from `offset` on stands for that character of a script. */
void node_positions_add(struct node_positions *positions, uint32_t offset, uint32_t position);

/* Keeps them for the code at `address`, or frees them. */
void node_positions_end(struct node_positions *positions, uint64_t address);

/* Gives a position's line, from 1, or 0. */
typedef uint32_t node_line_finder(void *script, uint32_t position);

/* Takes the positions that were kept for `range`, and returns them as a vector of struct code_line,
   to be freed. It is empty if there are none. */
struct vector node_lines_take(const struct code_range *range, bool is_bytecode,
                              node_line_finder *find_line, void *script);

#endif
