/* record/code_map.c: a treap of ranges, in which a change copies the nodes on its path and then
   swaps the root.

   The nodes that a change replaces are used again CODE_MAP_HISTORY changes later. A thread that has
   stood still for that long may read rubbish. But nodes are never freed, links always name nodes
   and walks are bounded, so that does no harm, and the count of changes tells it to start again. */
#include "record/code_map.h"

#include "base/bytes.h"
#include "base/memory.h"

#include <string.h>

enum {
    BLOCK_NODES = 1024,
    MAX_DEPTH = 128, /* a tree of all nodes is about 60 deep */
    NODE_LINES = 4,
    MAX_LINE_NODES = 16384
};

enum side { BELOW, ABOVE, OVERLAPPING };

struct placed_code {
    uint64_t start, end;
    uint32_t function, line;
    uint32_t added; /* the count of changes from which it has been here */
};

/* Nodes are numbered from 1. One holds a range, or some of a range's lines. */
struct code_node {
    uint32_t children[2]; /* by side */
    uint32_t more_lines;
    uint32_t next; /* in a list of nodes that are out of the tree */
    union {
        struct placed_code code;
        struct code_line lines[NODE_LINES];
    };
};

/* One attempt at a change. */
struct edit {
    struct code_map *map;
    union code_moment from;
    uint32_t root;
    uint32_t *link; /* where the next copy is to hang */
    bool has_failed;
    uint32_t count;
    uint32_t originals[MAX_DEPTH], copies[MAX_DEPTH];
};

static struct code_node *node_at(const struct code_map *map, uint32_t number)
{
    return &__atomic_load_n(&map->blocks[number / BLOCK_NODES],
                            __ATOMIC_ACQUIRE)[number % BLOCK_NODES];
}

static uint32_t follow(const uint32_t *link)
{
    return __atomic_load_n(link, __ATOMIC_ACQUIRE);
}

static bool advance(union code_moment *place, union code_moment seen, uint32_t root)
{
    union code_moment next = {{root, seen.changes + 1}};
    return __sync_bool_compare_and_swap(&place->whole, seen.whole, next.whole);
}

static uint32_t make_node(struct code_map *map)
{
    if (follow(&map->node_count) >= (CODE_MAP_BLOCKS - 1) * BLOCK_NODES)
        return 0;
    uint32_t number = __atomic_add_fetch(&map->node_count, 1, __ATOMIC_RELAXED);
    struct code_node **slot = &map->blocks[number / BLOCK_NODES];
    if (!__atomic_load_n(slot, __ATOMIC_ACQUIRE)) {
        struct code_node *block = memory_alloc(BLOCK_NODES * sizeof *block);
        if (!block)
            return 0;
        if (!__sync_bool_compare_and_swap(slot, NULL, block))
            memory_free(block, BLOCK_NODES * sizeof *block);
    }
    return number;
}

/* Returns 0 if memory ran out. */
static uint32_t take_node(struct code_map *map)
{
    for (;;) {
        union code_moment list = code_moment_read(&map->unused);
        if (!list.root)
            return make_node(map);
        if (advance(&map->unused, list, follow(&node_at(map, list.root)->next)))
            return list.root;
    }
}

static void release_list(struct code_map *map, uint32_t first)
{
    if (!first)
        return;
    struct code_node *last = node_at(map, first);
    while (last->next)
        last = node_at(map, last->next);
    union code_moment list;
    do {
        list = code_moment_read(&map->unused);
        last->next = list.root;
    } while (!advance(&map->unused, list, first));
}

/* These two put nodes before `list`, and return the longer list. */
static uint32_t list_nodes(struct code_map *map, const uint32_t *numbers, size_t count,
                           uint32_t list)
{
    for (size_t i = 0; i < count; list = numbers[i++])
        node_at(map, numbers[i])->next = list;
    return list;
}

static uint32_t list_lines(struct code_map *map, uint32_t lines, uint32_t list)
{
    for (; lines; lines = node_at(map, lines)->more_lines)
        list = list_nodes(map, &lines, 1, list);
    return list;
}

/* Keeps the nodes that a change has let go, and releases those of an old enough one. */
static void retire(struct code_map *map, union code_moment list)
{
    union code_moment *slot = &map->retired[list.changes % CODE_MAP_HISTORY];
    for (;;) {
        union code_moment held = code_moment_read(slot);
        bool is_overtaken = (int32_t)(held.changes - list.changes) > 0;
        if (is_overtaken || __sync_bool_compare_and_swap(&slot->whole, held.whole, list.whole)) {
            release_list(map, is_overtaken ? list.root : held.root);
            return;
        }
    }
}

static enum side side_of(const struct placed_code *code, uint64_t start, uint64_t end)
{
    if (end <= code->start)
        return BELOW;
    return start >= code->end ? ABOVE : OVERLAPPING;
}

