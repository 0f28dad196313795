/* report/load/language_names.c: tidies .NET's names, and knows the code that libraries generate. */
#include "report/load/language_names.h"

#include "base/python_names.h"
#include "base/text.h"
#include "support/arena.h"

#include <string.h>

#define DIGITS "0123456789"
#define ARGUMENTS "<...>"

static bool is_in(const struct record_named_function *record, const char *language)
{
    return strcmp(record_function_language(record), language) == 0;
}

/* What follows `start` in `text`, or NULL. */
static const char *after(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0 ? text + strlen(start) : NULL;
}

/* What follows the partner of the bracket at `at`, or the end. */
static const char *after_group(const char *at, char closer)
{
    char opener = *at;
    for (size_t depth = 0; *at; at++) {
        depth += *at == opener;
        if (*at == closer && !--depth)
            return at + 1;
    }
    return at;
}

/* List`1+Enumerator[System.__Canon].MoveNext becomes List<...>.Enumerator.MoveNext. */
static const char *without_arguments(const char *at)
{
    struct text name = {0};
    const char *last_dot = strrchr(at, '.');
    for (bool is_generic = false; *at;) {
        if (*at == '`' && strspn(at + 1, DIGITS)) {
            text_add(&name, ARGUMENTS);
            at += 1 + strspn(at + 1, DIGITS);
            is_generic = true;
        } else if (*at == '[' && is_generic) {
            at = after_group(at, ']');
            is_generic = false;
        } else {
            text_add_bytes(&name, *at == '+' && last_dot && at < last_dot ? "." : at, 1);
            at++;
        }
    }
    return arena_take(&name);
}

/* The body of an async method or an iterator is compiled as Class.<Method>d__3.MoveNext. Mono's
   compiler writes c__async3 or c__Iterator3. */
static const char *without_state_machine(const char *name)
{
    for (const char *at = name; (at = strstr(at, ".<")) != NULL; at++) {
        const char *end = after_group(at + 1, '>');
        const char *dot = strchr(end, '.');
        const char *generic = strstr(end, ARGUMENTS);
        dot = generic && generic + 1 == dot ? generic + strlen(ARGUMENTS) : dot;
        if (dot && strcmp(dot, ".MoveNext") == 0 &&
            (*end == 'd' || after(end, "c__async") || after(end, "c__Iterator")))
            return arena_format("%.*s%.*s", (int)(at + 1 - name), name, (int)(end - at - 3),
                                at + 2);
    }
    return name;
}

const char *language_name_of(const struct record_named_function *record)
{
    if (!*record->strings)
        return "[anonymous]";
    return is_in(record, "[.NET]") ? without_state_machine(without_arguments(record->strings))
                                   : record->strings;
}

/* A dynamic method is in no class. These are emitted for regular expressions, expression trees,
   `dynamic`, dependency injection and System.Text.Json. */
static bool is_emitted_by_dotnet(const char *name)
{
    const char *number = after(name, "Regex");
    if (number && strspn(number, DIGITS) && number[strspn(number, DIGITS)] == '_' &&
        !strchr(name, '.'))
        return true;
    number = after(name, "lambda_method");
    if ((number && !number[strspn(number, DIGITS)]) || strcmp(name, "CallSite.Target") == 0 ||
        strcmp(name, "ResolveService") == 0 || strcmp(name, ".ctor") == 0)
        return true;
    const char *end = name + strlen(name) - strnlen(name, strlen("Getter"));
    return !strchr(name, '.') && (strcmp(end, "Getter") == 0 || strcmp(end, "Setter") == 0);
}

/* The methods of dataclasses and attrs. That of a namedtuple looks like any eval of a lambda. */
static bool is_generated_by_python(const char *name, const char *file)
{
    return (strcmp(file, "<string>") == 0 && after(name, "__create_fn__")) ||
           after(file, "<attrs generated ");
}

bool language_name_is_library(const struct record_named_function *record)
{
    return record->flags & RECORD_FUNCTION_LIBRARY ||
           (is_in(record, "[.NET]") && is_emitted_by_dotnet(record->strings)) ||
           (is_in(record, PYTHON_LANGUAGE) &&
            is_generated_by_python(record->strings, record_function_file(record)));
}
