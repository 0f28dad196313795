/* win/file_names.c: asks ntdll for a handle's file, and turns NT names into paths. */
#include "win/file_names.h"

#include "base/bytes.h"
#include "base/memory.h"

#include <string.h>

enum { ANSWER_BYTES = 16384, DRIVE_COUNT = 26 };

typedef NTSTATUS NTAPI query_function(HANDLE, IO_STATUS_BLOCK *, void *, ULONG, ULONG);

static query_function *query_file, *query_volume;
static NTSTATUS(NTAPI *open_link)(HANDLE *, ACCESS_MASK, OBJECT_ATTRIBUTES *);
static NTSTATUS(NTAPI *query_link)(HANDLE, UNICODE_STRING *, ULONG *);
static WCHAR(NTAPI *to_upper)(WCHAR);

#define FIND(pointer, name) ((pointer) = (__typeof__(pointer))nt_find(L"ntdll.dll", name))

bool file_names_open(void)
{
    return FIND(query_file, "NtQueryInformationFile") &&
           FIND(query_volume, "NtQueryVolumeInformationFile") &&
           FIND(open_link, "NtOpenSymbolicLinkObject") &&
           FIND(query_link, "NtQuerySymbolicLinkObject") && FIND(to_upper, "RtlUpcaseUnicodeChar");
}

static WCHAR upper(WCHAR unit)
{
    return unit >= 0x80 ? to_upper(unit) : unit >= 'a' && unit <= 'z' ? unit - 'a' + 'A' : unit;
}

uint64_t file_name_hash(const struct vector *path)
{
    uint64_t hash = 1;
    for (size_t i = 0; i < path->count; i++)
        hash = hash_mix(hash, upper(((const WCHAR *)path->items)[i]));
    return hash;
}

bool file_name_has_at(const struct vector *name, size_t start, const char *letters)
{
    const WCHAR *units = name->items;
    for (; *letters; letters++, start++)
        if (start >= name->count || upper(units[start]) != upper((WCHAR)*letters))
            return false;
    return true;
}

static bool is_under(const struct vector *name, const char *folder)
{
    size_t length = strlen(folder);
    return file_name_has_at(name, 0, folder) &&
           (name->count == length || file_name_has_at(name, length, "\\"));
}

static void drop_start(struct vector *name, size_t count)
{
    WCHAR *units = name->items;
    name->count -= count;
    memmove(units, units + count, name->count * sizeof *units);
}

/* Returns the length of the device that a drive stands for, if the name is on it; or else 0. */
static size_t length_on_drive(const struct vector *name, WCHAR letter)
{
    WCHAR drive[] = {'\\', '?', '?', '\\', letter, ':'};
    WCHAR device[64];
    UNICODE_STRING link = {sizeof drive, sizeof drive, drive};
    UNICODE_STRING target = {0, sizeof device, device};
    OBJECT_ATTRIBUTES attributes = {.Length = sizeof attributes, .ObjectName = &link};
    HANDLE handle = NULL;
    if (!NT_SUCCESS(open_link(&handle, GENERIC_READ, &attributes)))
        return 0;
    bool is_known = NT_SUCCESS(query_link(handle, &target, NULL));
    nt.close(handle);
    size_t length = target.Length / sizeof *device;
    return is_known && length > 2 && file_name_has_at(name, length, "\\") &&
                   memcmp(name->items, device, target.Length) == 0
               ? length
               : 0;
}

/* Turns \Device\HarddiskVolume3\name into C:\name. A volume with no letter stays as it is. */
static void put_drive(struct vector *name)
{
    static uint32_t latest = 'C' - 'A';
    uint32_t first = __atomic_load_n(&latest, __ATOMIC_RELAXED);
    for (uint32_t i = 0; i < DRIVE_COUNT; i++) {
        uint32_t drive = (first + i) % DRIVE_COUNT;
        size_t length = length_on_drive(name, (WCHAR)('A' + drive));
        if (!length)
            continue;
        drop_start(name, length - 2);
        memcpy(name->items, (WCHAR[]){(WCHAR)('A' + drive), ':'}, 2 * sizeof(WCHAR));
        __atomic_store_n(&latest, drive, __ATOMIC_RELAXED);
        return;
    }
}

