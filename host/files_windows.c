/* host/files_windows.c: files and paths on Windows. */
#include "host/windows_shared.h"

#include "base/bytes.h"
#include "support/arena.h"
#include "win/size_limit.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

enum { MAX_NAME_TRIES = 1000, MAX_WRITE_BYTES = 1 << 24, MAX_PATH_UNITS = 32768 };

const char *host_from_wide(const WCHAR *units)
{
    struct text text = {0};
    text_add_utf16(&text, units, wcslen(units));
    return arena_take(&text);
}

static WCHAR *keep_units(struct vector *units)
{
    size_t bytes = units->count * sizeof(WCHAR);
    WCHAR *copy = memcpy(arena_alloc(bytes), units->items, bytes);
    vector_free(units);
    return copy;
}

WCHAR *host_to_wide(const char *string)
{
    struct vector units = {0};
    need_memory(text_to_utf16(&units, string));
    return keep_units(&units);
}

const WCHAR *wide_path(const char *path)
{
    struct vector units = {0};
    need_memory(path_to_wide(&units, host_absolute_path(path)));
    return keep_units(&units);
}

int host_last_error(void)
{
    switch (GetLastError()) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_DRIVE:
    case ERROR_INVALID_NAME:
    case ERROR_BAD_PATHNAME:
    case ERROR_BAD_NETPATH:
    case ERROR_BAD_NET_NAME:
        return ENOENT;
    case ERROR_ACCESS_DENIED:
    case ERROR_SHARING_VIOLATION:
    case ERROR_LOCK_VIOLATION:
    case ERROR_USER_MAPPED_FILE:
        return EACCES;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
        return ENOSPC;
    case ERROR_NOT_ENOUGH_MEMORY:
    case ERROR_OUTOFMEMORY:
        return ENOMEM;
    case ERROR_BAD_EXE_FORMAT:
    case ERROR_EXE_MACHINE_TYPE_MISMATCH:
        return ENOEXEC;
    case ERROR_WRITE_PROTECT:
        return EROFS;
    case ERROR_FILENAME_EXCED_RANGE:
        return ENAMETOOLONG;
    case ERROR_CANT_ACCESS_FILE: /* a link that only CreateProcess can follow */
        return EXDEV;
    case ERROR_FILE_EXISTS:
        return EEXIST;
    default:
        return EIO;
    }
}

const char *host_variable(const char *name)
{
    struct text value = {0};
    return environment_read(&value, name) ? arena_take(&value) : NULL;
}

/* Opens folders too, and files that a running program is writing. */
static HANDLE open_shared(const char *path, DWORD access)
{
    return CreateFileW(wide_path(path), access,
                       FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL, OPEN_EXISTING,
                       FILE_FLAG_BACKUP_SEMANTICS, NULL);
}

/* The full name of NUL, CON or a pipe starts so. */
static bool is_device(const char *path)
{
    return text_starts_caseless(host_absolute_path(path), "\\\\.\\");
}

static int check_ordinary(const char *path)
{
    if (is_device(path))
        return ENODEV;
    DWORD attributes = GetFileAttributesW(wide_path(path));
    if (attributes == INVALID_FILE_ATTRIBUTES)
        return host_last_error();
    return attributes & FILE_ATTRIBUTE_DIRECTORY ? EISDIR : 0;
}

bool host_exists(const char *path)
{
    return !is_device(path) && GetFileAttributesW(wide_path(path)) != INVALID_FILE_ATTRIBUTES;
}

static int map_whole(struct host_file *file, HANDLE handle, uint64_t size, uint64_t max_bytes)
{
    if (size > max_bytes)
        return EFBIG;
    HANDLE mapping =
        CreateFileMappingW(handle, NULL, PAGE_READONLY, (DWORD)(size >> 32), (DWORD)size, NULL);
    const void *bytes = mapping ? MapViewOfFile(mapping, FILE_MAP_READ, 0, 0, 0) : NULL;
    int error = bytes ? 0 : host_last_error();
    if (bytes)
        *file = (struct host_file){bytes, (size_t)size};
    if (mapping)
        CloseHandle(mapping);
    return error;
}

/* Into a view of the paging file, which host_unmap frees like any other. */
void *host_blank(struct host_file *file, size_t size)
{
    HANDLE mapping = CreateFileMappingW(INVALID_HANDLE_VALUE, NULL, PAGE_READWRITE,
                                        (DWORD)((uint64_t)size >> 32), (DWORD)size, NULL);
    if (!mapping)
        return NULL;
    void *bytes = MapViewOfFile(mapping, FILE_MAP_WRITE, 0, 0, 0);
    CloseHandle(mapping);
    if (bytes)
        *file = (struct host_file){bytes, size};
    return bytes;
}

