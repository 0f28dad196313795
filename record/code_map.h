/* record/code_map.h: which named function lies at an address, now or a moment ago.

   Any thread may call any of these. None takes a lock, so a thread that is suspended or killed
   inside one holds up no other. Memory grows with the most ranges at one time, not with changes. */
#ifndef RECORD_CODE_MAP_H
#define RECORD_CODE_MAP_H

#include "record/format_code.h"

#include <stddef.h>

enum {
    CODE_MAP_HISTORY = 1024, /* for so many changes, an earlier state can still be read */
    CODE_MAP_BLOCKS = 4096
};

/* One state of the map. All zeros is the one before any change. */
union code_moment {
    struct {
        uint32_t root, changes;
    };
    _Alignas(8) uint64_t whole;
};

/* All zeros is an empty map. */
struct code_map {
    union code_moment now;
    union code_moment unused;                    /* a list of nodes, and how often it has changed */
    union code_moment retired[CODE_MAP_HISTORY]; /* the list that each recent change let go */
    uint32_t node_count;
    struct code_node *blocks[CODE_MAP_BLOCKS];
};

/* The code from `offset` up to the next entry's is of this line. */
struct code_line {
    uint32_t offset, line;
};

struct code_range {
    uint64_t address, bytes;
    uint32_t function;             /* from code_names_add */
    uint32_t line;                 /* of code that `lines` does not cover; 0 if it is unknown */
    const struct code_line *lines; /* by rising offset, or NULL; they are copied */
    size_t line_count;
};

/* Adds a range, and removes the whole of each that it overlaps. Returns false for an empty range or
   function 0, and if memory ran out. */
bool code_map_add(struct code_map *map, const struct code_range *range);

/* These return false if no range starts at `address`, or memory ran out. */
bool code_map_remove(struct code_map *map, uint64_t address);
bool code_map_move(struct code_map *map, uint64_t address, uint64_t new_address);

/* Removes the whole of each range that overlaps these bytes. Returns false if memory ran out. */
bool code_map_clear(struct code_map *map, uint64_t address, uint64_t bytes);

/* By halves, since i686 has no plain load of 64 bits. */
static inline union code_moment code_moment_read(const union code_moment *place)
{
    union code_moment seen;
    do {
        seen.changes = __atomic_load_n(&place->changes, __ATOMIC_ACQUIRE);
        seen.root = __atomic_load_n(&place->root, __ATOMIC_ACQUIRE);
    } while (seen.changes != __atomic_load_n(&place->changes, __ATOMIC_ACQUIRE));
    return seen;
}

/* Only reads, so it is safe while a thread is suspended. */
static inline union code_moment code_map_now(const struct code_map *map)
{
    return code_moment_read(&map->now);
}

/* The frame address that `address` had at that moment, or 0. After CODE_MAP_HISTORY more changes,
   only a range that has stayed as it was is found. */
uint64_t code_map_find(const struct code_map *map, union code_moment moment, uint64_t address);

/* Leaves the map empty. No other thread may be using it. */
void code_map_close(struct code_map *map);

#endif
