/* symbols/files/stored_module.h: finds an exe or DLL in the symbol stores. */
#ifndef SYMBOLS_FILES_STORED_MODULE_H
#define SYMBOLS_FILES_STORED_MODULE_H

#include "record/reader.h"

/* The local path of the build that was recorded, or NULL. `build_id` may be NULL. */
const char *stored_module_find(const struct record_module *module,
                               const struct record_build_id *build_id);

#endif
