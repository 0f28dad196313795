/* symbols/module_file.c: picks the best candidate for a module's file. */
#include "symbols/module_file.h"

#include "base/bytes.h"
#include "base/text.h"
#include "support/arena.h"
#include "support/message.h"
#include "symbols/stored_module.h"
#include "symbols/symbol_path.h"

#include <string.h>

enum match { MISSING, UNREADABLE, CHANGED, SAME_CODE, SAME_FILE };
enum { FIRST_SYSTEM_PATH = 3, MAX_WARNINGS = 100 };

static size_t lacking_count; /* of modules that are not the system's */

static bool exe_may_be_missing;

void module_file_allow_missing_exe(void)
{
    exe_may_be_missing = true;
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

static void complain(const struct record_module *module, const char *problem)
{
    if (module->flags & RECORD_MODULE_MAIN && !exe_may_be_missing)
        fail("%s; pass --symbols DIR with the build that was profiled, or run it again", problem);
    if (module->flags & RECORD_MODULE_SYSTEM)
        return;
    if (++lacking_count == MAX_WARNINGS + 1)
        warn_user("more modules are missing or changed; tickprof report lists them all");
    else if (lacking_count <= MAX_WARNINGS)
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
                                    const char *recording_path, bool is_needed)
{
    const struct vector folders = *symbol_path_folders();
    const char *name = record_module_name(module);
    const char *recording_folder = folder_of(recording_path);
    const char *usual[] = {host_local_path(module->path), host_find_in(recording_folder, name),
                           host_find_in(".", name),
                           is_needed ? find_in_system("system32", name) : NULL,
                           is_needed ? find_in_system("syswow64", name) : NULL};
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
    if (best_match == SAME_CODE && !best_was_given)
        warn_user("%s has changed since it was profiled, but its code is the same, so it is used",
                  name);
    if (best_match >= SAME_CODE)
        return best;
    host_unmap(&best.file);
    if (!is_needed)
        return (struct module_file){0};
    struct module_file stored = {.path = stored_module_find(module, build_id),
                                 .recording_folder = recording_folder,
                                 .build_id = build_id};
    if (stored.path && !host_map(&stored.file, stored.path) &&
        compare(module, &stored) >= SAME_CODE)
        return stored;
    host_unmap(&stored.file);
    if (best_match == CHANGED)
        complain(module, arena_format("%s has changed since it was profiled", name));
    else if (best_match == UNREADABLE)
        complain(module, arena_format("cannot read %s: %s", best.path, strerror(best_error)));
    else
        complain(module, arena_format("cannot find %s, which was at %s", name, module->path));
    return (struct module_file){0};
}
