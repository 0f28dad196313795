/* symbols/files/build_id.h: a module's build id, as the command keeps, compares and prints it. */
#ifndef SYMBOLS_FILES_BUILD_ID_H
#define SYMBOLS_FILES_BUILD_ID_H

#include "record/build_id.h"

/* Results are in the arena. A module with no build id has NULL, which each of these passes on. */
const struct record_build_id *build_id_of(const struct pe_image *image);
const struct record_build_id *build_id_copy(const struct record_build_id *id);

/* The GUID and then the age, in hexadecimal: the name of the PDB's folder in a symbol store. */
const char *build_id_text(const struct record_build_id *id);

#endif