static int copy_start(struct host_file *file, HANDLE handle, uint64_t size, uint64_t max_bytes)
{
    DWORD wanted = (DWORD)min_u64(min_u64(size, max_bytes), MAXDWORD);
    DWORD got = 0;
    void *bytes = host_blank(file, wanted);
    if (!bytes)
        return ENOMEM;
    int error = ReadFile(handle, bytes, wanted, &got, NULL) ? 0 : host_last_error();
    if (!error && got == wanted)
        return 0;
    host_unmap(file);
    return error ? error : EAGAIN;
}

static int load(struct host_file *file, const char *path, uint64_t max_bytes,
                int (*take)(struct host_file *, HANDLE, uint64_t size, uint64_t max_bytes))
{
    *file = (struct host_file){0};
    int error = *path ? check_ordinary(path) : ENOENT;
    if (error)
        return error;
    HANDLE handle = open_shared(path, GENERIC_READ);
    if (handle == INVALID_HANDLE_VALUE)
        return host_last_error();
    LARGE_INTEGER size = {.QuadPart = 0};
    if (!GetFileSizeEx(handle, &size))
        error = host_last_error();
    else if (size.QuadPart > 0)
        error = take(file, handle, (uint64_t)size.QuadPart, max_bytes);
    CloseHandle(handle);
    return error;
}

int host_map_within(struct host_file *file, const char *path, uint64_t max_bytes)
{
    return load(file, path, max_bytes, map_whole);
}

int host_read(struct host_file *file, const char *path, uint64_t max_bytes)
{
    return load(file, path, max_bytes, copy_start);
}

void host_unmap(struct host_file *file)
{
    if (file->size)
        UnmapViewOfFile(file->bytes);
    *file = (struct host_file){0};
}

FILE *host_open(const char *path, const char *mode)
{
    return _wfopen(wide_path(path), host_to_wide(mode));
}

static bool identify(const char *path, BY_HANDLE_FILE_INFORMATION *facts)
{
    HANDLE handle = is_device(path) ? INVALID_HANDLE_VALUE : open_shared(path, 0);
    if (handle == INVALID_HANDLE_VALUE)
        return false;
    bool known = GetFileInformationByHandle(handle, facts);
    CloseHandle(handle);
    return known;
}

/* The time too, since not every file system gives each file an index of its own. Wine gives the
   last write as the time of creation, so that of `b` need only lie between two readings of `a`. */
bool host_same_file(const char *a, const char *b)
{
    BY_HANDLE_FILE_INFORMATION first;
    BY_HANDLE_FILE_INFORMATION second;
    BY_HANDLE_FILE_INFORMATION first_again;
    return identify(a, &first) && identify(b, &second) && identify(a, &first_again) &&
           first.dwVolumeSerialNumber == second.dwVolumeSerialNumber &&
           first.nFileIndexHigh == second.nFileIndexHigh &&
           first.nFileIndexLow == second.nFileIndexLow &&
           CompareFileTime(&first.ftCreationTime, &second.ftCreationTime) <= 0 &&
           CompareFileTime(&second.ftCreationTime, &first_again.ftCreationTime) <= 0;
}

static int write_all(HANDLE handle, const char *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        DWORD written = 0;
        DWORD part = size - done < MAX_WRITE_BYTES ? (DWORD)(size - done) : MAX_WRITE_BYTES;
        if (!WriteFile(handle, bytes + done, part, &written, NULL))
            return host_last_error();
        done += written;
    }
    return 0;
}

int host_write_new(const char *stem, const void *bytes, size_t size, const char **path)
{
    static uint32_t serial;
    if (size && nt_open() && size > size_limit_read())
        return EFBIG;
    int error = EEXIST;
    for (uint32_t tries = 0; error == EEXIST && tries < MAX_NAME_TRIES; tries++) {
        const char *name = arena_format("%s.%lx-%x", stem, GetCurrentProcessId(), serial++);
        HANDLE handle = CreateFileW(wide_path(name), GENERIC_WRITE, 0, NULL, CREATE_NEW,
                                    FILE_ATTRIBUTE_NORMAL, NULL);
        if (handle == INVALID_HANDLE_VALUE) {
            error = host_last_error();
            continue;
        }
        error = write_all(handle, bytes, size);
        if (!CloseHandle(handle) && !error)
            error = host_last_error();
        if (error)
            host_remove(name);
        else
            *path = name;
    }
    return error;
}