static uint64_t rank(const struct placed_code *code)
{
    return hash_mix(hash_mix(0, code->start), 0);
}

/* The node of a range that overlaps these addresses, or NULL. */
static const struct code_node *search(const struct code_map *map, uint32_t number, uint64_t start,
                                      uint64_t end)
{
    for (uint32_t depth = 0; number && depth < MAX_DEPTH; depth++) {
        const struct code_node *node = node_at(map, number);
        enum side side = side_of(&node->code, start, end);
        if (side == OVERLAPPING)
            return node;
        number = follow(&node->children[side]);
    }
    return NULL;
}

static void begin(struct edit *edit, struct code_map *map)
{
    edit->map = map;
    edit->from = code_map_now(map);
    edit->link = &edit->root;
    edit->has_failed = false;
    edit->count = 0;
}

/* Hangs a copy of a node at *link, and moves that to one of its sides. Returns what hung there. */
static uint32_t copy_down(struct edit *edit, uint32_t **link, uint32_t number, enum side side)
{
    uint32_t copy = edit->count < MAX_DEPTH && side != OVERLAPPING ? take_node(edit->map) : 0;
    edit->has_failed |= !copy;
    if (!copy)
        return 0;
    edit->originals[edit->count] = number;
    edit->copies[edit->count++] = copy;
    const struct code_node *original = node_at(edit->map, number);
    struct code_node *node = node_at(edit->map, copy);
    node->children[BELOW] = follow(&original->children[BELOW]);
    node->children[ABOVE] = follow(&original->children[ABOVE]);
    node->more_lines = follow(&original->more_lines);
    node->code = original->code;
    **link = copy;
    *link = &node->children[side];
    return **link;
}

enum outcome { DONE, OVERTAKEN, FAILED };

/* `dropped` is a node that has left the tree with no copy, or 0; `lines` likewise. */
static enum outcome commit(struct edit *edit, uint32_t dropped, uint32_t lines)
{
    struct code_map *map = edit->map;
    if (edit->has_failed || !advance(&map->now, edit->from, edit->root)) {
        release_list(map, list_nodes(map, edit->copies, edit->count, 0));
        return code_map_now(map).whole == edit->from.whole ? FAILED : OVERTAKEN;
    }
    uint32_t list = list_nodes(map, &dropped, dropped != 0, list_lines(map, lines, 0));
    list = list_nodes(map, edit->originals, edit->count, list);
    retire(map, (union code_moment){{list, edit->from.changes + 1}});
    return DONE;
}

/* Takes out the range that `found` holds, by merging the trees below it. */
static enum outcome erase(struct edit *edit, const struct code_node *found, bool keeps_lines)
{
    const struct code_map *map = edit->map;
    uint32_t number = edit->from.root;
    while (number && node_at(map, number) != found)
        number =
            copy_down(edit, &edit->link, number,
                      side_of(&node_at(map, number)->code, found->code.start, found->code.end));
    uint32_t rest[2] = {follow(&found->children[BELOW]), follow(&found->children[ABOVE])};
    while (rest[BELOW] && rest[ABOVE]) {
        bool is_above =
            rank(&node_at(map, rest[ABOVE])->code) > rank(&node_at(map, rest[BELOW])->code);
        rest[is_above] = copy_down(edit, &edit->link, rest[is_above], is_above ? BELOW : ABOVE);
    }
    *edit->link = rest[BELOW] | rest[ABOVE];
    return commit(edit, number, keeps_lines ? 0 : follow(&found->more_lines));
}

/* Puts in a node that overlaps no other, by splitting the tree where its rank belongs. */
static enum outcome insert(struct edit *edit, uint32_t added)
{
    const struct code_map *map = edit->map;
    struct code_node *node = node_at(map, added);
    const struct placed_code *code = &node->code;
    node->code.added = edit->from.changes + 1;
    uint32_t number = edit->from.root;
    while (number && rank(&node_at(map, number)->code) > rank(code))
        number = copy_down(edit, &edit->link, number,
                           side_of(&node_at(map, number)->code, code->start, code->end));
    *edit->link = added;
    uint32_t *links[2] = {&node->children[BELOW], &node->children[ABOVE]};
    while (number) {
        enum side side = side_of(&node_at(map, number)->code, code->start, code->end);
        number = copy_down(edit, &links[side == BELOW], number, side);
    }
    *links[BELOW] = *links[ABOVE] = 0;
    return commit(edit, 0, 0);
}

