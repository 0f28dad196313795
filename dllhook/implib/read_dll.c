/* dllhook/implib/read_dll.c: the imports that a DLL's export table offers. */
#include "dllhook/implib/read_dll.h"

#include <string.h>

static bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

/* Whether a name ends in the @N of stdcall and fastcall. */
static bool is_decorated(const char *name)
{
    const char *mark = strrchr(name, '@');
    return name[0] != '?' && mark && is_digit(mark[1]) && !mark[1 + strspn(mark + 1, "0123456789")];
}

static const char *linker_name(struct implib *library, const char *name)
{
    bool as_is = library->machine != PE_MACHINE_I386 || name[0] == '@' || name[0] == '?';
    return implib_format(library, "%s%s", as_is ? "" : "_", name);
}

/* The DLL's name without its extension, as a C identifier. */
static const char *identifier_of(struct implib *library, const char *dll_name)
{
    char stem[256] = "_";
    const char *dot = strrchr(dll_name, '.');
    size_t length = is_digit(dll_name[0]);
    for (const char *at = dll_name; *at && at != dot && length < sizeof stem - 1; at++) {
        bool kept = is_digit(*at) || (*at >= 'a' && *at <= 'z') || (*at >= 'A' && *at <= 'Z');
        stem[length++] = (char)(kept ? *at : '_');
    }
    return implib_format(library, "%s", stem);
}

static struct implib_entry entry_for(const struct pe_image *image, const char *dll_name,
                                     const struct pe_export *export)
{
    bool code = export->forwarder || pe_is_code(image, export->rva);
    return (struct implib_entry){.kind = code ? IMPLIB_FUNCTION : IMPLIB_DATA,
                                 .dll_name = dll_name,
                                 .export_name = export->name,
                                 .forwarder = export->forwarder};
}

static void add_named(struct implib *library, const struct pe_exports *exports,
                      const char *dll_name, bool *named)
{
    for (uint32_t position = 0; position < exports->name_count && !library->error; position++) {
        struct pe_export export;
        if (!pe_export_by_position(exports, position, &export)) {
            implib_fail(library, IMPLIB_DAMAGED);
            return;
        }
        named[export.index] = true;
        struct implib_entry entry = entry_for(exports->image, dll_name, &export);
        entry.symbol = linker_name(library, export.name);
        entry.ordinal = (uint16_t)position;
        implib_add_import(library, entry);
    }
}

/* An i686 caller's symbol tells its calling convention, which an export's name need not. */
static void add_conventions(struct implib *library, const struct pe_exports *exports)
{
    size_t count = library->entries.count;
    for (size_t i = 0; i < count && !library->error; i++) {
        struct implib_entry *entry = (struct implib_entry *)library->entries.items + i;
        const char *name = entry->export_name;
        struct pe_export other;
        if (entry->kind != IMPLIB_FUNCTION)
            continue;
        entry->any_convention = !strchr(name, '@') && !implib_starts_with(name, "_Z");
        /* Microsoft's linker exports a stdcall function with its underscore, and GNU's without. */
        if (name[0] == '_' && is_decorated(name) && !pe_export_by_name(exports, name + 1, &other)) {
            struct implib_entry twin = *entry;
            twin.symbol = name;
            implib_add_import(library, twin);
        }
    }
}

static void add_nameless(struct implib *library, const struct pe_exports *exports,
                         const char *dll_name, const bool *named)
{
    const char *stem = identifier_of(library, dll_name);
    for (uint32_t index = 0; index < exports->function_count && !library->error; index++) {
        struct pe_export export;
        uint64_t ordinal = (uint64_t)exports->ordinal_base + index;
        if (!pe_export_by_index(exports, index, &export)) {
            implib_fail(library, IMPLIB_DAMAGED);
            return;
        }
        if (named[index] || !export.rva)
            continue;
        if (ordinal > UINT16_MAX)
            implib_fail(library, IMPLIB_DAMAGED);
        struct implib_entry entry = entry_for(exports->image, dll_name, &export);
        entry.ordinal = (uint16_t)ordinal;
        entry.nameless = true;
        entry.symbol =
            linker_name(library, implib_format(library, "%s_ordinal_%u", stem, entry.ordinal));
        implib_add_import(library, entry);
    }
}

void implib_read_dll(struct implib *library, const struct pe_image *image, const char *file_name)
{
    struct pe_exports exports;
    library->from_dll = true;
    if (!implib_set_machine(library, image->machine))
        return;
    if (!pe_exports_open(image, &exports)) {
        implib_fail(library, IMPLIB_DAMAGED);
        return;
    }
    const char *dll_name = exports.dll_name && exports.dll_name[0] ? exports.dll_name : file_name;
    struct vector named = {0};
    if (implib_extend(library, &named, exports.function_count, sizeof(bool))) {
        add_named(library, &exports, dll_name, named.items);
        if (library->machine == PE_MACHINE_I386)
            add_conventions(library, &exports);
        add_nameless(library, &exports, dll_name, named.items);
    }
    vector_free(&named);
    if (!library->entries.count)
        implib_fail(library, "exports nothing; give the DLL whose functions the program calls");
}
