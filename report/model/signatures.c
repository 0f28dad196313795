/* report/model/signatures.c: gives a C++ function one name in all the builds that are compared. */
#include "report/model/signatures.h"

#include "base/bytes.h"
#include "base/text.h"
#include "support/arena.h"

#include <string.h>

/* The functions with parameters that share a short name and a source file's name. */
struct overloads {
    const char *full_name; /* of the first */
    bool has_several;
};

static uint64_t key_of(const struct profile_function *function)
{
    return hash_mix(hash_string(function->short_name), hash_string(text_file_name(function->file)));
}

static bool has_parameters(const struct profile_function *function)
{
    if (!function->file || function->is_named_code)
        return false;
    const char *close = strrchr(function->full_name, ')');
    return close && !strstr(close, "::"); /* not "(anonymous namespace)::name" */
}

void signatures_share(struct profile *profiles, size_t count)
{
    struct table positions = {0};
    struct table holders = {0}; /* of a profile and a key */
    struct vector list = {0};
    for (size_t i = 0; i < count; i++)
        FOR_EACH (const struct profile_function, function, &profiles[i].functions) {
            if (!has_parameters(function))
                continue;
            struct overloads *overloads = PAIR_ITEM(&positions, 0, key_of(function), &list,
                                                    struct overloads, function->full_name, false);
            overloads->has_several |= strcmp(overloads->full_name, function->full_name) != 0;
            *pair_value(&holders, i, key_of(function)) = 1;
        }
    for (size_t i = 0; i < count && list.count; i++)
        FOR_EACH (struct profile_function, function, &profiles[i].functions) {
            if (!function->file || pair_find(&holders, i, key_of(function)))
                continue;
            const struct overloads *overloads =
                PAIR_ITEM(&positions, 0, key_of(function), &list, struct overloads, NULL, true);
            size_t length = strlen(function->full_name);
            if (!overloads->has_several &&
                strncmp(overloads->full_name, function->full_name, length) == 0 &&
                overloads->full_name[length] == '(')
                function->full_name = overloads->full_name;
        }
    table_free(&positions);
    table_free(&holders);
    vector_free(&list);
}
