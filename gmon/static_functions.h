/* gmon/static_functions.h: keeps plain gprof from crediting static functions to a neighbour. */
#ifndef GMON_STATIC_FUNCTIONS_H
#define GMON_STATIC_FUNCTIONS_H

#include "base/text.h"
#include "gmon/file.h"
#include "gmon/gprof_symbols.h"

/* Moves the time and calls that gprof would misplace: a clone's to its function, and the rest to
   the module's placeholder functions. Call it once, after the last gmon_add_module. `image` is the
   module's file on disk, or NULL if that cannot be had.

   Returns false if plain gprof may still mislead, for want of placeholders or of the file: in any
   call, or in 1% of the process's time and at least five ticks. A stripped file counts as right. */
bool gmon_place_static_functions(struct gmon_profile *profile, const struct pe_image *image);

/* All that the above needs of a module's file. */
struct gprof_module {
    uint64_t link_base;
    struct gprof_symbols symbols;   /* at least those that the profile's addresses lead to */
    const struct pe_image *image;   /* or NULL, and then `past_ends` stands in for it */
    struct gprof_symbols past_ends; /* the addresses for which gprof_symbol_ends_before holds */
};

/* As gmon_place_static_functions, for a module whose file has been read before. */
bool gmon_place_in_module(struct gmon_profile *profile, const struct gprof_module *module);

/* Adds the message for a list of the modules for which that returned false. */
void gmon_add_warning(struct text *line, const char *module_names);

#endif
