/* symbols/pdb/pdb_llvm.c: reads PDBs and demangles with LLVM's tools, on POSIX. */
#include "base/bytes.h"
#include "base/text.h"
#include "support/arena.h"
#include "symbols/pdb/llvm_tools.h"
#include "symbols/pdb/pdb.h"
#include "symbols/pdb/pdb_labels.h"
#include "symbols/pdb/pdb_repair.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Older ones give inlined code the line of a neighbouring instruction. */
enum { FIRST_LLVM_WITH_RIGHT_LINES = 15 };

/* llvm-symbolizer takes no PDB, only a module, and then trusts any file of the right name. So it
   gets a module with no code, alone in a folder, that holds just the path of the checked PDB. */
static int write_stub(const char *folder, const char *pdb_path, const char **stub_path)
{
    enum { PE = 64, OPTIONAL = PE + 24, DIRECTORIES = OPTIONAL + 112, SECTION = OPTIONAL + 240 };
    enum { DATA = 512, RECORD = DATA + 28, PATH = RECORD + 24 };
    size_t size = PATH + strlen(pdb_path) + 1;
    const struct {
        uint32_t offset;
        uint64_t value;
    } words[] = {{0, 0x5a4d},
                 {60, PE},
                 {PE, 0x4550},
                 {PE + 4, PE_MACHINE_AMD64 | 1 << 16}, /* one section */
                 {PE + 20, SECTION - OPTIONAL},
                 {OPTIONAL, 0x20b},
                 {DIRECTORIES - 4, 16},
                 {DIRECTORIES + 8 * PE_DEBUG, DATA},
                 {DIRECTORIES + 8 * PE_DEBUG + 4, RECORD - DATA},
                 {SECTION + 8, size - DATA},
                 {SECTION + 12, DATA},
                 {SECTION + 16, size - DATA},
                 {SECTION + 20, DATA},
                 {DATA + 12, 2}, /* CodeView */
                 {DATA + 16, size - RECORD},
                 {DATA + 20, RECORD},
                 {DATA + 24, RECORD},
                 {RECORD, 0x53445352}}; /* RSDS */
    uint8_t *bytes = arena_alloc(size);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        store_le(bytes + words[i].offset, words[i].value, 4);
    memcpy(bytes + PATH, pdb_path, size - PATH);
    return host_write_new(arena_format("%s/module", folder), bytes, size, stub_path);
}

/* Each frame is a line with a name and one with FILE:LINE:COLUMN. An empty line ends an address. */
static size_t parse_frames(char *rest, const struct pdb_query *query)
{
    size_t index = 0;
    for (char *name, *location; index < query->count && (name = llvm_next_line(&rest)) &&
                                (location = llvm_next_line(&rest));) {
        struct source_frame frame = {.name = strcmp(name, "??") != 0 ? intern_name(name) : NULL};
        char *colon = strrchr(location, ':');
        if (colon)
            *colon = '\0';
        colon = strrchr(location, ':');
        if (colon && strncmp(location, "??", 2) != 0) {
            *colon = '\0';
            frame.file = intern_path(location);
            frame.line = pdb_line((uint32_t)strtoul(colon + 1, NULL, 10));
        }
        query->visit(query->context, index, frame);
        if (*rest == '\n') {
            rest++;
            index++;
        }
    }
    return index;
}

static int read_frames(const char *tool, const char *folder, const char *path,
                       const struct pdb_query *query, bool *succeeded)
{
    const char *stub = NULL;
    int error = write_stub(folder, path, &stub);
    if (error)
        return error;
    struct text input = {0};
    struct text output = {0};
    for (size_t i = 0; i < query->count; i++) {
        text_add_number(&input, query->rvas[i]);
        text_add(&input, "\n");
    }
    const char *arguments[] = {tool,
                               arena_format("--obj=%s", stub),
                               "--relative-address",
                               "--functions=short",
                               "--no-demangle",
                               "--inlines",
                               NULL};
    error = llvm_run(arguments, &input, &output, succeeded);
    host_remove(stub);
    *succeeded = *succeeded && parse_frames(output.bytes.items, query) == query->count;
    text_free(&input);
    text_free(&output);
    return error;
}

