/* symbols/namer.h: chooses where a module's names come from: the recording, the module's files or
   the cache. It reads each build's files once, however many recordings it is asked about. */
#ifndef SYMBOLS_NAMER_H
#define SYMBOLS_NAMER_H

#include "record/packed.h"
#include "symbols/addresses.h"

struct symbols;

enum namer_flag {
    NAMER_SYSTEM_LINES = 1, /* read lines for the system's DLLs too, which takes time */
    NAMER_FILLS_CACHE = 2,
    NAMER_QUIET = 4, /* give no warning of a missing file */
    /* For a recording that is read again and again: each address is looked up once, in the files
       alone, and the namer keeps nothing in the scratch arena. */
    NAMER_REMEMBERS = 8
};

/* Zero it and set `flags`. */
struct namer {
    uint32_t flags;
    struct table index; /* by build, a position in `builds` + 1 */
    struct vector builds;
};

/* One open recording. */
struct namer_input {
    const char *path;
    const struct recording *recording;
    const struct packed_data *packed;
    struct vector addresses; /* from addresses_list */
};

/* The addresses of a module id's build. */
const struct module_addresses *namer_addresses(const struct namer_input *input, uint32_t id);

/* Tells of a recording that will be asked about, so that a source which reads in batches needs only
   one. Optional. */
void namer_expect(struct namer *namer, const struct namer_input *input);

/* The names of every address in a module's build, in the arena; or NULL, after a warning, where
   there is no trace of the build. */
const struct packed_names *namer_names(struct namer *namer, const struct namer_input *input,
                                       uint32_t id);

/* Adds those names to a module's packed symbols, and returns some or all of them, or NULL. */
const struct packed_names *namer_add_names(struct namer *namer, const struct namer_input *input,
                                           uint32_t id, struct symbols *symbols);

void namer_free(struct namer *namer);

#endif
