/* cli/implib.c: tickprof implib. */
#include "dllhook/implib/implib.h"
#include "cli/command.h"
#include "host/host.h"
#include "host/output_files.h"
#include "pe/pe.h"
#include "support/arena.h"
#include "support/message.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_FORWARDS = 8 };

static const char *out, *data;

static const struct option_spec options[] = {
    {"--output", "LIB", "the library to write", .value = &out, .letter = 'o'},
    {"--data", "NAME,...", "variables that the input does not mark as such", .value = &data,
     .is_single = true},
    {0}};

static const char *find_dll(const char *folder, const char *name)
{
    const char *path = host_find_in(folder, name);
    return path ? path : host_local_path(arena_format("C:\\windows\\system32\\%s", name));
}

static bool find_export(const struct pe_image *image, const char *name, struct pe_export *export)
{
    struct pe_exports exports;
    if (!pe_exports_open(image, &exports))
        return false;
    if (name[0] != '#')
        return pe_export_by_name(&exports, name, export);
    uint32_t ordinal = (uint32_t)strtoul(name + 1, NULL, 10);
    return pe_export_by_index(&exports, ordinal - exports.ordinal_base, export) && export->rva;
}

/* Takes the kind of a forwarded export from the DLL that holds it. Returns false if not found. */
static bool follow_forwarder(struct implib_entry *entry, const char *folder)
{
    const char *forwarder = entry->forwarder;
    for (uint32_t step = 0; forwarder && step < MAX_FORWARDS; step++) {
        const char *dot = strrchr(forwarder, '.');
        if (!dot)
            return false;
        const char *stem = arena_string(forwarder, (size_t)(dot - forwarder));
        const char *path = find_dll(folder, arena_format("%s.dll", stem));
        struct host_file file;
        if (!path)
            path = find_dll(folder, stem);
        if (!path || host_map(&file, path) != 0)
            return false;
        struct pe_image image;
        struct pe_export export;
        bool found = pe_open(&image, file.bytes, file.size, PE_ON_DISK) == PE_OK &&
                     find_export(&image, dot + 1, &export);
        if (found && !export.forwarder && !pe_is_code(&image, export.rva))
            entry->kind = IMPLIB_DATA;
        forwarder = found && export.forwarder ? arena_format("%s", export.forwarder) : NULL;
        host_unmap(&file);
        if (!found)
            return false;
    }
    return !forwarder;
}

static void follow_forwarders(const struct implib *library, const char *path)
{
    size_t folder_bytes = (size_t)(text_file_name(path) - path);
    const char *folder = folder_bytes ? arena_string(path, folder_bytes) : ".";
    const char *example = NULL;
    FOR_EACH (struct implib_entry, entry, &library->entries)
        if (entry->kind == IMPLIB_FUNCTION && !follow_forwarder(entry, folder))
            example = entry->forwarder;
    if (example)
        warn_user("%s forwards to exports that were not found, such as %s; they are taken for "
                  "functions, so name any variable among them with --data",
                  path, example);
}

static void mark_data(const struct implib *library, const char *path, const char *names)
{
    for (names += strspn(names, ", "); *names; names += strspn(names, ", ")) {
        const char *name = arena_string(names, strcspn(names, ", "));
        bool found = false;
        FOR_EACH (struct implib_entry, entry, &library->entries) {
            const char *symbol = entry->symbol;
            symbol += library->machine == PE_MACHINE_I386 && symbol[0] == '_';
            if (entry->kind == IMPLIB_OBJECT || strcmp(symbol, name) != 0)
                continue;
            found = true;
            if (entry->kind == IMPLIB_FUNCTION)
                entry->kind = IMPLIB_DATA;
        }
        if (!found)
            fail("%s has no %s; check the names after --data", path, name);
        names += strlen(name);
    }
}

static void check_dll_name(const struct implib *library, const char *path)
{
    const struct implib_entry *first = library->entries.items;
    if (library->from_dll && strcasecmp(first->dll_name, text_file_name(path)) != 0)
        warn_user("%s calls itself %s; the program will need a file of that name", path,
                  first->dll_name);
}

static int run(struct arguments *given)
{
    if (given->operands.count != 1 || !out)
        fail("implib needs one DLL or import library, and -o; see tickprof implib --help");
    const char *path = given->operands.items[0];
    if (host_same_file(out, path))
        fail("%s is the input itself; give -o another name", out);
    struct host_file file;
    int error = host_map(&file, path);
    if (error)
        fail("cannot read %s: %s; give a DLL or an import library", path,
             error == ENODEV ? "it is a pipe or a device" : strerror(error));

    static struct implib library;
    static struct vector archive;
    if (implib_read(&library, file.bytes, file.size, text_file_name(path))) {
        mark_data(&library, path, data ? data : "");
        follow_forwarders(&library, path);
        check_dll_name(&library, path);
        implib_write(&library, &archive);
    }
    if (library.error)
        fail("%s %s", path, library.error);
    outputs_write(&(struct output){.path = out, .bytes = archive.items, .size = archive.count}, 1);
    vector_free(&archive);
    implib_free(&library);
    host_unmap(&file);
    return 0;
}

const struct command implib_command = {.name = "implib",
                                       .summary =
                                           "Write an import library that counts the calls to a DLL",
                                       .usage = "DLL_OR_IMPORT_LIBRARY -o LIB [OPTION...]",
                                       .about = "Link it in place of the DLL's own, with -pg.",
                                       .options = options,
                                       .run = run};
