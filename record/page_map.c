/* record/page_map.c: a treap of the ranges that are known. It does not recurse, as it runs on a
   small stack. */
#include "record/page_map.h"

#include "base/memory.h"

struct page_node {
    struct page_range range;
    struct page_node *lower, *higher;
    uint32_t priority;
};

/* Returns the link to the node that holds the address, or the empty one where that would be. */
static struct page_node **link_to(struct page_node **link, uintptr_t address)
{
    while (*link && (address < (*link)->range.start || address >= (*link)->range.end))
        link = address < (*link)->range.start ? &(*link)->lower : &(*link)->higher;
    return link;
}

struct page_range page_map_at(const struct page_map *map, uintptr_t address)
{
    struct page_range gap = {.end = UINTPTR_MAX};
    for (const struct page_node *node = map->root; node;) {
        if (address < node->range.start) {
            gap.end = node->range.start;
            node = node->lower;
        } else if (address >= node->range.end) {
            gap.start = node->range.end;
            node = node->higher;
        } else {
            return node->range;
        }
    }
    return gap;
}

static bool insert(struct page_map *map, struct page_range range)
{
    struct page_node *node = memory_alloc(sizeof *node);
    if (!node)
        return false;
    node->range = range;
    node->priority = dice_roll(&map->dice, INT32_MAX);
    struct page_node **link = &map->root;
    while (*link && (*link)->priority > node->priority)
        link = range.start < (*link)->range.start ? &(*link)->lower : &(*link)->higher;
    struct page_node **lower = &node->lower;
    struct page_node **higher = &node->higher;
    for (struct page_node *rest = *link; rest;) {
        if (rest->range.start < range.start) {
            *lower = rest;
            lower = &rest->higher;
            rest = rest->higher;
        } else {
            *higher = rest;
            higher = &rest->lower;
            rest = rest->lower;
        }
    }
    *lower = *higher = NULL;
    *link = node;
    return true;
}

static void remove_at(struct page_node **link)
{
    struct page_node *lower = (*link)->lower;
    struct page_node *higher = (*link)->higher;
    memory_free(*link, sizeof **link);
    while (lower && higher) {
        if (lower->priority > higher->priority) {
            *link = lower;
            link = &lower->higher;
            lower = lower->higher;
        } else {
            *link = higher;
            link = &higher->lower;
            higher = higher->lower;
        }
    }
    *link = lower ? lower : higher;
}

static bool erase(struct page_map *map, uintptr_t start, uintptr_t end)
{
    bool has_room = true;
    while (start < end) {
        struct page_range old = page_map_at(map, start);
        struct page_node **link = link_to(&map->root, start);
        if (*link && old.start < start) {
            (*link)->range.end = start;
            old.start = end;
            has_room = old.end <= end || insert(map, old);
        } else if (*link && old.end > end) {
            (*link)->range.start = end;
        } else if (*link) {
            remove_at(link);
        }
        start = old.end;
    }
    return has_room;
}

static bool are_alike(struct page_range a, struct page_range b)
{
    return a.state == b.state && a.commit == b.commit && a.reservation == b.reservation;
}

bool page_map_set(struct page_map *map, struct page_range range)
{
    if (range.state == PAGES_UNKNOWN || range.start >= range.end)
        return erase(map, range.start, range.end);
    struct page_range before = page_map_at(map, range.start ? range.start - 1 : 0);
    struct page_range after = page_map_at(map, range.end);
    range.start = are_alike(before, range) ? before.start : range.start;
    range.end = are_alike(after, range) ? after.end : range.end;
    return erase(map, range.start, range.end) && insert(map, range);
}

void page_map_clear(struct page_map *map)
{
    while (map->root)
        remove_at(&map->root);
}
