/* symbols/module_file.h: finds the exe or DLL that a recording names, and checks its identity. */
#ifndef SYMBOLS_MODULE_FILE_H
#define SYMBOLS_MODULE_FILE_H

#include "host/host.h"
#include "pe/pe.h"
#include "record/reader.h"

struct module_file {
    const char *path; /* NULL where no file can be trusted */
    const char *recording_folder;
    const struct record_build_id *build_id; /* as recorded, or NULL */
    struct host_file file;
    struct pe_image image;
};

/* From now on a missing or changed exe gives a warning, as a DLL does. */
void module_file_allow_missing_exe(void);

/* The folders that may hold a found file's debug files, from 0 until the result is NULL. */
const char *module_file_folder(const struct module_file *file, size_t index);

/* Looks in the folders of --symbols, at the recorded path, beside the recording and in the current
   folder. If the file `is_needed` it also looks in the system's folders and the symbol stores; and
   without one that holds the recorded code, it fails for the exe and warns for a DLL that is not
   the system's. Release the result with host_unmap on its `file`. */
struct module_file module_file_open(const struct record_module *module,
                                    const struct record_build_id *build_id,
                                    const char *recording_path, bool is_needed);

#endif