/* Leaves *copy_path alone if the PDB needs no repair. */
static int write_repaired(const char *folder, const char *path, const char **copy_path)
{
    struct host_file file = {0};
    struct vector copy = host_map(&file, path) ? (struct vector){0} : pdb_repair(file);
    int error = copy.count ? host_write_new(arena_format("%s/repaired", folder), copy.items,
                                            copy.count, copy_path)
                           : 0;
    vector_free(&copy);
    host_unmap(&file);
    return error;
}

const char *pdb_read(const struct pdb_file *pdb, const struct pdb_query *query)
{
    const char *name = query->kind == PDB_FRAMES ? "llvm-symbolizer" : "llvm-pdbutil";
    const char *tool = llvm_find(name);
    if (!tool)
        return arena_format("install %s (in the package llvm) to read %s", name,
                            text_file_name(pdb->path));
    char *folder = arena_format("%s/tickprof.XXXXXX", host_temporary_folder());
    const char *copy = NULL;
    int error = mkdtemp(folder) ? write_repaired(folder, pdb->path, &copy) : errno;
    const char *path = host_absolute_path(copy && !error ? copy : pdb->path);
    bool succeeded = false;
    if (!error && query->kind == PDB_FRAMES)
        error = read_frames(tool, folder, path, query, &succeeded);
    else if (!error)
        succeeded = pdb_labels_read(tool, path, query);
    if (copy)
        host_remove(copy);
    rmdir(folder);
    if (error)
        return arena_format("check TMPDIR and %s, which could not be run: %s", tool,
                            strerror(error));
    return succeeded ? NULL : arena_format("replace %s, which %s cannot read", pdb->path, name);
}

const char *pdb_inlined_lines_problem(void)
{
    static const char key[] = "LLVM version ";
    const char *arguments[] = {llvm_find("llvm-symbolizer"), "--version", NULL};
    struct text output = {0};
    bool succeeded = false;
    if (arguments[0])
        llvm_run(arguments, &(struct text){0}, &output, &succeeded);
    const char *found = strstr(text_string(&output), key);
    long version = found ? strtol(found + strlen(key), NULL, 10) : FIRST_LLVM_WITH_RIGHT_LINES;
    text_free(&output);
    return version >= FIRST_LLVM_WITH_RIGHT_LINES
               ? NULL
               : arena_format("llvm-symbolizer %ld gives code that is inlined in a PDB the wrong "
                              "lines; install version %d or later (such as the package llvm-19)",
                              version, FIRST_LLVM_WITH_RIGHT_LINES);
}

/* The output has each name, then its meaning unless it has none, then an empty line. */
void pdb_demangle(const char **const *names, size_t count)
{
    const char *arguments[] = {llvm_find("llvm-undname"), "--no-access-specifier",
                               "--no-calling-convention", "--no-member-type",
                               "--no-return-type",        NULL};
    if (!arguments[0])
        return;
    struct text input = {0};
    struct text output = {0};
    bool succeeded = false;
    for (size_t i = 0; i < count; i++)
        text_add_all(&input, text_lacks(*names[i], "\r\n") ? *names[i] : "?", "\n", NULL);
    llvm_run(arguments, &input, &output, &succeeded);
    char *rest = output.bytes.items;
    for (size_t i = 0; i < count; i++) {
        const char *echo = llvm_next_line(&rest);
        const char *meaning = llvm_next_line(&rest);
        if (meaning && *meaning && llvm_next_line(&rest) && strcmp(echo, *names[i]) == 0)
            *names[i] = arena_format("%s", meaning);
    }
    text_free(&input);
    text_free(&output);
}
