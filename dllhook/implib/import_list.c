/* dllhook/implib/import_list.c: the list of a library's imports, with its memory and its errors. */
#include "dllhook/implib/import_list.h"
#include "base/bytes.h"
#include "base/text.h"
#include "dllhook/choice.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Bounds the work on a file whose names all share one long string. */
enum { MAX_BYTES = 1 << 29 };

static const char too_large[] = "needs too much memory; check that it is not damaged";

bool implib_fail(struct implib *library, const char *error)
{
    if (!library->error)
        library->error = error;
    return false;
}

const char *implib_format(struct implib *library, const char *format, ...)
{
    if (library->error)
        return "";
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    size_t bytes = (size_t)length + 1;
    char *string = length >= 0 && bytes < MAX_BYTES - library->string_bytes ? malloc(bytes) : NULL;
    if (!string || !vector_push(&library->strings, &string, sizeof string)) {
        free(string);
        implib_fail(library, too_large);
        return "";
    }
    library->string_bytes += bytes;
    va_start(arguments, format);
    vsnprintf(string, bytes, format, arguments);
    va_end(arguments);
    return string;
}

void *implib_extend(struct implib *library, struct vector *vector, size_t count, size_t item_bytes)
{
    bool allowed = !library->error && count < MAX_BYTES / item_bytes - vector->count;
    void *items = allowed ? vector_extend(vector, count, item_bytes) : NULL;
    if (!items)
        implib_fail(library, too_large);
    return items;
}

void implib_append(struct implib *library, struct vector *vector, const void *items, size_t count,
                   size_t item_bytes)
{
    void *place = count ? implib_extend(library, vector, count, item_bytes) : NULL;
    if (place)
        memcpy(place, items, count * item_bytes);
}

bool implib_set_machine(struct implib *library, uint16_t machine)
{
    if (machine != PE_MACHINE_I386 && machine != PE_MACHINE_AMD64)
        return implib_fail(library, "is for another processor; give one for x86_64 or i686");
    if (library->machine && library->machine != machine)
        return implib_fail(library, "mixes x86_64 and i686 imports; give a library for one");
    library->machine = machine;
    return true;
}

bool implib_starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

uint64_t implib_hash(const char *string)
{
    return hash_bytes(1, (const uint8_t *)string, strlen(string));
}

static bool same_string(const void *item, const void *key)
{
    return strcmp(item, key) == 0;
}

const struct table_slot *implib_map_find(const struct table *table, const char *name)
{
    return table_find(table, implib_hash(name), same_string, name);
}

void implib_map_add(struct implib *library, struct table *table, const char *name, uint32_t value)
{
    /* A table never writes to its items. */
    union {
        const char *name;
        void *item;
    } key = {name};
    if (!implib_map_find(table, name) && !table_add(table, implib_hash(name), key.item, value))
        implib_fail(library, too_large);
}

/* Variables of Windows that mingw-w64's libraries offer as functions. */
static bool names_system_data(const char *name)
{
    static const char *const names[] = {"_ctype", "_wctype", "_mbctype", "LdrSystemDllInitBlock"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return implib_starts_with(name, "IID_I") || implib_starts_with(name, "LIBID_");
}

/* Cygwin takes a malloc that is not a bare jump for the program's replacement, and calls it from
   its own malloc. A counting thunk would therefore recurse. */
static bool is_cygwins_malloc(const struct implib_entry *entry)
{
    return entry->export_name && strcmp(entry->export_name, "malloc") == 0 &&
           (text_same_caseless(entry->dll_name, "cygwin1.dll") ||
            text_same_caseless(entry->dll_name, "msys-2.0.dll"));
}

void implib_add_import(struct implib *library, struct implib_entry entry)
{
    if (!entry.symbol[0] || !entry.dll_name[0] || (entry.export_name && !entry.export_name[0]))
        implib_fail(library, IMPLIB_DAMAGED);
    if (entry.kind == IMPLIB_FUNCTION && entry.export_name &&
        (choice_names_data(entry.export_name) ||
         (!library->from_dll && names_system_data(entry.export_name))))
        entry.kind = IMPLIB_DATA;
    if (entry.kind == IMPLIB_FUNCTION && is_cygwins_malloc(&entry))
        entry.kind = IMPLIB_UNCOUNTED;
    implib_append(library, &library->entries, &entry, 1, sizeof entry);
}

void implib_free(struct implib *library)
{
    FOR_EACH (struct implib_entry, entry, &library->entries)
        vector_free(&entry->defined);
    char **strings = library->strings.items;
    for (size_t i = 0; i < library->strings.count; i++)
        free(strings[i]);
    vector_free(&library->entries);
    vector_free(&library->strings);
    *library = (struct implib){0};
}
