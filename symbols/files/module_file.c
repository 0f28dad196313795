/* symbols/files/module_file.c: picks the best candidate for a module's file. */
#include "symbols/files/module_file.h"

#include "base/bytes.h"
#include "base/text.h"
#include "support/arena.h"
#include "support/message.h"
#include "symbols/files/name_warnings.h"
#include "symbols/files/stored_module.h"
#include "symbols/files/symbol_path.h"

#include <string.h>

enum match { MISSING, UNREADABLE, CHANGED, SAME_CODE, SAME_FILE };
enum { FIRST_SYSTEM_PATH = 3, MAX_WARNINGS = 100 };

static size_t lacking_count; /* of modules that are not the system's */

const struct record_module *module_record_copy(const struct record_module *module)
{
    size_t bytes = sizeof *module + strlen(module->path) + 1;
    return memcpy(arena_alloc(bytes), module, bytes);
}

bool module_file_has_search_path(void)
{
    return symbol_path_stores()->count != 0;
}

static enum match compare(const struct record_module *module, struct module_file *candidate)
{
    struct pe_image *image = &candidate->image;
    if (pe_open(image, candidate->file.bytes, candidate->file.size, PE_ON_DISK) != PE_OK)
        return CHANGED;
    if (module->code_hash && module->code_hash != pe_code_hash(image))
        return CHANGED;
    if (module->time_stamp == image->time_stamp && module->checksum == image->checksum &&
        module->image_bytes == image->image_bytes &&
        (!module->file_bytes || module->file_bytes == image->size))
        return SAME_FILE;
    return module->code_hash ? SAME_CODE : CHANGED;
}

bool module_file_is_build_of(const char *path, const struct record_module *module)
{
    struct module_file candidate = {0};
    bool is_same = !host_map(&candidate.file, path) && compare(module, &candidate) >= SAME_CODE;
    host_unmap(&candidate.file);
    return is_same;
}

void module_file_warn(const struct record_module *module, const char *problem, bool was_found)
{
    static size_t warning_count;
    if (was_found && problem)
        warn_of_names("%s, but its code is the same, so it is used", problem);
    if (was_found ||
        (module->flags & (RECORD_MODULE_SYSTEM | RECORD_MODULE_MAIN)) == RECORD_MODULE_SYSTEM)
        return;
    if (++warning_count == MAX_WARNINGS + 1)
        warn_user("more modules are missing or changed; tickprof report --json lists them all");
    else if (warning_count <= MAX_WARNINGS)
        warn_user("%s, so its functions are shown as offsets; pass --symbols DIR with the "
                  "build that was profiled",
                  problem);
}

static const char *folder_of(const char *path)
{
    size_t bytes = (size_t)(text_file_name(path) - path);
    return bytes ? arena_string(path, bytes - 1) : ".";
}

const char *module_file_folder(const struct module_file *file, size_t index)
{
    const struct vector folders = *symbol_path_folders();
    if (index < folders.count)
        return ((const char *const *)folders.items)[index];
    if (!file->path)
        return NULL;
    index -= folders.count;
    return index == 0 ? folder_of(file->path) : index == 1 ? file->recording_folder : NULL;
}

/* Wine loads its own copy of a runtime DLL, under the path of the program's. These folders are
   slow to search, so that stops once many modules are missing; the runtimes come before those. */
static const char *find_in_system(const char *folder, const char *name)
{
    if (lacking_count > MAX_WARNINGS)
        return NULL;
    return host_local_path(arena_format("C:\\windows\\%s\\%s", folder, name));
}

struct module_file module_file_open(const struct record_module *module,
                                    const struct record_build_id *build_id,
                                    const char *recording_path)
{
    if (module->flags & RECORD_MODULE_LANGUAGE)
        return (struct module_file){.problem = "it is no file"};
    /* The file's exports are those of its Arm64 half, which an emulated process never runs. */
    if (module->flags & RECORD_MODULE_ARM)
        return (struct module_file){.build_id = build_id, .problem = "it holds Arm64 code"};
    const struct vector folders = *symbol_path_folders();
    const char *name = record_module_name(module);
    const char *recording_folder = folder_of(recording_path);
    const char *usual[] = {host_local_path(module->path), host_find_in(recording_folder, name),
                           host_find_in(".", name), find_in_system("system32", name),
                           find_in_system("syswow64", name)};
    struct module_file best = {0};
    enum match best_match = MISSING;
    int best_error = 0;
    bool best_was_given = false;
    for (size_t i = 0; i < folders.count + COUNT_OF(usual) && best_match != SAME_FILE; i++) {
        bool is_given = i < folders.count;
        const char *path = is_given ? host_find_in(((const char *const *)folders.items)[i], name)
                                    : usual[i - folders.count];
        if (!path || (is_given && !host_is_file(path))) /* a symbol store has a folder so named */
            continue;
        struct module_file candidate = {
            .path = path, .recording_folder = recording_folder, .build_id = build_id};
        int error = host_map(&candidate.file, path);
        enum match match = error ? UNREADABLE : compare(module, &candidate);
        if (i >= folders.count + FIRST_SYSTEM_PATH && match != SAME_FILE)
            match = MISSING;
        host_unmap(match > best_match ? &best.file : &candidate.file);
        if (match > best_match) {
            best = candidate;
            best_match = match;
            best_error = error;
            best_was_given = is_given;
        }
    }
    const char *changed = best_match == CHANGED || best_match == SAME_CODE
                              ? arena_format("%s has changed since it was profiled", name)
                              : NULL;
    if (best_match == SAME_CODE && !best_was_given)
        best.problem = changed;
    if (best_match >= SAME_CODE)
        return best;
    host_unmap(&best.file);
    struct module_file stored = {.path = stored_module_find(module, build_id),
                                 .recording_folder = recording_folder,
                                 .build_id = build_id};
    if (stored.path && !host_map(&stored.file, stored.path) &&
        compare(module, &stored) >= SAME_CODE)
        return stored;
    host_unmap(&stored.file);
    lacking_count += !(module->flags & RECORD_MODULE_SYSTEM);
    if (best_match == CHANGED)
        return (struct module_file){.build_id = build_id, .problem = changed};
    return (struct module_file){
        .build_id = build_id,
        .problem = best_match == UNREADABLE
                       ? arena_format("cannot read %s: %s", best.path, strerror(best_error))
                       : arena_format("cannot find %s, which was at %s", name, module->path)};
}
