/* gmon/module_view.h: what plain gprof can be told of one module of a recording. */
#ifndef GMON_MODULE_VIEW_H
#define GMON_MODULE_VIEW_H

#include "base/text.h"
#include "gmon/file.h"
#include "record/reader.h"

/* Adds the time and calls of `module`, wherever it was loaded, at their link-time addresses.
   An exe that links the runtime also gets all other time, at its placeholder functions. Whatever
   has no place in the module is left out, since gprof would credit it to a neighbour.

   `profile` starts as all zeros, and may then take the same module of further recordings. Pass
   the ImageBase of the module's file as `link_base`: module->link_base, unless that is 0. */
void gmon_add_module(struct gmon_profile *profile, const struct recording *recording,
                     const struct record_module *module, uint64_t link_base);

/* Adds what follows "gmon.out" in the name of the module's file: nothing for the exe, ".NAME.dll"
   for a DLL, and ".NAME.dll.2" for a second one of that name.
   Returns false for a module that gets no file: a system DLL, or a further load of an earlier one.
   Reads only the list of modules. */
bool gmon_file_suffix(struct text *suffix, const struct recording *recording, size_t module_id);

#endif
