/* tests/unit/record_racing.c: threads that write to one recording at once lose nothing. */
#include "tests/unit/scratch.h"
#include "tests/unit/unit.h"

#include "record/code_map.h"
#include "record/code_names.h"
#include "record/frame_tree.h"

#ifdef _WIN32
#include <windows.h>
#else
#include <pthread.h>
#endif

enum { WRITERS = 6, RECORDS = 20000 };

static struct record_writer *writer;
static uint32_t arrived;

static void (*racer)(uint32_t self);

static void run_racer(void)
{
    uint32_t self = __atomic_add_fetch(&arrived, 1, __ATOMIC_SEQ_CST);
    while (__atomic_load_n(&arrived, __ATOMIC_SEQ_CST) < WRITERS)
        continue;
    racer(self);
}

static void write_records(uint32_t self)
{
    struct record_stream stream = {RECORD_ARC, sizeof(struct record_arc), NULL};
    for (uint32_t i = 0; i < RECORDS; i++) {
        struct record_arc arc = {.from_address = self, .to_address = i, .count = self + i};
        if (i % 2) /* each of these claims a chunk, which is where writers meet */
            record_append_alone(writer, RECORD_ARC, &arc, sizeof arc);
        else
            record_append(writer, &stream, &arc);
    }
}

#ifdef _WIN32
static DWORD WINAPI start(void *unused)
{
    (void)unused;
    run_racer();
    return 0;
}

static void race(void (*function)(uint32_t self))
{
    racer = function;
    arrived = 0;
    HANDLE threads[WRITERS];
    for (size_t i = 0; i < WRITERS; i++)
        threads[i] = CreateThread(NULL, 0, start, NULL, 0, NULL);
    REQUIRE(WaitForMultipleObjects(WRITERS, threads, TRUE, INFINITE) == WAIT_OBJECT_0);
    for (size_t i = 0; i < WRITERS; i++)
        CloseHandle(threads[i]);
}
#else
static void *start(void *unused)
{
    run_racer();
    return unused;
}

static void race(void (*function)(uint32_t self))
{
    racer = function;
    arrived = 0;
    pthread_t threads[WRITERS];
    for (size_t i = 0; i < WRITERS; i++)
        REQUIRE(pthread_create(&threads[i], NULL, start, NULL) == 0);
    for (size_t i = 0; i < WRITERS; i++)
        pthread_join(threads[i], NULL);
}
#endif

TEST(every_record_of_racing_writers_is_there_once)
{
    static bool seen[WRITERS][RECORDS];
    writer = scratch_open(100);
    race(write_records);
    const struct recording *recording = scratch_read();
    CHECK_EQUAL(recording->arcs.count, WRITERS * RECORDS);
    for (size_t i = 0; i < recording->arcs.count; i++) {
        const struct record_arc *arc = recording_arc(recording, i);
        REQUIRE(arc->from_address - 1 < WRITERS && arc->to_address < RECORDS);
        REQUIRE(arc->count == arc->from_address + arc->to_address);
        REQUIRE(!seen[arc->from_address - 1][arc->to_address]);
        seen[arc->from_address - 1][arc->to_address] = true;
    }
}

enum { SHARED_DEPTH = 50, LEAVES = 3000 };

static struct frame_tree tree;
static uint32_t leaf_numbers[WRITERS][LEAVES];

/* Every thread adds the same callers, and the same callees in an order of its own. */
static void add_stacks(uint32_t self)
{
    struct frame_node *caller = NULL;
    for (uint64_t depth = 1; depth <= SHARED_DEPTH; depth++)
        caller = frame_tree_add(&tree, caller, 0, depth, FRAME_TREE_NO_LIMIT);
    for (uint32_t i = 0; i < LEAVES; i++) {
        uint32_t leaf = (i + self / 2 * 1000) % LEAVES;
        leaf_numbers[self - 1][leaf] =
            frame_number(frame_tree_add(&tree, caller, 0, leaf, FRAME_TREE_NO_LIMIT));
    }
}

