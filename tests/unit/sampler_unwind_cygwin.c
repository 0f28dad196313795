/* tests/unit/sampler_unwind_cygwin.c: stacks on which Cygwin is delivering a signal. */
#include "base/bytes.h"
#include "tests/unit/sampler_unwind_scene.h"
#include "tests/unit/unit.h"

/* Functions of 256 bytes each. Only WORK has a frame: push rbp; mov rbp, rsp. */
enum { INNER = TEXT, SIGBE = TEXT + 0x100, SIGDELAYED = TEXT + 0x200, WORK = TEXT + 0x300 };
enum { ROOT = TEXT + 0x400, FUNCTION_COUNT = 5, INFO = DATA + 0x100, WORK_INFO = DATA + 0x140 };

/* Words of the stack. The last holds the end of Cygwin's list of return addresses. */
enum { SIGNAL_FRAME = 9, WORK_FRAME = 20, LIST = 50, LIST_END = 63 };

static void begin(void)
{
    scene_reset(PE_MACHINE_AMD64, ".pdata");
    uint8_t *at = scene.image + DATA;
    for (uint32_t rva = TEXT; rva <= ROOT; rva += 0x100)
        at = store_le(store_le(store_le(at, rva, 4), rva + 0x100, 4),
                      rva == WORK ? WORK_INFO : INFO, 4);
    store_le(store_le(scene.directories[PE_FUNCTIONS], DATA, 4), (uint64_t)FUNCTION_COUNT * 12, 4);
    PUT(INFO, 1, 0, 0, 0);
    PUT(WORK_INFO, 1, 4, 2, REGISTER_BP, 4, 0x03, 1, 0x50);
    PUT(SIGBE, 0x65, 0x4c, 0x8b, 0x14, 0x25, 0x08, 0, 0, 0);
    PUT(SIGBE + 40, 0x4d, 0x0f, 0xc1, 0x9a, 0xf8, 0xff, 0xff, 0xff);
    PUT(SIGDELAYED, 0x41, 0x52, 0x55, 0x48, 0x89, 0xe5, 0x9c);
    PUT(SIGDELAYED + 210, 0x4d, 0x0f, 0xc1, 0x9c, 0x24, 0xf8, 0xff, 0xff, 0xff);
    scene_set_word(WORK_FRAME + 1, scene_call(ROOT + 16, WORK));
    scene.registers.pc = BASE + INNER + 8;
}

static void set_list(const uint64_t *entries, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        scene_set_word(LIST + i, entries[i]);
    scene_set_word(LIST_END, STACK + (uint64_t)8 * (LIST + count));
}

static void enter_handler(void)
{
    scene_set_word(0, scene_call(SIGDELAYED + 160, INNER));
    scene_set_word(SIGNAL_FRAME, STACK + 8 * WORK_FRAME);
    scene.registers.general[REGISTER_BP] = STACK + 8 * SIGNAL_FRAME;
}

static void check_walk(size_t count, uint64_t in_work)
{
    walk_x86_64(&scene.walk, &scene.modules, scene.registers, &scene.stack);
    CHECK(scene.walk.complete);
    CHECK_EQUAL(scene.walk.count, count);
    CHECK_EQUAL(scene.walk.frames[count - 2].address, in_work);
    CHECK_EQUAL(scene.walk.frames[count - 1].address, BASE + ROOT + 20);
}

TEST(a_handler_is_under_the_code_that_it_interrupted)
{
    begin();
    enter_handler();
    set_list((const uint64_t[]){BASE + WORK + 33}, 1);
    check_walk(4, BASE + WORK + 33);
}

TEST(a_handler_after_a_tail_call_is_under_the_first_caller)
{
    begin();
    enter_handler();
    set_list((const uint64_t[]){scene_call(WORK + 32, INNER), BASE + SIGBE}, 2);
    check_walk(4, BASE + WORK + 37);
}

TEST(a_pending_signal_does_not_hide_a_return_address)
{
    begin();
    scene_set_word(0, BASE + SIGBE);
    scene.registers.general[REGISTER_BP] = STACK + 8 * WORK_FRAME;
    set_list((const uint64_t[]){scene_call(WORK + 32, INNER), BASE + SIGDELAYED}, 2);
    check_walk(3, BASE + WORK + 36);
}