enum file_kind file_name_from_nt(struct vector *name)
{
    static const struct {
        const char *folder;
        enum file_kind kind;
    } kinds[] = {{"\\??\\pipe", FILE_IS_PIPE},       {"\\Device\\NamedPipe", FILE_IS_PIPE},
                 {"\\Device\\Afd", FILE_IS_SOCKET},  {"\\Device\\ConDrv", FILE_IS_CONSOLE},
                 {"\\??\\CON", FILE_IS_CONSOLE},     {"\\??\\CONIN$", FILE_IS_CONSOLE},
                 {"\\??\\CONOUT$", FILE_IS_CONSOLE}, {"\\??\\NUL", FILE_IS_DEVICE},
                 {"\\Device\\Null", FILE_IS_DEVICE}};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (is_under(name, kinds[i].folder))
            return kinds[i].kind;
    WCHAR *units = name->items;
    bool is_unc = file_name_has_at(name, 0, "\\??\\UNC\\");
    if (is_unc || file_name_has_at(name, 0, "\\Device\\Mup\\")) {
        drop_start(name, strlen(is_unc ? "\\??\\UNC" : "\\Device\\Mup") - 1);
        units[0] = '\\';
    } else if (file_name_has_at(name, 0, "\\??\\") && file_name_has_at(name, 5, ":\\")) {
        drop_start(name, strlen("\\??\\"));
        units[0] = upper(units[0]);
    } else if (file_name_has_at(name, 0, "\\??\\")) {
        units[1] = '\\';
    } else if (file_name_has_at(name, 0, "\\Device\\")) {
        put_drive(name);
    }
    while (name->count > strlen("C:\\") && units[name->count - 1] == '\\')
        name->count--;
    return name->count ? FILE_HAS_PATH : FILE_IS_UNKNOWN;
}

static bool add_units(struct vector *path, const WCHAR *units, size_t bytes)
{
    void *place = bytes ? vector_extend(path, bytes / sizeof *units, sizeof *units) : NULL;
    return place && memcpy(place, units, bytes - bytes % sizeof *units);
}

/* The object's name keeps any short names (PROGRA~1) that the file was opened by. */
static void lengthen(HANDLE handle, struct vector *path, void *answer)
{
    enum { NORMALIZED_NAME = 48 };
    const FILE_NAME_INFORMATION *name = answer;
    IO_STATUS_BLOCK block;
    size_t count = path->count;
    if (!file_name_has_at(path, 1, ":\\") ||
        !NT_SUCCESS(query_file(handle, &block, answer, ANSWER_BYTES, NORMALIZED_NAME)))
        return;
    path->count = strlen("C:");
    if (!add_units(path, name->FileName, name->FileNameLength))
        path->count = count;
}

static enum file_kind name_object(HANDLE handle, struct vector *path, bool is_on_disk)
{
    enum { OBJECT_NAME = 1 };
    UNICODE_STRING *name = memory_alloc(ANSWER_BYTES);
    bool is_named = name &&
                    NT_SUCCESS(nt.query_object(handle, OBJECT_NAME, name, ANSWER_BYTES, NULL)) &&
                    add_units(path, name->Buffer, name->Length);
    bool is_by_device = file_name_has_at(path, 0, "\\Device\\");
    enum file_kind kind = is_named ? file_name_from_nt(path) : FILE_IS_UNKNOWN;
    if (kind == FILE_HAS_PATH && is_on_disk && is_by_device)
        lengthen(handle, path, name);
    memory_free(name, ANSWER_BYTES);
    return kind;
}

enum file_kind file_name_of_handle(HANDLE handle, struct vector *path)
{
    enum { DEVICE_INFORMATION = 4 };
    enum {
        CD = 2,
        CD_FILES,
        DFS = 6,
        DISK,
        DISK_FILES,
        PIPE = 0x11,
        NETWORK,
        NETWORK_FILES = 0x14,
        VIRTUAL_DISK = 0x24,
        CONSOLE = 0x50
    };
    ULONG type_and_traits[2];
    IO_STATUS_BLOCK block;
    if (!NT_SUCCESS(query_volume(handle, &block, type_and_traits, sizeof type_and_traits,
                                 DEVICE_INFORMATION)))
        return FILE_IS_UNKNOWN;
    switch (type_and_traits[0]) {
    case CD:
    case CD_FILES:
    case DFS:
    case DISK:
    case DISK_FILES:
    case NETWORK_FILES:
    case VIRTUAL_DISK:
        return name_object(handle, path, true);
    case PIPE: /* a socket calls itself one too */
    case NETWORK:
        return name_object(handle, path, false) == FILE_IS_SOCKET ? FILE_IS_SOCKET : FILE_IS_PIPE;
    case CONSOLE:
        return FILE_IS_CONSOLE;
    default:
        return FILE_IS_DEVICE;
    }
}

bool file_is_overlapped(HANDLE handle)
{
    ULONG mode = 0;
    IO_STATUS_BLOCK block;
    return !NT_SUCCESS(query_file(handle, &block, &mode, sizeof mode, FileModeInformation)) ||
           !(mode & (FILE_SYNCHRONOUS_IO_ALERT | FILE_SYNCHRONOUS_IO_NONALERT));
}
