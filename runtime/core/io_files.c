/* runtime/core/io_files.c: a table of paths, by a hash that ignores case. */
#include "runtime/core/io_files.h"

#include "base/bytes.h"
#include "base/memory.h"
#include "runtime/core/io_handles.h"
#include "win/fault_guard.h"
#include "win/file_names.h"

#include <string.h>

enum { MAX_FILES = 100000, TABLE_SLOTS = 1 << 18 };

bool io_files_open(struct io_state *io)
{
    io->files = (struct io_file **)memory_alloc(TABLE_SLOTS * sizeof(void *));
    return io->files != NULL;
}

static size_t bytes_for(size_t length)
{
    return sizeof(struct io_file) + length * sizeof(WCHAR);
}

void io_files_close(struct io_state *io)
{
    for (size_t i = 0; io->files && i < TABLE_SLOTS; i++)
        if (io->files[i])
            memory_free(io->files[i], bytes_for(io->files[i]->length));
    memory_free((void *)io->files, TABLE_SLOTS * sizeof(void *));
    io->files = NULL;
}

static void erase_path(struct record_file *record)
{
    memset(record->path, 0, strlen(record->path));
}

void io_files_erase_paths(struct io_state *io)
{
    for (size_t i = 0; io->files && i < TABLE_SLOTS; i++) {
        const struct io_file *file = __atomic_load_n(&io->files[i], __ATOMIC_SEQ_CST);
        if (file)
            erase_path(file->record);
    }
}

struct io_file *io_file_of_kind(enum record_file_kind kind)
{
    static struct io_file kinds[] = {{.id = RECORD_UNNAMED_FILE}, {.id = RECORD_OTHER_FILES},
                                     {.id = RECORD_PIPE},         {.id = RECORD_CONSOLE},
                                     {.id = RECORD_SOCKET},       {.id = RECORD_DEVICE}};
    return &kinds[kind - RECORD_UNNAMED_FILE];
}

static struct io_file *make_file(struct profiler *profiler, const struct vector *path,
                                 uint64_t hash)
{
    uint32_t *count = &profiler->io.file_count;
    struct io_file *file = __atomic_load_n(count, __ATOMIC_RELAXED) < MAX_FILES
                               ? memory_alloc(bytes_for(path->count))
                               : NULL;
    if (!file)
        return NULL;
    *file =
        (struct io_file){.id = RECORD_FIRST_FILE + __atomic_fetch_add(count, 1, __ATOMIC_RELAXED),
                         .length = (uint32_t)path->count,
                         .hash = hash};
    memcpy(file + 1, path->items, path->count * sizeof(WCHAR));
    struct text record = {0};
    text_add_bytes(&record, (const char *)&(struct record_file){.id = file->id},
                   sizeof(struct record_file));
    if (profiler->settings.command_lines)
        text_add_utf16(&record, path->items, path->count);
    if (!record.failed)
        file->record = record_append_alone(&profiler->writer, RECORD_FILE, text_string(&record),
                                           record.bytes.count + 1);
    text_free(&record);
    if (file->record)
        return file;
    memory_free(file, bytes_for(path->count));
    return NULL;
}

/* A thread that loses a race for the same path leaves a record that nothing names. */
static struct io_file *intern(struct profiler *profiler, const struct vector *path)
{
    uint64_t hash = file_name_hash(path);
    struct io_file *made = NULL;
    struct io_file *found = NULL;
    for (size_t at = (size_t)hash; !found || found->hash != hash; at++) {
        struct io_file **slot = &profiler->io.files[at % TABLE_SLOTS];
        found = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
        if (!found && !made && !(made = make_file(profiler, path, hash)))
            return io_file_of_kind(RECORD_OTHER_FILES);
        if (!found && __atomic_compare_exchange_n(slot, &found, made, false, __ATOMIC_SEQ_CST,
                                                  __ATOMIC_ACQUIRE))
            found = made;
    }
    if (made && (made != found || !profiler->settings.command_lines))
        erase_path(made->record);
    if (made && made != found)
        memory_free(made, bytes_for(made->length));
    return found;
}

