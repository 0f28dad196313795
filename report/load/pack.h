/* report/load/pack.h: makes a recording that needs no other file. */
#ifndef REPORT_LOAD_PACK_H
#define REPORT_LOAD_PACK_H

#include "report/load/folder.h"
#include "symbols/namer.h"

enum pack_flag { PACK_SOURCES = 1, PACK_NO_COMMAND_LINE = 2 };

/* Writes `out`, which may be `path` itself, whole or not at all. Fails if the recording cannot be
   read. Otherwise returns NULL, or else why it wrote nothing, as a clause. `namer` has
   NAMER_SYSTEM_LINES, and `flags` holds pack_flag values. */
const char *pack_recording(struct namer *namer, const char *path, const char *out, uint32_t flags);

/* Likewise for all the recordings of a run, or of its whole set, which go into one bundle. */
const char *pack_bundle(struct namer *namer, const struct run_files *files, const char *out,
                        uint32_t flags);

/* Call it first with all the recordings, so that each PDB is read once. Fails as the above. */
void pack_expect(struct namer *namer, const char *const *paths, size_t count);

/* The clause for an `out` that a process may still write to. */
extern const char pack_is_in_use[];

#endif