/* Erases all that overlaps these addresses, and then inserts `added` unless that is 0. */
static bool replace(struct code_map *map, uint64_t start, uint64_t end, uint32_t added)
{
    struct edit edit;
    for (;;) {
        begin(&edit, map);
        const struct code_node *found = search(map, edit.from.root, start, end);
        enum outcome outcome = code_map_now(map).whole == edit.from.whole ? DONE : OVERTAKEN;
        if (found)
            outcome = erase(&edit, found, false);
        else if (added)
            outcome = insert(&edit, added);
        if (outcome == FAILED || (outcome == DONE && !found))
            return outcome == DONE;
    }
}

/* Takes over `lines`, which a reader may still be looking at. */
static bool place(struct code_map *map, struct placed_code code, uint32_t lines)
{
    uint32_t number = code.start < code.end ? take_node(map) : 0;
    if (!number)
        return false;
    struct code_node *node = node_at(map, number);
    node->code = code;
    node->more_lines = lines;
    if (replace(map, code.start, code.end, number))
        return true;
    release_list(map, list_nodes(map, &number, 1, 0));
    return false;
}

/* Returns the first of a chain of nodes, or 0. The last repeats its last line. */
static uint32_t store_lines(struct code_map *map, const struct code_line *lines, size_t count)
{
    uint32_t first = 0;
    size_t nodes = (count + NODE_LINES - 1) / NODE_LINES;
    for (size_t n = nodes <= MAX_LINE_NODES ? nodes : 0; n-- > 0;) {
        uint32_t number = take_node(map);
        if (!number) {
            release_list(map, list_lines(map, first, 0));
            return 0;
        }
        struct code_node *node = node_at(map, number);
        for (size_t i = 0; i < NODE_LINES; i++)
            node->lines[i] = lines[min_u64(n * NODE_LINES + i, count - 1)];
        node->more_lines = first;
        first = number;
    }
    return first;
}

bool code_map_add(struct code_map *map, const struct code_range *range)
{
    struct placed_code code = {range->address, range->address + range->bytes, range->function,
                               range->line, 0};
    if (code.start >= code.end)
        return false;
    if (!code.function) { /* what was there has gone all the same */
        replace(map, code.start, code.end, 0);
        return false;
    }
    return place(map, code, store_lines(map, range->lines, range->line_count));
}

/* Erases the range that starts at `address`. With `taken`, copies it there and keeps its lines. */
static bool take_out(struct code_map *map, uint64_t address, struct code_node *taken)
{
    struct edit edit;
    enum outcome outcome = OVERTAKEN;
    while (outcome == OVERTAKEN) {
        begin(&edit, map);
        const struct code_node *found = search(map, edit.from.root, address, address + 1);
        if (found && taken)
            *taken = *found;
        if (found && found->code.start == address)
            outcome = erase(&edit, found, taken != NULL);
        else if (code_map_now(map).whole == edit.from.whole)
            outcome = FAILED;
    }
    return outcome == DONE;
}

bool code_map_remove(struct code_map *map, uint64_t address)
{
    return take_out(map, address, NULL);
}

bool code_map_move(struct code_map *map, uint64_t address, uint64_t new_address)
{
    struct code_node taken = {0};
    if (!take_out(map, address, &taken))
        return false;
    taken.code.start = new_address;
    taken.code.end += new_address - address;
    return place(map, taken.code, taken.more_lines);
}

bool code_map_clear(struct code_map *map, uint64_t address, uint64_t bytes)
{
    return !bytes || replace(map, address, address + min_u64(bytes, UINT64_MAX - address), 0);
}

static uint32_t line_at(const struct code_map *map, const struct code_node *range, uint64_t offset)
{
    uint32_t line = range->code.line;
    uint32_t number = follow(&range->more_lines);
    for (uint32_t n = 0; number && n < MAX_LINE_NODES; n++) {
        const struct code_node *node = node_at(map, number);
        for (size_t i = 0; i < NODE_LINES; i++) {
            if (node->lines[i].offset > offset)
                return line;
            line = node->lines[i].line;
        }
        number = follow(&node->more_lines);
    }
    return line;
}

uint64_t code_map_find(const struct code_map *map, union code_moment moment, uint64_t address)
{
    for (union code_moment state = moment;;) {
        const struct code_node *node = search(map, state.root, address, address + 1);
        uint64_t frame = 0;
        if (node && state.changes - node->code.added >= state.changes - moment.changes)
            frame = code_frame_address(node->code.function,
                                       line_at(map, node, address - node->code.start));
        __atomic_thread_fence(__ATOMIC_ACQUIRE);
        union code_moment now = code_map_now(map);
        if (now.changes - state.changes <= CODE_MAP_HISTORY)
            return frame;
        state = now;
    }
}

void code_map_close(struct code_map *map)
{
    if (!map->node_count)
        return;
    for (size_t i = 0; i < CODE_MAP_BLOCKS; i++)
        memory_free(map->blocks[i], BLOCK_NODES * sizeof *map->blocks[i]);
    memset(map, 0, sizeof *map);
}
