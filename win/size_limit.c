/* win/size_limit.c: reads the limit on a file's size from Linux's /proc. */
#include "win/size_limit.h"

#include "base/bytes.h"
#include "base/text.h"

#include <string.h>

#define PROC L"\\\\?\\unix\\proc\\"
#define LIMIT_NAME "Max file size"

enum { PATH_UNITS = 64, TEXT_BYTES = 512, RECENT_IDS = 64 };

static uint32_t known_unix_id;

static const WCHAR *make_path(WCHAR path[PATH_UNITS], const WCHAR *head, uint32_t id,
                              const WCHAR *tail)
{
    WCHAR *end = path;
    while (*head)
        *end++ = *head++;
    uint32_t place = 1;
    while (id / place >= 10)
        place *= 10;
    for (; place; place /= 10)
        *end++ = (WCHAR)(L'0' + id / place % 10);
    while (*tail)
        *end++ = *tail++;
    *end = 0;
    return path;
}

static bool is_own(uint32_t unix_id)
{
    WCHAR path[PATH_UNITS];
    return unix_id && GetFileAttributesW(make_path(path, PROC L"self\\task\\", unix_id, L"")) !=
                          INVALID_FILE_ATTRIBUTES;
}

/* Reads the start of a file into `text`, which is all zeros. */
static void read_start(const WCHAR *path, char text[TEXT_BYTES])
{
    HANDLE file = CreateFileW(path, GENERIC_READ, FILE_SHARE_READ, NULL, OPEN_EXISTING, 0, NULL);
    if (file == INVALID_HANDLE_VALUE)
        return;
    DWORD got = 0;
    ReadFile(file, text, TEXT_BYTES - 1, &got, NULL);
    CloseHandle(file);
}

/* A process that has just started has one of the last ids that Linux gave out, of which loadavg
   ends with the newest. Trying those is much quicker than listing every process. */
static uint32_t find_among_recent(void)
{
    char load[TEXT_BYTES] = "";
    read_start(PROC L"loadavg", load);
    uint32_t id = 0;
    for (const char *at = load; *at && *at != '\n'; at++)
        id = *at == ' ' ? 0 : id * 10 + (uint32_t)(*at - '0');
    for (uint32_t tries = 0; id && tries < RECENT_IDS; tries++, id--)
        if (is_own(id))
            return id;
    return 0;
}

static uint32_t find_among_all(void)
{
    WIN32_FIND_DATAW found;
    HANDLE search = FindFirstFileW(PROC L"*", &found);
    if (search == INVALID_HANDLE_VALUE)
        return 0;
    uint32_t own = 0;
    do {
        uint32_t id = 0;
        for (const WCHAR *digit = found.cFileName; *digit >= L'0' && *digit <= L'9'; digit++)
            id = id * 10 + (uint32_t)(*digit - L'0');
        own = is_own(id) ? id : 0;
    } while (!own && FindNextFileW(search, &found));
    FindClose(search);
    return own;
}

/* Wine's server opens files, so an opened /proc/self is the server's. Attributes are looked up by
   the process itself, which can therefore test an id. Any of its threads' ids will do. Returns 0
   if none fits. */
static uint32_t find_unix_id(void)
{
    uint32_t id = find_among_recent();
    return id ? id : find_among_all();
}

/* The name is followed by the soft limit: a number, or "unlimited". */
static uint64_t parse_limit(const char *text)
{
    while (*text && !text_starts_caseless(text, LIMIT_NAME))
        text++;
    text += *text ? strlen(LIMIT_NAME) : 0;
    while (*text == ' ')
        text++;
    uint64_t limit = *text >= '0' && *text <= '9' ? 0 : UINT64_MAX;
    for (; *text >= '0' && *text <= '9'; text++)
        limit = limit * 10 + (uint64_t)(*text - '0');
    return limit;
}

uint64_t size_limit_read(void)
{
    if (!capabilities.has_unix_limits)
        return UINT64_MAX;
    /* A forked process starts with its parent's id here. */
    uint32_t id = __atomic_load_n(&known_unix_id, __ATOMIC_RELAXED);
    if (!is_own(id))
        id = find_unix_id();
    __atomic_store_n(&known_unix_id, id, __ATOMIC_RELAXED);
    WCHAR path[PATH_UNITS];
    char limits[TEXT_BYTES] = "";
    read_start(make_path(path, PROC, id, L"\\limits"), limits);
    return parse_limit(limits);
}

bool size_limit_allows(HANDLE file, uint64_t bytes)
{
    LARGE_INTEGER size = {.QuadPart = 0};
    LARGE_INTEGER position = {.QuadPart = 0};
    if (!capabilities.has_unix_limits || GetFileType(file) != FILE_TYPE_DISK)
        return true;
    /* The write goes to one or the other, according to how the file was opened. */
    GetFileSizeEx(file, &size);
    SetFilePointerEx(file, position, &position, FILE_CURRENT);
    return max_u64((uint64_t)size.QuadPart, (uint64_t)position.QuadPart) + bytes <=
           size_limit_read();
}
