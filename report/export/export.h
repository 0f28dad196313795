/* report/export/export.h: stage 4 of 4, for other tools: their formats. See
 * docs/internals/exports.md. */
#ifndef REPORT_EXPORT_EXPORT_H
#define REPORT_EXPORT_EXPORT_H

#include "base/text.h"
#include "report/model/profile.h"

/* Appends a whole file to `out`, whose `failed` the caller checks. A format holds `measure` alone,
   or all that the profile has with that one first. Each format is a file, and a line in
   cli/export.c. */
typedef void export_write(struct text *out, const struct profile *profile, enum measure measure);
export_write pprof_export, callgrind_export, speedscope_export, folded_export, firefox_export;

/* Fills a gmon.out and a symbol file for gprof -S, over all modules at invented addresses. */
void gprof_input(const struct profile *profile, struct vector *gmon, struct text *symbols);

/* Writes the exe's gmon.out as `out`, and out.NAME.dll for each DLL with data that is not the
   system's. Writes all of them or fails. It needs addresses, not names, so it uses no profile. */
void gmon_export(const char *out, const char *const *paths, size_t count);

/* Fills an empty vector of bytes with a program to go with gprof_input. */
void gprof_program(const struct profile *profile, struct vector *program);

#endif
