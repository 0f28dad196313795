/* report/export/gprof_input.c: the whole process as one program that gprof can read. */
#include "gmon/file.h"
#include "report/export/export.h"
#include "report/export/output_limits.h"
#include "report/model/keys.h"
#include "support/arena.h"

#include <inttypes.h>
#include <string.h>

/* gprof reads the symbol file in lines of 1024 bytes. */
enum { FIRST_ADDRESS = 0x10000, FUNCTION_BYTES = 16, MAX_NAME_BYTES = 960 };

static uint64_t address_of(size_t function)
{
    return FIRST_ADDRESS + (uint64_t)function * FUNCTION_BYTES;
}

/* gprof ends a name at a space, so C++ names go in mangled. It demangles up to an @. */
static char *gprof_name(const struct profile *profile, const struct profile_function *function)
{
    const char *name = function->name;
    if (function->symbol && strlen(function->symbol) < MAX_NAME_BYTES)
        name = function->symbol;
    if (function->file_tail && name == function->symbol)
        name = arena_format("%s@%s", name, function->file_tail);
    if (function->symbol && function->module != profile->main_module)
        name = arena_format("%s@%s", name, PROFILE_AT(profile, module, function->module)->name);
    char *word = arena_string(name, MAX_NAME_BYTES);
    for (char *at = word; *at; at++) {
        bool c1_control = (uint8_t)at[0] == 0xc2 && (uint8_t)at[1] < 0xa0;
        if (c1_control && at[1])
            *at++ = '_';
        if (c1_control || (uint8_t)*at <= ' ' || *at == 0x7f)
            *at = '_';
    }
    return word;
}

void gprof_input(const struct profile *profile, struct vector *gmon, struct text *symbols)
{
    bool i686 = profile->header.machine == PE_MACHINE_I386;
    struct gmon_profile data = {.address_bytes = i686 ? 4 : 8,
                                .rate_hz = record_gmon_rate_hz(&profile->header),
                                .dice_seed = profile->header.dice_seed,
                                .filler_address = address_of(FUNCTION_UNKNOWN)};
    size_t count = profile->functions.count;
    for (size_t i = 1; i < count; i++) {
        const struct profile_function *function = PROFILE_AT(profile, function, i);
        /* For an i686 exe, gprof takes one underscore off every name. */
        text_printf(symbols, "%" PRIx64 " T %s%s\n", address_of(i), i686 ? "_" : "",
                    gprof_name(profile, function));
        gmon_add_time(&data, address_of(i) + FUNCTION_BYTES / 2,
                      profile_shows(profile, (uint32_t)i)
                          ? row_amount(function_row(profile, (uint32_t)i), PART_SELF, MEASURE_CPU)
                          : 0);
    }
    text_printf(symbols, "%" PRIx64 " T [end]\n", address_of(count));
    FOR_EACH (const struct profile_arc, arc, &profile->arcs)
        gmon_add_arc(&data, address_of(arc->caller), address_of(arc->callee), arc->count);
    need_memory(!symbols->failed);
    limits_encode_gmon(&data, gmon, "gprof's input");
    gmon_free(&data);
}
