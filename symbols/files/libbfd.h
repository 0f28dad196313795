/* symbols/files/libbfd.h: includes bfd.h, which refuses to compile unless PACKAGE is defined. */
#ifndef SYMBOLS_FILES_LIBBFD_H
#define SYMBOLS_FILES_LIBBFD_H

#ifndef PACKAGE
#define PACKAGE "tickprof"
#endif
#include "host/host.h"
#include "pe/pe.h"

#include <bfd.h>

/* Opens a file for the machine of `image`, or returns NULL. */
static inline bfd *libbfd_open(const char *path, const struct pe_image *image)
{
    bfd_init();
    /* On Windows, libbfd would take the path to be in the ANSI code page. */
    FILE *stream = host_open(path, "rb");
    if (!stream)
        return NULL;
    bfd *object = bfd_openstreamr(
        path, image->machine == PE_MACHINE_I386 ? "pei-i386" : "pei-x86-64", stream);
    if (!object) {
        fclose(stream);
        return NULL;
    }
    object->flags |= BFD_DECOMPRESS;
    if (bfd_check_format(object, bfd_object))
        return object;
    bfd_close(object);
    return NULL;
}

static inline bool libbfd_has_dwarf(bfd *object)
{
    return bfd_get_section_by_name(object, ".debug_info") ||
           bfd_get_section_by_name(object, ".zdebug_info");
}

#endif
