/* tests/unit/unit.c: runs the tests whose file or name holds an argument, or all; prints TAP. */
#include "tests/unit/unit.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MESSAGE_BYTES = 512, MAX_FAILURES_SHOWN = 10 };

struct test {
    const char *suite;
    const char *name;
    CU_TestFunc body;
};

static struct vector tests;

void unit_register(const char *file, const char *name, CU_TestFunc body)
{
    struct test test = {text_file_name(file), name, body};
    if (!vector_push(&tests, &test, sizeof test))
        abort();
}

void unit_check(bool passed, const char *what, const char *file, unsigned line)
{
    CU_assertImplementation(passed, line, what, file, "", CU_FALSE);
}

void unit_stop(const char *what, const char *file, unsigned line)
{
    CU_assertImplementation(CU_FALSE, line, what, file, "", CU_TRUE);
    abort(); /* CUnit has jumped out of the test */
}

void unit_check_equal(uint64_t actual, uint64_t expected, const char *what, const char *file,
                      unsigned line)
{
    char message[MESSAGE_BYTES] = "";
    if (actual != expected)
        snprintf(message, sizeof message, "%s is %" PRIu64 ", not %" PRIu64, what, actual,
                 expected);
    unit_check(actual == expected, message, file, line);
}

void unit_check_near(double actual, double expected, double margin, const char *what,
                     const char *file, unsigned line)
{
    char message[MESSAGE_BYTES];
    snprintf(message, sizeof message, "%s is %g, not within %g of %g", what, actual, margin,
             expected);
    unit_check(actual >= expected - margin && actual <= expected + margin, message, file, line);
}

void unit_check_string(const char *actual, const char *expected, const char *what, const char *file,
                       unsigned line)
{
    char message[MESSAGE_BYTES];
    snprintf(message, sizeof message, "%s is \"%s\", not \"%s\"", what, actual ? actual : "(null)",
             expected);
    unit_check(actual && strcmp(actual, expected) == 0, message, file, line);
}

static bool is_chosen(const struct test *test, char **words)
{
    bool chosen = !*words;
    for (; *words; words++)
        chosen |= strstr(test->suite, *words) || strstr(test->name, *words);
    return chosen;
}

static bool run(const struct test *test)
{
    CU_pSuite suite = CU_get_suite(test->suite);
    if (!suite)
        suite = CU_add_suite(test->suite, NULL, NULL);
    CU_pTest added = CU_add_test(suite, test->name, test->body);
    bool passed = added && CU_run_test(suite, added) == CUE_SUCCESS && !CU_get_failure_list();
    printf("%s - %s: %s\n", passed ? "ok" : "not ok", test->suite, test->name);
    CU_pFailureRecord failure = CU_get_failure_list();
    for (uint32_t i = 0; failure && i < MAX_FAILURES_SHOWN; failure = failure->pNext, i++)
        printf("# %s:%u: %s\n", failure->strFileName, failure->uiLineNumber, failure->strCondition);
    fflush(stdout); /* the next test may crash */
    return passed;
}

int main(int argc, char **argv)
{
    (void)argc;
    if (CU_initialize_registry() != CUE_SUCCESS)
        return EXIT_FAILURE;
    uint32_t ran = 0;
    uint32_t failed = 0;
    for (size_t i = 0; i < tests.count; i++) {
        const struct test *test = (const struct test *)tests.items + i;
        if (is_chosen(test, argv + 1)) {
            ran++;
            failed += !run(test);
        }
    }
    printf("1..%" PRIu32 "\n", ran);
    CU_cleanup_registry();
    vector_free(&tests);
    return ran && !failed ? EXIT_SUCCESS : EXIT_FAILURE;
}
