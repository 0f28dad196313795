/* win/launch_config.c: a launch config in shared memory. */
#include "win/launch_config.h"

#include "base/runtime_version.h"
#include "win/files.h"
#include "win/size_limit.h"

#include <string.h>

_Static_assert(sizeof(struct launch_config) == LAUNCH_CONFIG_BYTES,
               "the same on every architecture");

static bool name_object(struct vector *wide, const char *prefix, uint32_t process_id)
{
    struct text name = {0};
    text_add_all(&name, "Local\\tickprof-", prefix, NULL);
    text_add_number(&name, process_id);
    if (*prefix) { /* all but the marker, which must keep two releases from one process */
        text_add(&name, "-");
        text_add_number(&name, RUNTIME_VERSION);
    }
    bool named = !name.failed && text_to_utf16(wide, text_string(&name));
    text_free(&name);
    return named;
}

void *launch_share(const char *prefix, uint32_t process_id, bool make, uint32_t bytes,
                   HANDLE *section)
{
    struct vector name = {0};
    void *view = NULL;
    *section = NULL;
    if (name_object(&name, prefix, process_id))
        *section = make ? CreateFileMappingW(INVALID_HANDLE_VALUE, NULL, PAGE_READWRITE, 0, bytes,
                                             name.items)
                        : OpenFileMappingW(FILE_MAP_WRITE, FALSE, name.items);
    DWORD error = GetLastError();
    if (*section && !(make && error == ERROR_ALREADY_EXISTS))
        view = MapViewOfFile(*section, FILE_MAP_WRITE, 0, 0, bytes);
    if (*section && !view) {
        CloseHandle(*section);
        *section = NULL;
    }
    vector_free(&name);
    SetLastError(error);
    return view;
}

static struct launch_config_view map(uint32_t process_id, bool make)
{
    struct launch_config_view view = {0};
    view.config = launch_share("config-", process_id, make, LAUNCH_CONFIG_BYTES, &view.section);
    return view;
}

struct launch_config_view launch_config_make(uint32_t process_id)
{
    return map(process_id, true);
}

struct launch_config_view launch_config_make_for_child(uint32_t process_id,
                                                       const struct launch_config *parent)
{
    struct launch_config_view view = launch_config_make(process_id);
    if (view.config) {
        view.config->kind = LAUNCH_CHILD;
        view.config->filetime = parent->filetime;
        view.config->launcher_id = parent->launcher_id;
        view.config->delay_end_ns = parent->delay_end_ns;
        launch_config_copy_strings(view.config, parent);
    }
    return view;
}

struct launch_config_view launch_config_open(uint32_t process_id)
{
    return map(process_id, false);
}

void launch_config_close(struct launch_config_view *view)
{
    if (view->config)
        UnmapViewOfFile(view->config);
    if (view->section)
        CloseHandle(view->section);
    *view = (struct launch_config_view){0};
}

bool launch_config_hand_over(const struct launch_config_view *view, HANDLE process)
{
    HANDLE theirs = NULL;
    bool is_handed = DuplicateHandle(NT_THIS_PROCESS, view->section, process, &theirs, 0, FALSE,
                                     DUPLICATE_SAME_ACCESS) != 0;
    view->config->handed_handle = (uintptr_t)theirs;
    return is_handed;
}

static size_t used_bytes(const struct launch_config *config)
{
    size_t at = 0;
    while (config->strings[at])
        at += strlen(config->strings + at) + 1;
    return at;
}

void launch_config_copy_strings(struct launch_config *to, const struct launch_config *from)
{
    memcpy(to->strings, from->strings, used_bytes(from));
}

bool launch_config_add(struct launch_config *config, const char *name, const char *value)
{
    size_t at = used_bytes(config);
    size_t name_length = strlen(name);
    size_t value_bytes = strlen(value) + 1;

    if (name_length + 1 + value_bytes >= sizeof config->strings - at)
        return false;
    memcpy(config->strings + at, name, name_length + 1);
    config->strings[at + name_length] = '=';
    memcpy(config->strings + at + name_length + 1, value, value_bytes);
    return true;
}

const char *launch_config_get(const struct launch_config *config, const char *name)
{
    const char *value = NULL;
    const char *end = config->strings + sizeof config->strings - 1;
    size_t length = strlen(name);
    for (const char *at = config->strings; !*end && at < end && *at; at += strlen(at) + 1)
        if (text_starts_caseless(at, name) && at[length] == '=')
            value = at + length + 1;
    return value;
}

void launch_journal_add(const char *journal, const char *entry, DWORD disposition)
{
    struct text line = {0};
    DWORD written = 0;
    HANDLE file = file_open(journal, FILE_APPEND_DATA | SYNCHRONIZE,
                            FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, disposition);
    text_add_all(&line, entry, "\n", NULL);
    if (file && !line.failed && size_limit_allows(file, line.bytes.count))
        WriteFile(file, line.bytes.items, (DWORD)line.bytes.count, &written, NULL);
    if (file)
        CloseHandle(file);
    text_free(&line);
}

void launch_config_announce(struct launch_config *config, const char *stem)
{
    const char *journal = launch_config_get(config, LAUNCH_KEY_JOURNAL);
    launch_config_add(config, LAUNCH_KEY_STEM, stem);
    if (journal)
        launch_journal_add(journal, stem, OPEN_EXISTING);
}

HANDLE launch_marker(uint32_t process_id, bool make)
{
    struct vector name = {0};
    HANDLE marker = NULL;
    if (name_object(&name, "", process_id))
        marker = make ? CreateEventW(NULL, TRUE, FALSE, name.items)
                      : OpenEventW(SYNCHRONIZE, FALSE, name.items);
    vector_free(&name);
    return marker;
}
