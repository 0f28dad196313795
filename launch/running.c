/* launch/running.c: looks through the machine's processes for a program's name. */
#include "launch/running.h"

#include "launch/request.h"

#include <tlhelp32.h>

enum { MAX_LISTED = 20 };

static bool is_named(const WCHAR *exe, const char *name, const char *suffix)
{
    struct text whole = {0};
    struct vector wide = {0};
    text_add_all(&whole, name, suffix, NULL);
    bool is_same = text_to_utf16(&wide, text_string(&whole)) &&
                   CompareStringOrdinal(exe, -1, wide.items, -1, TRUE) == CSTR_EQUAL;
    vector_free(&wide);
    text_free(&whole);
    return is_same;
}

static bool grants(uint32_t process_id, uint32_t access)
{
    HANDLE process = OpenProcess(access, FALSE, process_id);
    return process && CloseHandle(process);
}

uint32_t running_find(const char *name, uint32_t access)
{
    HANDLE snapshot = CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0);
    if (snapshot == INVALID_HANDLE_VALUE)
        launch_fail("cannot list the processes to find '", name, "': ", GetLastError());
    PROCESSENTRY32W entry = {.dwSize = sizeof entry};
    struct text choices = {0};
    uint32_t found = 0;
    uint32_t open_count = 0;
    for (BOOL more = Process32FirstW(snapshot, &entry); more;
         more = Process32NextW(snapshot, &entry)) {
        if (!is_named(entry.szExeFile, name, "") && !is_named(entry.szExeFile, name, ".exe"))
            continue;
        bool is_open = grants(entry.th32ProcessID, access);
        found = is_open || !found ? entry.th32ProcessID : found;
        if (is_open && ++open_count <= MAX_LISTED) {
            text_add(&choices, open_count == 1 ? "'; give one of their ids: " : ", ");
            text_add_number(&choices, entry.th32ProcessID);
        }
    }
    CloseHandle(snapshot);
    if (!found)
        launch_fail("no running program is named '", name,
                    "'; give its exe's name or its decimal Windows id, as tasklist shows them", 0);
    text_add(&choices, open_count > MAX_LISTED ? ", and more" : "");
    if (open_count > 1)
        launch_fail("several running programs are named '", name, text_string(&choices), 0);
    text_free(&choices);
    return found;
}
