/* tests/unit/sampler_unwind_tables.c: the system's list of function tables, in both layouts. */
#include "base/bytes.h"
#include "tests/unit/sampler_unwind_scene.h"
#include "tests/unit/unit.h"

#include <string.h>

/* The program's memory is one block at JIT. These are offsets in it. */
enum { JIT = 0x900000, CODE = 0x100, INFO = 0x200, FUNCTIONS = 0x300, CALLBACK_CODE = 0x380 };
enum {
    HEAD = 0x400,
    ENTRY = 0x500,
    OTHER_ENTRY = 0x600,
    FREE_BLOCKS = 0x780,
    MEMORY_BYTES = 0x800
};
enum { SORTED, UNSORTED, WITH_CALLBACK, GROWABLE };

static uint8_t memory[MEMORY_BYTES];
static enum table_layout layout;

static bool read_memory(void *to, uint64_t from, size_t bytes)
{
    if (from - JIT > sizeof memory - bytes)
        return false;
    memcpy(to, memory + (from - JIT), bytes);
    return true;
}

static struct table_list find_list(void)
{
    return (struct table_list){JIT + HEAD, layout};
}

#define WRITE(offset, ...) \
    memcpy(memory + (offset), (const uint8_t[]){__VA_ARGS__}, sizeof(uint8_t[]){__VA_ARGS__})

static void link_entries(uint32_t first, uint32_t second)
{
    store_le(memory + first, JIT + second, 8);
    store_le(memory + second + 8, JIT + first, 8);
}

static void set_function(uint32_t index, uint32_t begin)
{
    store_le(store_le(store_le(memory + FUNCTIONS + (size_t)index * 12, begin, 4), begin + 32, 4),
             INFO, 4);
}

static void set_table(uint32_t type, uint32_t count)
{
    uint64_t callback = type == WITH_CALLBACK ? JIT + CALLBACK_CODE : 0;
    uint64_t functions = callback ? JIT | 3 : JIT + FUNCTIONS;
    const uint64_t of_windows[] = {functions,       0,   JIT,
                                   JIT + INFO,      JIT, callback,
                                   JIT + FUNCTIONS, 0,   type | (uint64_t)count << 32};
    const uint64_t of_wine[] = {JIT, JIT + INFO, functions, count, callback, JIT + FUNCTIONS};
    if (layout == TABLES_OF_WINDOWS)
        memcpy(memory + ENTRY + 16, of_windows, sizeof of_windows);
    else
        memcpy(memory + ENTRY + 16, of_wine, sizeof of_wine);
}

/* Generated code that has taken 40 bytes, called from the root. Word 0 is an old return address. */
static void begin(enum table_layout wanted)
{
    scene_reset(PE_MACHINE_AMD64, ".pdata");
    store_le(store_le(store_le(scene.image + DATA, TEXT, 4), TEXT + 0x100, 4), DATA + 0x100, 4);
    store_le(store_le(scene.directories[PE_FUNCTIONS], DATA, 4), 12, 4);
    PUT(DATA + 0x100, 1, 0, 0, 0);
    scene_set_word(0, scene_call(TEXT + 0x20, TEXT + 0x200));
    scene_set_word(5, scene_call(TEXT + 0x10, TEXT + 0x200));
    scene.registers.pc = JIT + CODE + 10;
    scene.walk.tables.read = read_memory;
    scene.walk.tables.find_list = find_list;
    layout = wanted;
    memset(memory, 0, sizeof memory);
    WRITE(INFO, 1, 4, 1, 0, 4, 0x42);
    set_function(0, CODE);
    link_entries(HEAD, OTHER_ENTRY);
    link_entries(OTHER_ENTRY, ENTRY);
    link_entries(ENTRY, HEAD);
    set_table(SORTED, 1);
}

/* The RVA of the call, or 0 for a stack that is cut. */
static uint64_t caller(void)
{
    walk_x86_64(&scene.walk, &scene.modules, scene.registers, &scene.stack);
    CHECK_EQUAL(scene.walk.count, scene.walk.complete ? 2 : 1);
    return scene.walk.complete ? scene.walk.frames[1].address - 4 - BASE : 0;
}

/* Every instruction of the program is a return. */
static bool copy_returns(void *process, uint64_t address, uint8_t *to)
{
    (void)process;
    (void)address;
    memset(to, 0xc3, CODE_PAGE_BYTES);
    return true;
}

TEST(table_is_used_from_when_it_grows_until_it_is_deleted)
{
    for (enum table_layout each = TABLES_OF_WINDOWS; each <= TABLES_OF_WINE; each++) {
        begin(each);
        set_table(GROWABLE, 0);
        CHECK_EQUAL(caller(), 0);
        set_table(GROWABLE, 1);
        CHECK_EQUAL(caller(), TEXT + 0x10);
        link_entries(OTHER_ENTRY, HEAD);
        link_entries(ENTRY, FREE_BLOCKS);
        link_entries(FREE_BLOCKS, ENTRY);
        CHECK_EQUAL(caller(), 0);
    }
}

TEST(callback_gives_the_function)
{
    for (enum table_layout each = TABLES_OF_WINDOWS; each <= TABLES_OF_WINE; each++) {
        begin(each);
        set_table(WITH_CALLBACK, 0);
        WRITE(CALLBACK_CODE, 0x48, 0x89, 0xd0, 0xc3); /* mov rax, rdx; ret */
        CHECK_EQUAL(caller(), TEXT + 0x10);
        set_function(0, CODE + 32);
        CHECK_EQUAL(caller(), 0);
    }
}

TEST(unsorted_table_is_searched_whole)
{
    begin(TABLES_OF_WINDOWS);
    set_function(1, CODE - 64);
    set_function(2, CODE - 32);
    set_table(UNSORTED, 3);
    CHECK_EQUAL(caller(), TEXT + 0x10);
}

TEST(table_that_describes_no_frame_is_not_obeyed)
{
    begin(TABLES_OF_WINDOWS);
    WRITE(INFO, 9, 0, 0, 0);
    CHECK_EQUAL(caller(), 0);
    WRITE(INFO, 1, 0, 0, 0);
    CHECK_EQUAL(caller(), 0);
}

TEST(one_entry_for_all_functions_is_not_obeyed_where_there_is_no_frame)
{
    begin(TABLES_OF_WINDOWS);
    store_le(memory + FUNCTIONS + 4, 1 << 27, 4);
    scene.walk.generated.copy_page = copy_returns;
    CHECK_EQUAL(caller(), TEXT + 0x20);
    set_function(0, CODE);
    CHECK_EQUAL(caller(), TEXT + 0x10);
}

TEST(list_that_loops_or_leads_nowhere_cuts_the_stack)
{
    begin(TABLES_OF_WINDOWS);
    link_entries(OTHER_ENTRY, OTHER_ENTRY);
    CHECK_EQUAL(caller(), 0);
    store_le(memory + OTHER_ENTRY, 8, 8);
    CHECK_EQUAL(caller(), 0);
}

TEST(head_is_the_address_in_the_code_that_is_part_of_a_list)
{
    begin(TABLES_OF_WINE);
    WRITE(0, 0x48, 0x8d, 0x3d, 0xf9, 6, 0, 0); /* lea rdi, a lock at 0x700 */
    CHECK_EQUAL(function_tables_head_used_by(read_memory, JIT), 0);
    WRITE(9, 0x48, 0x8d, 0x0d, 0xf0, 3, 0, 0); /* lea rcx, HEAD */
    CHECK_EQUAL(function_tables_head_used_by(read_memory, JIT), JIT + HEAD);
}
