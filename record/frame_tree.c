/* record/frame_tree.c: finds and numbers frames with no lock. */
#include "record/frame_tree.h"

#include "base/memory.h"

/* A chunk of frames, and a node for each. */
struct frame_block {
    struct frame_block *older;
    struct record_chunk *chunk;
    uint32_t first, capacity;
    struct frame_node nodes[];
};

static size_t block_bytes(uint32_t capacity)
{
    return sizeof(struct frame_block) + capacity * sizeof(struct frame_node);
}

static struct record_frame *record_in(const struct frame_block *block, uint32_t number)
{
    return (struct record_frame *)(block->chunk + 1) + (number - block->first);
}

/* Of threads that do this together, all but one leave an empty chunk. */
static bool add_block(struct frame_tree *tree, struct frame_block *full)
{
    struct record_stream stream = {RECORD_FRAME, sizeof(struct record_frame),
                                   full ? full->chunk : NULL};
    uint32_t capacity = record_stream_next_capacity(&stream);
    struct frame_block *block = memory_alloc(block_bytes(capacity));
    bool has_room = block && record_stream_grow(tree->writer, &stream);
    if (has_room) {
        *block = (struct frame_block){full, stream.chunk, full ? full->first + full->capacity : 1,
                                      capacity};
        stream.chunk->first_frame = block->first;
    }
    if (!has_room || !__sync_bool_compare_and_swap(&tree->newest, full, block))
        memory_free(block, block_bytes(capacity));
    return has_room;
}

static struct frame_node *make_node(struct frame_tree *tree, struct record_frame frame)
{
    struct frame_block *block = NULL;
    uint32_t number = 0;
    for (bool is_ours = false; !is_ours;) {
        number = __atomic_load_n(&tree->count, __ATOMIC_ACQUIRE) + 1;
        block = __atomic_load_n(&tree->newest, __ATOMIC_ACQUIRE);
        if (block && number < block->first + block->capacity)
            is_ours = __sync_bool_compare_and_swap(&tree->count, number - 1, number);
        else if (!add_block(tree, block))
            return NULL;
    }
    /* Another thread may count the record before it is whole. Without a module it is valid. */
    struct record_frame *record = record_in(block, number);
    record->caller = frame.caller;
    record->address = frame.address;
    __atomic_store_n(&record->module, frame.module, __ATOMIC_RELEASE);
    record_raise_to(&block->chunk->count, number - block->first + 1);
    struct frame_node *node = &block->nodes[number - block->first];
    *node = (struct frame_node){.record = record, .number = number};
    return node;
}

struct frame_node *frame_tree_add(struct frame_tree *tree, struct frame_node *caller,
                                  uint32_t module, uint64_t address, uint32_t limit)
{
    struct frame_node **link = caller ? &caller->callees : &tree->roots;
    struct frame_node *made = NULL;
    for (uint32_t path = (uint32_t)(address ^ address >> 20) * 0x9e3779b1U;; path <<= 1) {
        struct frame_node *node = __atomic_load_n(link, __ATOMIC_ACQUIRE);
        if (!node && !made) {
            if (limit && __atomic_load_n(&tree->limited_count, __ATOMIC_RELAXED) >= limit)
                return NULL;
            made = make_node(tree, (struct record_frame){frame_number(caller), module, address});
            if (!made)
                return NULL;
            __atomic_add_fetch(&tree->limited_count, limit != 0, __ATOMIC_RELAXED);
        }
        if (!node && __atomic_compare_exchange_n(link, &node, made, false, __ATOMIC_ACQ_REL,
                                                 __ATOMIC_ACQUIRE))
            return made;
        if (node->record->address == address && node->record->module == module)
            return node;
        link = &node->siblings[path >> 31];
    }
}

const struct record_frame *frame_tree_at(const struct frame_tree *tree, uint32_t number)
{
    const struct frame_block *block = __atomic_load_n(&tree->newest, __ATOMIC_ACQUIRE);
    while (block && block->first > number)
        block = block->older;
    return block ? record_in(block, number) : NULL;
}

void frame_tree_close(struct frame_tree *tree)
{
    for (struct frame_block *block = tree->newest, *older = NULL; block; block = older) {
        older = block->older;
        memory_free(block, block_bytes(block->capacity));
    }
    *tree = (struct frame_tree){0};
}