int host_check_replaceable(const char *path)
{
    int error = check_ordinary(path);
    return error == ENOENT ? 0 : error;
}

int host_replace(const char *from, const char *to)
{
    return file_move(host_absolute_path(from), host_absolute_path(to)) ? 0 : host_last_error();
}

void host_remove(const char *path)
{
    DeleteFileW(wide_path(path));
}

const char *host_temporary_folder(void)
{
    static WCHAR folder[MAX_PATH_UNITS];
    const char *chosen = host_variable("TMPDIR");
    if (chosen && *chosen && host_exists(chosen))
        return chosen;
    DWORD length = GetTempPathW(MAX_PATH_UNITS, folder);
    if (!length || length >= MAX_PATH_UNITS)
        return ".";
    folder[length - 1] = 0; /* a backslash */
    return host_from_wide(folder);
}

const char *host_cache_folder(void)
{
    const char *caches = host_variable("LOCALAPPDATA");
    return caches && *caches ? arena_format("%s\\tickprof", caches) : NULL;
}

void host_make_folders(const char *folder)
{
    path_make_folders(host_absolute_path(arena_format("%s\\", folder)));
}

static int64_t seconds_of(FILETIME moment)
{
    return (int64_t)(((uint64_t)moment.dwHighDateTime << 32 | moment.dwLowDateTime) / 10000000);
}

uint64_t host_age_seconds(const char *path)
{
    WIN32_FILE_ATTRIBUTE_DATA facts;
    FILETIME now;
    if (!GetFileAttributesExW(wide_path(path), GetFileExInfoStandard, &facts))
        return UINT64_MAX;
    GetSystemTimeAsFileTime(&now);
    int64_t age = seconds_of(now) - seconds_of(facts.ftLastWriteTime);
    return age < -60 ? UINT64_MAX : age < 0 ? 0 : (uint64_t)age;
}

const char *host_find_in(const char *folder, const char *name)
{
    const char *path = arena_format("%s\\%s", folder, name);
    return host_exists(path) ? path : NULL;
}

const char *host_local_path(const char *windows_path)
{
    const char *path = windows_path;
    if (text_starts_caseless(path, "\\\\?\\") || text_starts_caseless(path, "\\??\\")) {
        path += 4;
        if (text_starts_caseless(path, "UNC\\"))
            path = arena_format("\\%s", path + 3);
        else if (*path && path[1] != ':')
            path = arena_format("\\\\?\\%s", path);
    }
    bool has_drive = isalpha((unsigned char)path[0]) && path[1] == ':';
    return (has_drive || text_starts_caseless(path, "\\\\")) && host_exists(path) ? path : NULL;
}

const char *host_windows_path(const char *path)
{
    return host_absolute_path(path);
}

const char *host_own_folder(void)
{
    static WCHAR wide[MAX_PATH_UNITS];
    /* The final name, for a link such as a package manager makes. */
    bool named = GetModuleFileNameW(NULL, wide, MAX_PATH_UNITS - 1);
    const char *path = named ? host_from_wide(wide) : "";
    if (named && GetFileAttributesW(wide) & FILE_ATTRIBUTE_REPARSE_POINT) {
        HANDLE handle = open_shared(path, 0);
        if (GetFinalPathNameByHandleW(handle, wide, MAX_PATH_UNITS - 1, 0))
            path = host_from_wide(wide);
        CloseHandle(handle);
    }
    size_t length = (size_t)(text_file_name(path) - path);
    return length ? host_absolute_path(arena_string(path, length - 1)) : ".";
}

const char *host_absolute_path(const char *path)
{
    struct text absolute = {0};
    return path_make_absolute(&absolute, path) ? arena_take(&absolute) : path;
}

const char *host_short_path(const char *path)
{
    const char *absolute = host_absolute_path(path);
    const char *here = host_absolute_path(".\\");
    return text_starts_caseless(absolute, here) ? absolute + strlen(here) : absolute;
}

const char *host_search_path(const char *name, bool (*accept)(const char *path))
{
    for (const char *rest = host_variable("PATH"); rest && *(rest += strspn(rest, ";\""));) {
        size_t length = strcspn(rest, ";\"");
        const char *path = arena_format("%.*s\\%s", (int)length, rest, name);
        if (accept(path))
            return path;
        rest += length;
    }
    return NULL;
}
