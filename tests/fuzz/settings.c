/* tests/fuzz/settings.c: any text as the value of each setting, and as UTF-8. */
#include "base/settings.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

static void set_each(const char *value)
{
    struct settings settings = settings_default(true);
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
        struct text complaint = {0};
        struct settings before = settings;
        bool good = settings_set(&settings, setting, value, setting_variable(setting), &complaint);
        EXPECT(good == !complaint.bytes.count && text_lacks(text_string(&complaint), "\r\n"));
        EXPECT(good ||
               (settings.rate_hz == before.rate_hz && settings.calls.scope == before.calls.scope &&
                settings.out.bytes.count == before.out.bytes.count));
        EXPECT(settings.rate_hz >= 1 && settings.rate_hz <= 10000);
        text_free(&complaint);
    }
    settings_count_calls_of(&settings.calls, "zlib1.dll", false);
    settings_free(&settings);
}

/* Values reach the runtime as UTF-16, and paths go back to it. */
static void convert(const char *value)
{
    struct vector units = {0};
    struct vector again = {0};
    struct text text = {0};
    EXPECT(text_to_utf16(&units, value));
    text_add_utf16(&text, units.items, units.count - 1);
    EXPECT(text_to_utf16(&again, text_string(&text)) && again.count == units.count);
    EXPECT(memcmp(again.items, units.items, units.count * sizeof(uint16_t)) == 0);
    text_free(&text);
    vector_free(&again);
    vector_free(&units);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    char *value = calloc(size + 1, 1);
    EXPECT(value);
    memcpy(value, bytes, size);
    set_each(value);
    convert(value);
    free(value);
    return 0;
}
