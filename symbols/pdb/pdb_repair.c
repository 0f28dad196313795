/* symbols/pdb/pdb_repair.c: both flaws are in the DBI stream, which has a header, then lists of
   modules, of their code, of sections and of source files, then some shorter parts. */
#include "symbols/pdb/pdb_repair.h"

#include "base/bytes.h"
#include "support/arena.h"
#include "symbols/pdb/msf.h"

#include <string.h>

enum { MODULES_SIZE = 24, FILES_SIZE = 36, HEADER_BYTES = 64, MODULE_HEADER_BYTES = 64 };

struct stream {
    uint8_t *bytes; /* with zeros after them, so that every string ends */
    uint64_t size;
};

enum { SPARE_BYTES = 16 };

static uint64_t padded(uint64_t size)
{
    return (size + 3) & ~UINT64_C(3);
}

/* conda, installing a Windows package on another system, replaces the start of library paths with
   a shorter Unix path and adds zeros. Those read as the next module, so they become spaces. */
static bool fill_shortened_paths(struct stream *dbi)
{
    uint64_t end = min_u64(HEADER_BYTES + (uint64_t)load_u32(dbi->bytes + MODULES_SIZE), dbi->size);
    bool changed = false;
    for (uint64_t at = HEADER_BYTES; at + MODULE_HEADER_BYTES < end;) {
        at += MODULE_HEADER_BYTES;
        at += strlen((const char *)dbi->bytes + at) + 1;
        const char *library = (const char *)dbi->bytes + at;
        uint64_t terminator = at + strlen(library);
        uint64_t next = at = padded(terminator + 1);
        /* A module starts with an unused word, and then a section's number, which is not 0. */
        while (library[0] == '/' && strchr(library, '\\') && at + MODULE_HEADER_BYTES < end &&
               !load_u64(dbi->bytes + at))
            at += 4;
        if (at > next) {
            memset(dbi->bytes + terminator, ' ', at - 1 - terminator);
            changed = true;
        }
    }
    return changed;
}

/* GNU ld does not pad the list of source files to whole words. The stream must keep its number of
   blocks, so where padding would add one, the last name is cut. Lines do not use that list. */
static bool align_file_list(struct stream *dbi, uint64_t block_bytes)
{
    uint64_t size = load_u32(dbi->bytes + FILES_SIZE);
    uint64_t end = HEADER_BYTES;
    for (uint32_t field = MODULES_SIZE; field <= FILES_SIZE; field += 4)
        end += load_u32(dbi->bytes + field);
    if (size % 4 == 0 || size < 4 || end > dbi->size)
        return false;
    uint64_t added = padded(size) - size;
    uint64_t cut = (dbi->size - 1) % block_bytes + added < block_bytes ? 0 : 4;
    memmove(dbi->bytes + end + added - cut, dbi->bytes + end, dbi->size - end);
    if (cut)
        dbi->bytes[end + added - cut - 1] = 0;
    else
        memset(dbi->bytes + end, 0, added);
    store_le(dbi->bytes + FILES_SIZE, size + added - cut, 4);
    dbi->size = dbi->size + added - cut;
    return true;
}

static bool read_dbi(const struct msf *msf, struct stream *dbi)
{
    for (uint64_t at = 0; at < dbi->size; at += msf->block_bytes) {
        uint64_t offset = msf_offset(msf, MSF_STREAM_DBI, (uint32_t)at);
        if (offset + msf->block_bytes > msf->file.size)
            return false;
        memcpy(dbi->bytes + at, (const uint8_t *)msf->file.bytes + offset,
               min_u64(msf->block_bytes, dbi->size - at));
    }
    return true;
}

static void write_dbi(const struct msf *msf, const struct stream *dbi, uint8_t *copy)
{
    for (uint64_t at = 0; at < dbi->size; at += msf->block_bytes)
        memcpy(copy + msf_offset(msf, MSF_STREAM_DBI, (uint32_t)at), dbi->bytes + at,
               min_u64(msf->block_bytes, dbi->size - at));
    store_le(copy + msf_size_offset(msf, MSF_STREAM_DBI), dbi->size, 4);
}

struct vector pdb_repair(struct host_file file)
{
    struct vector copy = {0};
    struct msf msf;
    if (!msf_open(&msf, file) || msf.block_bytes % 4)
        return copy;
    struct stream dbi = {.size = msf_word(&msf, msf_size_offset(&msf, MSF_STREAM_DBI))};
    if (dbi.size < HEADER_BYTES || dbi.size > min_u64(file.size, INT32_MAX))
        return copy;
    struct vector room = {0};
    dbi.bytes = must_extend(&room, dbi.size + SPARE_BYTES, 1);
    memset(dbi.bytes + dbi.size, 0, SPARE_BYTES);
    if (read_dbi(&msf, &dbi)) {
        bool filled = fill_shortened_paths(&dbi);
        if (align_file_list(&dbi, msf.block_bytes) || filled)
            write_dbi(&msf, &dbi, memcpy(must_extend(&copy, file.size, 1), file.bytes, file.size));
    }
    vector_free(&room);
    return copy;
}
