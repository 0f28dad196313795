/* win/launch_config.c: orders in shared memory. */
#include "win/launch_config.h"

#include <string.h>

_Static_assert(sizeof(struct orders) == ORDERS_BYTES, "the same on every architecture");

static bool name_object(struct vector *wide, const char *prefix, uint32_t process_id)
{
    struct text name = {0};
    text_add_all(&name, "Local\\tickprof-", prefix, NULL);
    text_add_number(&name, process_id);
    bool named = !name.failed && text_to_utf16(wide, text_string(&name));
    text_free(&name);
    return named;
}

static struct orders_view map(uint32_t process_id, bool make)
{
    struct vector name = {0};
    struct orders_view view = {0};
    if (name_object(&name, "orders-", process_id))
        view.section = make ? CreateFileMappingW(INVALID_HANDLE_VALUE, NULL, PAGE_READWRITE, 0,
                                                 ORDERS_BYTES, name.items)
                            : OpenFileMappingW(FILE_MAP_WRITE, FALSE, name.items);
    DWORD error = GetLastError();
    if (view.section && !(make && error == ERROR_ALREADY_EXISTS))
        view.orders = MapViewOfFile(view.section, FILE_MAP_WRITE, 0, 0, ORDERS_BYTES);
    if (!view.orders)
        orders_close(&view);
    vector_free(&name);
    SetLastError(error);
    return view;
}

struct orders_view orders_make(uint32_t process_id)
{
    return map(process_id, true);
}

struct orders_view orders_open(uint32_t process_id)
{
    return map(process_id, false);
}

void orders_close(struct orders_view *view)
{
    if (view->orders)
        UnmapViewOfFile(view->orders);
    if (view->section)
        CloseHandle(view->section);
    *view = (struct orders_view){0};
}

bool orders_hand_over(const struct orders_view *view, HANDLE process)
{
    HANDLE theirs = NULL;
    return DuplicateHandle(NT_THIS_PROCESS, view->section, process, &theirs, 0, FALSE,
                           DUPLICATE_SAME_ACCESS) != 0;
}

static size_t used_bytes(const struct orders *orders)
{
    size_t at = 0;
    while (orders->strings[at])
        at += strlen(orders->strings + at) + 1;
    return at;
}

void orders_copy_strings(struct orders *to, const struct orders *from)
{
    memcpy(to->strings, from->strings, used_bytes(from));
}

bool orders_add(struct orders *orders, const char *name, const char *value)
{
    size_t at = used_bytes(orders);
    size_t name_length = strlen(name);
    size_t value_bytes = strlen(value) + 1;

    if (name_length + 1 + value_bytes >= sizeof orders->strings - at)
        return false;
    memcpy(orders->strings + at, name, name_length + 1);
    orders->strings[at + name_length] = '=';
    memcpy(orders->strings + at + name_length + 1, value, value_bytes);
    return true;
}

const char *orders_get(const struct orders *orders, const char *name)
{
    const char *value = NULL;
    const char *end = orders->strings + sizeof orders->strings - 1;
    size_t length = strlen(name);
    for (const char *at = orders->strings; !*end && at < end && *at; at += strlen(at) + 1)
        if (text_starts_caseless(at, name) && at[length] == '=')
            value = at + length + 1;
    return value;
}

HANDLE orders_marker(uint32_t process_id, bool make)
{
    struct vector name = {0};
    HANDLE marker = NULL;
    if (name_object(&name, "", process_id))
        marker = make ? CreateEventW(NULL, TRUE, FALSE, name.items)
                      : OpenEventW(SYNCHRONIZE, FALSE, name.items);
    vector_free(&name);
    return marker;
}
