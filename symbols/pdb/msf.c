/* symbols/pdb/msf.c: gathers the bytes of a PDB's streams. Its directory holds their number, their
   sizes, and then the blocks of each. */
#include "symbols/pdb/msf.h"

#include "support/arena.h"

enum { BLOCK_BYTES = 32, BLOCK_COUNT = 40, DIRECTORY_BYTES = 44, DIRECTORY_MAP = 52 };
enum { HEADER_BYTES = 56, INFO_HEADER_BYTES = 28 };

struct stream {
    uint32_t bytes;
    struct cursor blocks; /* their numbers */
};

uint64_t msf_stated_bytes(const uint8_t *header)
{
    static const char magic[] = "Microsoft C/C++ MSF 7.00\r\n";
    uint64_t block_bytes = load_u32(header + BLOCK_BYTES);
    bool is_pdb =
        memcmp(header, magic, sizeof magic - 1) == 0 && block_bytes >= 512 && block_bytes <= 65536;
    return is_pdb ? block_bytes * load_u32(header + BLOCK_COUNT) : 0;
}

static uint64_t block_list_bytes(const struct msf *msf, uint64_t bytes)
{
    return (bytes + msf->block_bytes - 1) / msf->block_bytes * 4;
}

/* Stops at the first block that the file lacks. */
static struct cursor gather(struct msf *msf, struct cursor blocks, uint64_t bytes,
                            struct vector *copy)
{
    struct cursor file = {msf->file.bytes, msf->file.size};
    size_t done = 0;
    uint8_t *out = bytes && bytes <= file.left ? must_extend(copy, (size_t)bytes, 1) : NULL;
    while (out && done < bytes && blocks.left >= 4) {
        struct cursor block = cursor_after(file, (uint64_t)take_u32(&blocks) * msf->block_bytes);
        size_t part = (size_t)min_u64(bytes - done, msf->block_bytes);
        if (block.left < part)
            break;
        memcpy(out + done, block.at, part);
        done += part;
    }
    copy->count = done;
    msf->is_damaged |= done < bytes;
    return cursor_at(copy, 0);
}

void msf_open(struct msf *msf, struct host_file file)
{
    struct cursor header = {file.bytes, file.size};
    *msf = (struct msf){.file = file, .block_bytes = peek_u32(header, BLOCK_BYTES)};
    msf->is_damaged = file.size < HEADER_BYTES || !msf_stated_bytes(file.bytes);
    if (msf->is_damaged)
        return;
    /* The list of the directory's blocks is itself in blocks, which the header lists. */
    uint32_t directory_bytes = peek_u32(header, DIRECTORY_BYTES);
    struct vector map = {0};
    struct cursor blocks = gather(msf, cursor_after(header, DIRECTORY_MAP),
                                  block_list_bytes(msf, directory_bytes), &map);
    struct cursor rest = gather(msf, blocks, directory_bytes, &msf->directory);
    vector_free(&map);
    struct cursor sizes = take_bytes(&rest, (uint64_t)take_u32(&rest) * 4);
    while (sizes.left && msf->streams.count < MSF_NO_STREAM) {
        uint32_t bytes = take_u32(&sizes);
        bytes = bytes == UINT32_MAX ? 0 : bytes; /* a deleted stream */
        *APPEND(&msf->streams, struct stream) =
            (struct stream){bytes, take_bytes(&rest, block_list_bytes(msf, bytes))};
    }
}

void msf_close(struct msf *msf)
{
    vector_free(&msf->directory);
    vector_free(&msf->streams);
}

struct cursor msf_read_start(struct msf *msf, uint32_t stream, uint64_t max_bytes,
                             struct vector *copy)
{
    if (stream >= msf->streams.count) {
        msf->is_damaged |= stream != MSF_NO_STREAM;
        return (struct cursor){0};
    }
    const struct stream *found = (const struct stream *)msf->streams.items + stream;
    return gather(msf, found->blocks, min_u64(found->bytes, max_bytes), copy);
}

struct cursor msf_view_start(struct msf *msf, uint32_t stream, uint64_t max_bytes,
                             struct vector *copy)
{
    if (stream >= msf->streams.count)
        return msf_read_start(msf, stream, max_bytes, copy);
    const struct stream *found = (const struct stream *)msf->streams.items + stream;
    uint64_t bytes = min_u64(found->bytes, max_bytes);
    uint64_t first = peek_u32(found->blocks, 0);
    uint64_t in_a_row = 0;
    for (struct cursor blocks = found->blocks;
         blocks.left >= 4 && take_u32(&blocks) == first + in_a_row;)
        in_a_row++;
    struct cursor rest =
        cursor_after((struct cursor){msf->file.bytes, msf->file.size}, first * msf->block_bytes);
    return bytes <= min_u64(in_a_row * msf->block_bytes, rest.left)
               ? take_bytes(&rest, bytes)
               : msf_read_start(msf, stream, max_bytes, copy);
}

/* The info stream holds the names, and then a hash table: a count, a capacity, two bit sets, and
   pairs of a name's offset and a stream. */
uint32_t msf_named_stream(struct msf *msf, const char *name)
{
    struct vector copy = {0};
    struct cursor info = cursor_after(msf_read(msf, MSF_STREAM_INFO, &copy), INFO_HEADER_BYTES);
    struct cursor names = take_bytes(&info, take_u32(&info));
    uint32_t count = take_u32(&info);
    take_u32(&info);
    for (int set = 0; set < 2; set++)
        take_bytes(&info, (uint64_t)take_u32(&info) * 4);
    uint32_t stream = MSF_NO_STREAM;
    size_t bytes = strlen(name) + 1;
    for (; count && info.left; count--) {
        struct cursor candidate = cursor_after(names, take_u32(&info));
        uint32_t number = take_u32(&info);
        if (candidate.left >= bytes && memcmp(candidate.at, name, bytes) == 0)
            stream = number;
    }
    vector_free(&copy);
    return stream;
}
