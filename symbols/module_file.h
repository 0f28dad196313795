/* symbols/module_file.h: finds the exe or DLL that a recording names, and checks its identity. */
#ifndef SYMBOLS_MODULE_FILE_H
#define SYMBOLS_MODULE_FILE_H

#include "host/host.h"
#include "pe/pe.h"
#include "record/reader.h"

struct module_file {
    const char *path; /* NULL where no file can be trusted */
    const char *recording_folder;
    struct host_file file;
    struct pe_image image;
};

/* Adds a folder of --symbols, for the rest of the process. Fails if it is no folder. */
void module_file_add_folder(const char *folder);

/* From now on an exe that cannot be had is a warning, as a DLL is. */
void module_file_forgive_exe(void);

/* The folders that may hold a found file's debug files, from 0 until the result is NULL. */
const char *module_file_folder(const struct module_file *file, size_t index);

/* Looks in those of --symbols, at the recorded path, beside the recording, in the current folder
   and in the system's.
   Without a file that holds the recorded code it fails for the exe, and warns for a DLL that is
   not the system's. Release the result with host_unmap on its `file`. */
struct module_file module_file_open(const struct record_module *module, const char *recording_path);

/* Likewise, but leaves out the system's folders, and says nothing if there is no such file. */
struct module_file module_file_find(const struct record_module *module, const char *recording_path);

#endif
