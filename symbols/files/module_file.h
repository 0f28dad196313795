/* symbols/files/module_file.h: finds the exe or DLL that a recording names, and checks its
 * identity. */
#ifndef SYMBOLS_FILES_MODULE_FILE_H
#define SYMBOLS_FILES_MODULE_FILE_H

#include "host/host.h"
#include "pe/pe.h"
#include "record/reader.h"

struct module_file {
    const char *path; /* NULL where no file can be trusted */
    const char *recording_folder;
    const struct record_build_id *build_id; /* as recorded, or NULL */
    const char *problem; /* why there is no file, or why the one found is in doubt; or NULL */
    struct host_file file;
    struct pe_image image;
};

/* A copy of the record, in the arena. */
const struct record_module *module_record_copy(const struct record_module *module);

/* Whether the user has named any place to look for symbols in. */
bool module_file_has_search_path(void);

/* The folders that may hold a module's debug files, from 0 until the result is NULL. */
const char *module_file_folder(const struct module_file *file, size_t index);

/* Looks in the folders of --symbols, at the recorded path, beside the recording and in the current
   folder, then in the system's folders and the symbol stores. Release the result with host_unmap on
   its `file`. */
struct module_file module_file_open(const struct record_module *module,
                                    const struct record_build_id *build_id,
                                    const char *recording_path);

/* Whether the file at `path` has the code of the recorded module. */
bool module_file_is_build_of(const char *path, const struct record_module *module);

/* Tells of a module_file's problem, if it has one, unless it is a missing DLL of the system's. */
void module_file_warn(const struct record_module *module, const char *problem, bool was_found);

#endif
