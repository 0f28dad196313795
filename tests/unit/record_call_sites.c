/* tests/unit/record_call_sites.c: which counted DLL call a stack is billed to. */
#include "base/bytes.h"
#include "record/call_sites.h"
#include "tests/unit/unit.h"

enum { EXE = 1, DLL, OTHER_DLL, DIRECT = 0x100, INDIRECT = 0x200, UNCOUNTED = 0x300 };

/* The id of the import that a frame is billed to when called from `site` in the exe, or 0. */
static uint32_t import_of(uint64_t site, uint32_t module, uint64_t address)
{
    static const struct record_import low = {1, DLL, 0x5000};
    static const struct record_import high = {2, DLL, 0x6000};
    static const struct record_arc arcs[] = {{INDIRECT, 0x9020, 1, EXE, 0, 2},
                                             {UNCOUNTED, 0x400, 1, EXE, EXE, 0},
                                             {DIRECT, 0x9020, 1, EXE, 0, 2},
                                             {INDIRECT, 0x9010, 1, EXE, 0, 1}};
    const struct record_frame caller = {0, EXE, site - 1};
    const void *frame_list[] = {NULL, &caller};
    const void *import_list[] = {NULL, &low, &high};
    const void *arc_list[] = {&arcs[0], &arcs[1], &arcs[2], &arcs[3]};
    struct recording recording = {.frames = {.items = frame_list, .count = COUNT_OF(frame_list)},
                                  .imports = {.items = import_list, .count = COUNT_OF(import_list)},
                                  .arcs = {.items = arc_list, .count = COUNT_OF(arc_list)}};
    struct vector sites = {0};
    REQUIRE(call_sites_open(&sites, &recording));
    const struct record_arc *arc =
        call_sites_find(&sites, &recording, &(struct record_frame){1, module, address});
    vector_free(&sites);
    return arc ? arc->import : 0;
}

TEST(a_site_with_one_callee_bills_it_for_any_address_in_its_dll)
{
    CHECK_EQUAL(import_of(DIRECT, DLL, 0x6010), 2);
    CHECK_EQUAL(import_of(DIRECT, DLL, 0x4000), 2);
}

TEST(a_site_with_several_callees_goes_by_address)
{
    CHECK_EQUAL(import_of(INDIRECT, DLL, 0x5fff), 1);
    CHECK_EQUAL(import_of(INDIRECT, DLL, 0x6000), 2);
    CHECK_EQUAL(import_of(INDIRECT, DLL, 0x4000), 0);
}

TEST(a_frame_that_no_thunk_led_to_is_billed_to_none)
{
    CHECK_EQUAL(import_of(UNCOUNTED, DLL, 0x6010), 0);
    CHECK_EQUAL(import_of(DIRECT, EXE, 0x6010), 0);
    CHECK_EQUAL(import_of(DIRECT, OTHER_DLL, 0x6010), 0);
}
