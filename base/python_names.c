/* base/python_names.c: tells Python's own files, and installed packages, by their paths. */
#include "base/python_names.h"

#include "base/text.h"

static bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

bool python_is_dll(const char *name)
{
    return text_starts_caseless(name, "python3") && is_digit(name[7]) && is_digit(name[8]) &&
           text_same_caseless(name + 9, ".dll");
}

static int plain(char letter)
{
    if (letter == '\\')
        return '/';
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

/* What follows the first `bytes` of `start` in `path`, or NULL. */
static const char *after(const char *path, const char *start, size_t bytes)
{
    for (; path && bytes && *start; bytes--, start++)
        path = plain(*path) == plain(*start) ? path + 1 : NULL;
    return path;
}

static const char *without_long_prefix(const char *path)
{
    const char *rest = after(path, "//?/", SIZE_MAX);
    return rest ? rest : path;
}

bool python_is_library_file(const char *path, const char *dll_path)
{
    if (after(path, "<frozen ", SIZE_MAX))
        return true;
    for (const char *at = path; *at; at++)
        if (plain(*at) == '/' && after(at, "/site-packages/", SIZE_MAX))
            return true;
    dll_path = without_long_prefix(dll_path);
    const char *dll_name = text_file_name(dll_path);
    const char *rest = after(without_long_prefix(path), dll_path, (size_t)(dll_name - dll_path));
    return after(rest, "lib/", SIZE_MAX) || after(rest, "dlls/", SIZE_MAX) ||
           after(rest, "library/bin/", SIZE_MAX) ||
           after(after(rest, dll_name, sizeof "python3NN" - 1), ".zip/", SIZE_MAX);
}
