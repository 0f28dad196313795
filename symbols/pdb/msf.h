/* symbols/pdb/msf.h: the container of a PDB, a set of streams that are each scattered over blocks.
 */
#ifndef SYMBOLS_PDB_MSF_H
#define SYMBOLS_PDB_MSF_H

#include "host/host.h"
#include "symbols/pdb/cursor.h"

enum { MSF_STREAM_INFO = 1, MSF_STREAM_TPI, MSF_STREAM_DBI, MSF_STREAM_IPI };
enum { MSF_NO_STREAM = 0xffff };

struct msf {
    struct host_file file;
    uint32_t block_bytes;
    struct vector directory; /* bytes */
    struct vector streams;
    bool is_damaged; /* something that was read made no sense; any reader of a stream may set it */
};

/* The length that a PDB's first 56 bytes state, or 0 for another kind of file. */
uint64_t msf_stated_bytes(const uint8_t *header);

/* A file that is no PDB opens as damaged, with no streams. `file` must last until msf_close. */
void msf_open(struct msf *msf, struct host_file file);
void msf_close(struct msf *msf);

/* Fills an empty vector of bytes with a stream, or with its first `max_bytes`, and returns a cursor
   over that. It is never longer than the file. */
struct cursor msf_read_start(struct msf *msf, uint32_t stream, uint64_t max_bytes,
                             struct vector *copy);

/* The same, but `copy` stays empty if those bytes lie in one piece in the file. */
struct cursor msf_view_start(struct msf *msf, uint32_t stream, uint64_t max_bytes,
                             struct vector *copy);

static inline struct cursor msf_read(struct msf *msf, uint32_t stream, struct vector *copy)
{
    return msf_read_start(msf, stream, UINT64_MAX, copy);
}

/* The number of the stream with a name such as "/names", or MSF_NO_STREAM. */
uint32_t msf_named_stream(struct msf *msf, const char *name);

#endif
