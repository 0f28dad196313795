/* dllhook/implib/read_dll.h: reads the imports that a DLL's export table offers. */
#ifndef DLLHOOK_IMPLIB_READ_DLL_H
#define DLLHOOK_IMPLIB_READ_DLL_H

#include "dllhook/implib/import_list.h"

void implib_read_dll(struct implib *library, const struct pe_image *image, const char *file_name);

#endif
