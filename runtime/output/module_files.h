/* runtime/output/module_files.h: reads each module's link-time base and identity from its file,
   since the loader rewrites the mapped header. For the holder of the sampler lock. */
#ifndef RUNTIME_OUTPUT_MODULE_FILES_H
#define RUNTIME_OUTPUT_MODULE_FILES_H

#include "record/modules.h"

/* Reads those of the modules that have come to have samples or calls. */
void module_files_read_new(struct module_map *modules);

/* Likewise, with another try at those that could not be read before. */
void module_files_read_missing(struct module_map *modules);

#endif
