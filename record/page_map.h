/* record/page_map.h: what is known of each range of a process's addresses. */
#ifndef RECORD_PAGE_MAP_H
#define RECORD_PAGE_MAP_H

#include "base/dice.h"
#include "record/format_commits.h"

#include <stdbool.h>

enum page_state { PAGES_UNKNOWN, PAGES_RESERVED, PAGES_COMMITTED };

/* It holds its start and not its end. */
struct page_range {
    uintptr_t start, end;
    enum page_state state;
    struct record_commit *commit; /* that counts these pages, or NULL */
    uint64_t reservation;         /* a later one has a higher number */
};

/* All zeros is an empty one. One thread at a time. */
struct page_map {
    struct page_node *root;
    struct dice dice;
};

/* The whole range that holds an address, which is less than UINTPTR_MAX. Neighbours that are alike
   are one range. */
struct page_range page_map_at(const struct page_map *map, uintptr_t address);

/* Replaces what is known of those addresses. Returns false if memory ran out; then they, and
   perhaps those that follow, are unknown. */
bool page_map_set(struct page_map *map, struct page_range range);

void page_map_clear(struct page_map *map);

#endif
