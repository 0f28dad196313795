/* runtime/output/module_files.h: reads each module's link-time base and identity from its file,
   since the loader rewrites the mapped header. For the holder of the sampler lock. */
#ifndef RUNTIME_OUTPUT_MODULE_FILES_H
#define RUNTIME_OUTPUT_MODULE_FILES_H

#include "record/modules.h"

/* The exception: for the holder of the module lock, at a load. It records the build id from the
   loaded image, and calls only ntdll. */
void module_files_note_build_id(struct module_map *modules, struct module *module);

/* Reads those of the modules that have come to have samples or calls. */
void module_files_read_new(struct module_map *modules);

/* Likewise, with another try at those that could not be read before. */
void module_files_read_missing(struct module_map *modules);

#endif
