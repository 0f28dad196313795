/* launch/recording_path.c: looks through the files that a process has mapped. This needs no help
   from its runtime, which may be of any release. */
#define PSAPI_VERSION 2 /* whose functions are in kernel32 */
#include "launch/recording_path.h"

#include "record/format.h"

#include <psapi.h>
#include <string.h>
#include <wchar.h>

enum { MAX_PATH_UNITS = 32768 };

static bool is_own_recording(HANDLE process, const MEMORY_BASIC_INFORMATION *region)
{
    struct record_header header;
    return region->Type == MEM_MAPPED && region->Protect == PAGE_READWRITE &&
           ReadProcessMemory(process, region->BaseAddress, &header, sizeof header, NULL) &&
           memcmp(header.magic, RECORD_MAGIC, sizeof header.magic) == 0 &&
           header.process_id == GetProcessId(process) && !(header.flags & RECORD_FINISHED);
}

/* A mapped file's name starts with its device, or under Wine with \??\, which needs no prefix.
   Opening it gives the name with a drive. */
static bool add_mapped_name(struct text *path, HANDLE process, void *address)
{
    static WCHAR name[MAX_PATH_UNITS];
    DWORD length = (DWORD)wcslen(wcscpy(name, L"\\\\?\\GLOBALROOT"));
    if (!GetMappedFileNameW(process, address, name + length, MAX_PATH_UNITS - length))
        return false;
    const WCHAR *start =
        wcsncmp(name + length, L"\\??\\", wcslen(L"\\??\\")) ? name : name + length;
    HANDLE file = CreateFileW(start, 0, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                              NULL, OPEN_EXISTING, 0, NULL);
    if (file == INVALID_HANDLE_VALUE)
        return false;
    length = GetFinalPathNameByHandleW(file, name, MAX_PATH_UNITS, VOLUME_NAME_DOS);
    CloseHandle(file);
    if (!length || length >= MAX_PATH_UNITS)
        return false;
    bool is_remote = wcsncmp(name, L"\\\\?\\UNC\\", wcslen(L"\\\\?\\UNC\\")) == 0;
    size_t skipped = wcslen(is_remote ? L"\\\\?\\UNC" : L"\\\\?\\");
    text_add(path, is_remote ? "\\" : "");
    text_add_utf16(path, name + skipped, length - skipped);
    return true;
}

bool recording_path_find(struct text *path, HANDLE process)
{
    MEMORY_BASIC_INFORMATION region;
    for (uintptr_t at = 0; VirtualQueryEx(process, (void *)at, &region, sizeof region);
         at += region.RegionSize) {
        if (is_own_recording(process, &region))
            return add_mapped_name(path, process, region.BaseAddress);
        if (at + region.RegionSize <= at)
            break;
    }
    return false;
}
