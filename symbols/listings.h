/* symbols/listings.h: the source text and the machine code behind a profile: from the recording if
   it was packed with them, and otherwise from the files. */
#ifndef SYMBOLS_LISTINGS_H
#define SYMBOLS_LISTINGS_H

#include "pe/pe.h"
#include "record/packed.h"

/* All zeros holds no recording. */
struct listings {
    struct table source_index, build_index, code_index;
    struct vector sources, builds, code;
    const char *recording_path; /* of the first recording */
    uint64_t start_filetime;    /* the earliest */
};

struct source_text {
    const char *bytes; /* as in the file, in the arena; NULL if it is nowhere to be had */
    size_t size;
    bool is_packed;
    bool is_newer; /* it was saved after the profile began, so its lines may have moved */
};

/* Copies what it needs, so the recording may be closed afterwards. */
void listings_add(struct listings *listings, const char *path, const struct recording *recording,
                  const struct packed_data *packed);
void listings_free(struct listings *listings);

/* `file` is as symbols.h gives it. A file of over 16 MiB is not read. */
struct source_text listings_source(struct listings *listings, const char *file);

/* The bytes of one of symbols_extents, as they are in the file, in the arena; or NULL. The module
   is of a recording that was added. */
const uint8_t *listings_code(struct listings *listings, const struct record_module *module,
                             struct pe_range extent);

#endif
