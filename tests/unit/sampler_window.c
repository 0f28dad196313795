/* tests/unit/sampler_window.c: who gets CPU time that the running samples are too few for. */
#include "sampler/window.h"
#include "tests/unit/unit.h"

#define MS UINT64_C(1000000)

static struct window window;
static struct record_tally in_calls, in_bursts, in_loop;

static void add(struct record_tally *tally, enum activity activity, uint32_t count)
{
    while (count--)
        CHECK(
            window_add_sample(&window, (struct bill){.tally = tally}, activity, 10 * MS, 10 * MS));
}

/* 300 ms of work among system calls, and then a loop of 140 ms. Late samples are of a thread that
   has half a core. */
static void load_and_loop(uint32_t bursts, bool lean_late)
{
    in_calls = in_bursts = in_loop = (struct record_tally){0};
    for (uint32_t i = 0; i < 3; i++) {
        add(&in_bursts, ACTIVITY_RUNNING, i < bursts);
        add(&in_calls, ACTIVITY_IN_SYSTEM_CALL, 30);
    }
    for (uint32_t i = 0; i < 14; i++) {
        window.latest_ticks.user_ns = 10 * MS;
        add(&in_loop, ACTIVITY_RUNNING, lean_late ? 2 : 1);
    }
    window.user_ns = window.ticks.user_ns = 440 * MS;
    CHECK(window_settle(&window, 10 * MS, lean_late));
    CHECK_EQUAL(in_calls.cpu_ns + in_bursts.cpu_ns + in_loop.cpu_ns, 440 * MS);
    window_close(&window);
}

TEST(loop_does_not_get_the_time_of_the_bursts_before_it)
{
    for (uint32_t is_late = 0; is_late < 2; is_late++) {
        load_and_loop(2, is_late);
        CHECK_EQUAL(in_loop.cpu_ns, 140 * MS);
        load_and_loop(0, is_late);
        CHECK(in_loop.cpu_ns >= 140 * MS && in_loop.cpu_ns < 180 * MS);
    }
}
