/* support/duration.c: reads a length of time. */
#include "support/duration.h"

#include "base/bytes.h"
#include "base/text.h"
#include "support/arena.h"
#include "support/message.h"

#include <stdlib.h>
#include <string.h>

#define MAX_SECONDS 1e9

enum { MAX_CLOCK_PARTS = 3 };

static const char spaces[] = " \t\r\n";

/* In seconds, or 0 if it is no unit. */
static double unit_of(const char *name)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"", 1},      {"s", 1},    {"sec", 1}, {"seconds", 1}, {"ms", 1e-3},
                 {"us", 1e-6}, {"min", 60}, {"m", 60},  {"h", 3600}};
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (text_same_caseless(name, units[i].name))
            return units[i].seconds;
    return 0;
}

uint64_t duration_parse(const char *option, const char *value)
{
    const char *at = value + strspn(value, spaces);
    double number = 0;
    size_t parts = 0;
    bool is_sound = true;
    do {
        char *end = NULL;
        at += parts > 0;
        /* strtod also takes a sign, nan, inf and hexadecimal. */
        const char *digits = arena_string(at, strspn(at, "0123456789.eE+-"));
        number = number * 60 + strtod(digits, &end);
        is_sound &= end != digits && *at != '-' && *at != '+';
        at += end - digits;
    } while (++parts < MAX_CLOCK_PARTS && *at == ':');
    at += strspn(at, spaces);
    size_t length = strcspn(at, spaces);
    double unit = unit_of(arena_string(at, length));
    if (*at == ',')
        fail("%s takes a point as its decimal mark and no separators, not '%s'", option, value);
    if (!is_sound || unit <= 0 || (parts > 1 && length) || at[length + strspn(at + length, spaces)])
        fail("%s takes a time, such as 1.5, 250ms or 1:30, not '%s'", option, value);
    if (number * unit > MAX_SECONDS)
        fail("%s takes at most %.0f seconds, not '%s'", option, MAX_SECONDS, value);
    return (uint64_t)(number * unit * 1e9 + 0.5);
}