static struct io_file *file_of(struct profiler *profiler, enum file_kind kind,
                               const struct vector *path)
{
    static const enum record_file_kind kinds[] = {[FILE_IS_UNKNOWN] = RECORD_UNNAMED_FILE,
                                                  [FILE_IS_PIPE] = RECORD_PIPE,
                                                  [FILE_IS_CONSOLE] = RECORD_CONSOLE,
                                                  [FILE_IS_SOCKET] = RECORD_SOCKET,
                                                  [FILE_IS_DEVICE] = RECORD_DEVICE};
    return kind == FILE_HAS_PATH ? intern(profiler, path) : io_file_of_kind(kinds[kind]);
}

struct io_file *io_file_of_handle(struct profiler *profiler, HANDLE handle)
{
    struct vector path = {0};
    struct io_file *file = file_of(profiler, file_name_of_handle(handle, &path), &path);
    vector_free(&path);
    return file;
}

static bool add_units(struct vector *path, const void *units, size_t count)
{
    void *place = count ? vector_extend(path, count, sizeof(WCHAR)) : NULL;
    return !count || (place && fault_guard_copy(place, units, count * sizeof(WCHAR)));
}

static bool is_cygwin_variant(const struct vector *path, const struct io_file *stem)
{
    static const char *const suffixes[] = {".lnk", ".exe", ".exe.lnk"};
    for (size_t i = 0; stem && stem->record && i < COUNT_OF(suffixes); i++)
        if (path->count == stem->length + strlen(suffixes[i]) &&
            file_name_has_at(path, stem->length, suffixes[i]))
            return file_name_hash(&(struct vector){.items = path->items, stem->length}) ==
                   stem->hash;
    return false;
}

/* The current folder's handle is opened and closed inside ntdll, unseen, so what the system says of
   a folder is not kept. */
static struct io_file *folder_of(struct profiler *profiler, HANDLE folder)
{
    const struct io_handle *entry = io_handles_find(&profiler->io, folder);
    struct io_file *file = entry ? __atomic_load_n(&entry->file, __ATOMIC_ACQUIRE) : NULL;
    return file ? file : io_file_of_handle(profiler, folder);
}

struct io_file *io_file_named(struct profiler *profiler, HANDLE folder, const UNICODE_STRING *name,
                              const struct io_file *stem)
{
    UNICODE_STRING given = {0};
    if (name && !fault_guard_copy(&given, name, sizeof given))
        return io_file_of_kind(RECORD_UNNAMED_FILE);
    struct io_file *parent = folder ? folder_of(profiler, folder) : NULL;
    if (parent && (!parent->record || !given.Length))
        return parent;
    struct vector path = {0};
    bool is_whole = !parent || add_units(&path, parent + 1, parent->length);
    if (parent && is_whole && !file_name_has_at(&path, path.count - 1, "\\"))
        is_whole = add_units(&path, L"\\", 1);
    is_whole = is_whole && add_units(&path, given.Buffer, given.Length / sizeof(WCHAR));
    enum file_kind kind = is_whole ? file_name_from_nt(&path) : FILE_IS_UNKNOWN;
    struct io_file *file = is_cygwin_variant(&path, stem) ? NULL : file_of(profiler, kind, &path);
    vector_free(&path);
    return file;
}

/* The system's spelling may differ only in case, and is then the one to show. */
static void take_case(const struct io_file *file, const struct vector *path)
{
    struct text spelling = {0};
    text_add_utf16(&spelling, path->items, path->count);
    if (!spelling.failed && spelling.bytes.count == strlen(file->record->path))
        memcpy(file->record->path, text_string(&spelling), spelling.bytes.count);
    text_free(&spelling);
}

struct io_file *io_file_opened(struct profiler *profiler, struct io_file *file, HANDLE handle)
{
    struct io_file *real = file->record ? __atomic_load_n(&file->real, __ATOMIC_ACQUIRE) : file;
    if (real)
        return real;
    struct vector path = {0};
    real = file_of(profiler, file_name_of_handle(handle, &path), &path);
    if (real->id <= RECORD_OTHER_FILES)
        real = file;
    else if (real == file)
        take_case(file, &path);
    else
        file->record->same_as = real->id;
    __atomic_store_n(&file->real, real, __ATOMIC_RELEASE);
    vector_free(&path);
    return real;
}
