/* launch/program.c: finds a program, and tells why it cannot start. */
#include "launch/program.h"

#include "launch/request.h"
#include "pe/pe.h"
#include "win/files.h"

#include <string.h>

enum { MAX_PATH_UNITS = 32768, MAX_DLLS = 1024 };

/* `folders` is a list as in PATH, or NULL for the system's own order. */
static bool search(struct text *path, const char *folders, const char *name)
{
    static WCHAR found[MAX_PATH_UNITS];
    struct vector wide_folders = {0};
    struct vector wide_name = {0};
    DWORD length = 0;
    if ((!folders || text_to_utf16(&wide_folders, folders)) && text_to_utf16(&wide_name, name))
        length =
            SearchPathW(wide_folders.items, wide_name.items, NULL, MAX_PATH_UNITS, found, NULL);
    vector_free(&wide_folders);
    vector_free(&wide_name);
    if (!length || length >= MAX_PATH_UNITS || GetFileAttributesW(found) & FILE_ATTRIBUTE_DIRECTORY)
        return false;
    text_add_utf16(path, found, length);
    return true;
}

static void check(const char *path, const char *name)
{
    struct pe_image image;
    size_t size = 0;
    const void *bytes = file_map(path, &size);
    if (!bytes && GetLastError() == ERROR_ACCESS_DENIED)
        launch_fail("cannot read ", name, ": ", ERROR_ACCESS_DENIED);
    /* An app execution alias cannot be read, yet it starts. */
    if (!bytes && GetLastError() == ERROR_CANT_ACCESS_FILE)
        return;
    enum pe_status status = bytes ? pe_open(&image, bytes, size, PE_ON_DISK) : PE_FOREIGN;
    if (status == PE_FOREIGN)
        launch_fail("", name,
                    " is not a Windows program (no PE file); for a script, run its interpreter, as "
                    "in 'cmd /c'",
                    0);
    if (status == PE_DAMAGED)
        launch_fail("", name, " is damaged or cut short; build or copy it again", 0);
    if (image.characteristics & PE_FILE_DLL)
        launch_fail("", name, " is a DLL; run a program that loads it", 0);
    if (image.machine != PE_MACHINE_I386 && image.machine != PE_MACHINE_AMD64)
        launch_fail("", name,
                    " is for an unsupported architecture; tickprof profiles x86_64 and i686", 0);
    UnmapViewOfFile(bytes);
}

void program_find(struct text *path, const char *name, const char *if_not_found)
{
    struct text folders = {0};
    struct text exe = {0};
    text_add(&folders, ".;");
    if (text_file_name(name) == name)
        environment_read(&folders, "PATH");
    text_add_all(&exe, name, ".exe", NULL);
    bool has_extension = !text_lacks(text_file_name(name), ".");
    bool is_found = search(path, text_string(&folders), has_extension ? name : text_string(&exe)) ||
                    search(path, text_string(&folders), has_extension ? text_string(&exe) : name);
    if (!is_found && if_not_found)
        launch_fail(if_not_found, "", "", 0);
    if (!is_found)
        launch_fail("cannot find the program '", name,
                    text_file_name(name) == name ? "' in this folder or on the PATH"
                                                 : "': no such file",
                    0);
    text_free(&folders);
    text_free(&exe);
    check(text_string(path), name);
}

static bool note_cygwin(void *found, const struct pe_import *import)
{
    *(bool *)found = text_same_caseless(import->dll_name, "cygwin1.dll") ||
                     text_same_caseless(import->dll_name, "msys-2.0.dll");
    return !*(bool *)found;
}

static void each_import(const char *path, bool (*visit)(void *, const struct pe_import *),
                        void *context)
{
    struct pe_image image;
    size_t size = 0;
    const void *bytes = file_map(path, &size);
    if (!bytes)
        return;
    if (pe_open(&image, bytes, size, PE_ON_DISK) == PE_OK)
        pe_each_import(&image, PE_IMPORTS, visit, context);
    UnmapViewOfFile(bytes);
}

bool program_is_cygwins(const char *path)
{
    bool found = false;
    each_import(path, note_cygwin, &found);
    return found;
}

struct dll_search {
    struct text folder;
    struct text seen; /* each name is terminated */
    uint32_t seen_count;
    struct text *missing;
};

static void search_imports(struct dll_search *state, const char *path);

static bool check_import(void *context, const struct pe_import *import)
{
    struct dll_search *state = context;
    const char *seen = text_string(&state->seen);
    for (size_t at = 0; at < state->seen.bytes.count; at += strlen(seen + at) + 1)
        if (text_same_caseless(seen + at, import->dll_name))
            return true;
    text_add_bytes(&state->seen, import->dll_name, strlen(import->dll_name) + 1);
    if (text_starts_caseless(import->dll_name, "api-ms-") ||
        text_starts_caseless(import->dll_name, "ext-ms-"))
        return true;
    struct text path = {0};
    if (search(&path, text_string(&state->folder), import->dll_name) ||
        search(&path, NULL, import->dll_name))
        search_imports(state, text_string(&path));
    else
        text_add(state->missing, import->dll_name);
    text_free(&path);
    return !state->missing->bytes.count;
}

static void search_imports(struct dll_search *state, const char *path)
{
    if (state->seen_count++ < MAX_DLLS)
        each_import(path, check_import, state);
}

bool program_find_missing_dll(struct text *name, const char *path)
{
    struct dll_search state = {.missing = name};
    text_add_bytes(&state.folder, path, (size_t)(text_file_name(path) - path));
    search_imports(&state, path);
    text_free(&state.folder);
    text_free(&state.seen);
    return name->bytes.count > 0;
}
