/* runtime/entry/stock.c: the names of the stock libgmon.a that tickprof.h does not declare. */
#include "runtime/entry/stock.h"

#include "pe/pe.h"
#include "runtime/entry/cygwin_fork.h"

#include <string.h>

enum { PROFIL_MAX_SCALE = 65536, INVALID_ARGUMENT = 22 /* EINVAL in every C library */ };
enum { HEADERS_BYTES = 4096 };

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
extern const uint8_t __ImageBase[];

struct gmonparam _gmonparam = {.state = GMON_PROF_OFF};

static bool open_own_image(struct pe_image *image)
{
    if (pe_open(image, __ImageBase, HEADERS_BYTES, PE_LOADED) != PE_OK)
        return false;
    image->size = image->image_bytes;
    return true;
}

/* The counter reads the code that is called, so only this module's is counted, as in stock. */
IN_REGISTERS void _mcount_private(size_t from_address, size_t to_address)
{
    struct pe_image image;
    const struct runtime_vtable *vtable = runtime_running();
    /* The second is for a callee that looks like a nested function. */
    const uintptr_t from_slots[] = {from_address, from_address};
    if (vtable && open_own_image(&image) && to_address - (uintptr_t)__ImageBase < image.size)
        vtable->count(to_address, from_slots, CALL_BEFORE_PROLOGUE, 0);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* A module that can read errno imports the function that finds it, from its own C library. */
static bool set_errno_through(void *value, const struct pe_import *import)
{
    typedef int32_t *errno_function(void);
    if (!import->name ||
        (strcmp(import->name, "_errno") != 0 && strcmp(import->name, "__errno") != 0))
        return true;
    errno_function *const *slot = (const void *)(__ImageBase + import->slot_rva);
    *(*slot)() = *(const int32_t *)value;
    return true;
}

int profil(char *buffer, size_t bytes, size_t offset, unsigned int scale)
{
    struct pe_image image;
    if (scale > PROFIL_MAX_SCALE) {
        if (open_own_image(&image))
            pe_each_import(&image, PE_IMPORTS, set_errno_through, &(int32_t){INVALID_ARGUMENT});
        return -1;
    }
    /* Stopped first, so that ticks still owed to this buffer do not land after it is cleared. */
    int32_t status = tickprof_profil(NULL, 0, 0, 0);
    if (status != 0 || !buffer || !scale)
        return status;
    memset(buffer, 0, bytes);
    return tickprof_profil(buffer, bytes, offset, scale);
}
