/* tests/unit/base_settings.c: settings as people and shells write them. */
#include "base/bytes.h"
#include "base/settings.h"
#include "tests/unit/unit.h"

#include <string.h>

static struct settings settings;
static struct text complaint;

static bool set(enum setting setting, const char *value)
{
    settings_free(&settings);
    text_free(&complaint);
    settings = settings_default(true);
    return settings_set(&settings, setting, value, setting_variable(setting), &complaint);
}

TEST(spaces_and_quotes_around_a_value_do_not_matter)
{
    static const char *const values[] = {"250",   " 250 ",       "\t250\r\n", "\"250\"",
                                         "'250'", " \" 250 \" ", "250\"",     "0250"};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        CHECK(set(SETTING_RATE, values[i]));
        CHECK_EQUAL(settings.rate_hz, 250);
    }
}

TEST(letter_case_does_not_matter)
{
    CHECK(set(SETTING_THREADS, "Registered") && !settings.all_threads);
    CHECK(set(SETTING_THREADS, "ALL") && settings.all_threads);
    CHECK(set(SETTING_STACKS, "oFF") && !settings.stacks);
}

TEST(an_empty_value_keeps_the_default)
{
    CHECK(set(SETTING_RATE, "") && settings.rate_hz == 100);
    CHECK(set(SETTING_STACKS, " '' ") && settings.stacks);
}

TEST(a_rate_is_a_whole_number_from_1_to_10000)
{
    static const char *const bad[] = {"0",    "10001", "-5",    "1.5",        "1e3",
                                      "0x10", "1 0",   "100Hz", "4294967396", "'5"};
    CHECK(set(SETTING_RATE, "1") && settings.rate_hz == 1);
    CHECK(set(SETTING_RATE, "10000") && settings.rate_hz == 10000);
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        CHECK(!set(SETTING_RATE, bad[i]));
        CHECK_EQUAL(settings.rate_hz, 100);
    }
}

TEST(a_complaint_is_one_short_line_that_says_what_is_allowed)
{
    CHECK(!set(SETTING_THREADS, "al\nl") && settings.all_threads);
    CHECK_STRING(text_string(&complaint),
                 "TICKPROF_THREADS is 'al?l', but must be all or registered");
    char huge[2000] = {0};
    memset(huge, 'x', sizeof huge - 1);
    CHECK(!set(SETTING_STACKS, huge) && strlen(text_string(&complaint)) < 200);
}

TEST(a_folder_keeps_its_case_and_inner_spaces)
{
    CHECK(set(SETTING_OUT, " \"C:\\Bob's Runs\\\" "));
    CHECK_STRING(text_string(&settings.out), "C:\\Bob's Runs\\");
    CHECK(set(SETTING_OUT, "\\\\?\\C:\\long"));
    CHECK(!set(SETTING_OUT, "what?") && settings.out.bytes.count == 0);
}

static bool counts(const char *module_name, bool is_system)
{
    return settings_count_calls_of(&settings.calls, module_name, is_system);
}

TEST(calls_are_counted_for_no_module_the_apps_own_or_all)
{
    CHECK(set(SETTING_CALLS, "None") && !counts("a.exe", false));
    CHECK(set(SETTING_CALLS, "APP") && counts("a.exe", false) && !counts("user32.dll", true));
    CHECK(set(SETTING_CALLS, "all,app") && counts("user32.dll", true));
    CHECK(!settings.calls.count_found_functions);
}

TEST(a_list_of_modules_names_files)
{
    CHECK(set(SETTING_CALLS, " A.exe ; \"C:\\My Libs\\b c.dll\",,user32.dll,"));
    CHECK(counts("a.EXE", false) && counts("b c.dll", false) && counts("user32.dll", true));
    CHECK(!counts("c.dll", false));
    CHECK(set(SETTING_CALLS, "app,user32.dll") && counts("c.dll", false));
    CHECK(counts("user32.dll", true) && !counts("gdi32.dll", true));
}

TEST(getprocaddress_alone_implies_app)
{
    CHECK(set(SETTING_CALLS, "GetProcAddress") && settings.calls.count_found_functions);
    CHECK(counts("a.exe", false));
    CHECK(set(SETTING_CALLS, "b.dll,getprocaddress") && !counts("a.exe", false));
}

TEST(one_bad_word_spoils_a_list_of_modules)
{
    static const char *const bad[] = {"ap", "a.exe,zlib1", "*.dll", "none,a.exe", "app all"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        CHECK(!set(SETTING_CALLS, bad[i]) && !counts("a.exe", false));
}