TEST(racing_threads_agree_on_each_stack)
{
    tree = (struct frame_tree){.writer = scratch_open(100)};
    race(add_stacks);
    const struct recording *recording = scratch_read();
    CHECK_EQUAL(recording->frames.count, tree.count + 1);
    for (uint32_t leaf = 0; leaf < LEAVES; leaf++) {
        uint32_t number = leaf_numbers[0][leaf];
        for (size_t i = 1; i < WRITERS; i++)
            REQUIRE(leaf_numbers[i][leaf] == number);
        const struct record_frame *frame = recording_frame(recording, number);
        REQUIRE(frame && frame->address == leaf && frame_tree_at(&tree, number)->address == leaf);
        for (uint64_t depth = SHARED_DEPTH; depth > 0; depth--) {
            frame = recording_frame(recording, frame->caller);
            REQUIRE(frame && frame->address == depth);
        }
        REQUIRE(!frame->caller);
    }
    frame_tree_close(&tree);
}

TEST(frames_keep_their_numbers_after_a_thread_is_killed_before_it_counts_one)
{
    tree = (struct frame_tree){.writer = scratch_open(100)};
    struct frame_node *first = frame_tree_add(&tree, NULL, 0, 1, FRAME_TREE_NO_LIMIT);
    uint8_t *chunk = (uint8_t *)tree.writer->header + sizeof(struct record_header);
    for (uint64_t address = 2; address <= 100; address++)
        frame_tree_add(&tree, first, 0, address, FRAME_TREE_NO_LIMIT);
    ((struct record_chunk *)(void *)chunk)->count -= 2;
    const struct recording *recording = scratch_read();
    CHECK_EQUAL(recording->frames.count, 101);
    CHECK_EQUAL(recording_frame(recording, 100)->address, 100);
    frame_tree_close(&tree);
}

TEST(a_limit_counts_only_frames_that_were_added_under_one)
{
    tree = (struct frame_tree){.writer = scratch_open(100)};
    CHECK_EQUAL(frame_number(frame_tree_add(&tree, NULL, 0, 1, FRAME_TREE_NO_LIMIT)), 1);
    CHECK_EQUAL(frame_number(frame_tree_add(&tree, NULL, 0, 2, 1)), 2);
    CHECK_EQUAL(frame_number(frame_tree_add(&tree, NULL, 0, 3, 1)), 0);
    CHECK_EQUAL(frame_number(frame_tree_add(&tree, NULL, 0, 1, 1)), 1);
    CHECK_EQUAL(frame_number(frame_tree_add(&tree, NULL, 0, 3, FRAME_TREE_NO_LIMIT)), 3);
    frame_tree_close(&tree);
}

static struct code_map code;
static struct code_names names;
static uint32_t wrong_names;

/* Each writer has every WRITERS-th place, so all change the same nodes. */
static void replace_code(uint32_t self)
{
    for (uint32_t i = 0; i < RECORDS; i++) {
        const char name[] = {(char)('a' + i % 23), '\0'};
        struct code_range range = {
            .address = UINT64_C(16) * (i % 50 * WRITERS + self),
            .bytes = 16,
            .function = code_names_add(&names, &(struct named_function){.name = name}),
            .line = i};
        bool is_right = code_map_add(&code, &range) &&
                        code_map_find(&code, code_map_now(&code), range.address + 15) ==
                            code_frame_address(range.function, i) &&
                        (i % 3 || code_map_remove(&code, range.address));
        __atomic_add_fetch(&wrong_names, !is_right, __ATOMIC_RELAXED);
    }
}

TEST(threads_that_replace_code_together_each_find_their_own)
{
    names.writer = scratch_open(100);
    race(replace_code);
    CHECK_EQUAL(wrong_names, 0);
    CHECK(names.last_id <= 23 * WRITERS);
    CHECK(code.node_count < 20 * CODE_MAP_HISTORY);
    code_map_close(&code);
    code_names_close(&names);
}
