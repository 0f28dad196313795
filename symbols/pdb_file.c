/* symbols/pdb_file.c: finds a module's PDB, and checks that both come from one build. */
#include "base/bytes.h"
#include "base/text.h"
#include "support/message.h"
#include "symbols/build_id.h"
#include "symbols/pdb.h"
#include "symbols/store.h"

#include <string.h>

enum { MSF_BLOCK_BYTES = 32, MSF_BLOCK_COUNT = 40, MSF_DIRECTORY_MAP = 52, MSF_HEADER_BYTES = 56 };
enum { STREAM_INFO = 1, STREAM_DBI = 3, INFO_GUID = 12, DBI_AGE = 8 };

/* A PDB is a set of streams, each scattered over blocks that a directory lists. */
struct msf {
    struct host_file file;
    uint64_t block_bytes;
};

/* UINT32_MAX outside the file. */
static uint32_t word_at(const struct msf *msf, uint64_t offset)
{
    return offset < msf->file.size - 3 ? load_u32((const uint8_t *)msf->file.bytes + offset)
                                       : UINT32_MAX;
}

static uint32_t directory_word(const struct msf *msf, uint64_t index)
{
    uint64_t map = word_at(msf, MSF_DIRECTORY_MAP) * msf->block_bytes;
    uint64_t block = word_at(msf, map + index * 4 / msf->block_bytes * 4);
    return word_at(msf, block * msf->block_bytes + index * 4 % msf->block_bytes);
}

/* The offset of a stream's first block. The directory holds a count, the sizes, then the blocks. */
static uint64_t stream_offset(const struct msf *msf, uint32_t stream)
{
    uint64_t index = 1 + (uint64_t)directory_word(msf, 0);
    for (uint32_t i = 0; i < stream; i++) {
        uint64_t bytes = directory_word(msf, 1 + i);
        index += bytes == UINT32_MAX ? 0 : (bytes + msf->block_bytes - 1) / msf->block_bytes;
    }
    return directory_word(msf, index) * msf->block_bytes;
}

/* The length that a PDB's header states, or 0 for another kind of file. */
static uint64_t stated_bytes(const uint8_t *header)
{
    static const char magic[] = "Microsoft C/C++ MSF 7.00\r\n";
    uint64_t block_bytes = load_u32(header + MSF_BLOCK_BYTES);
    bool is_pdb =
        memcmp(header, magic, sizeof magic - 1) == 0 && block_bytes >= 512 && block_bytes <= 65536;
    return is_pdb ? block_bytes * load_u32(header + MSF_BLOCK_COUNT) : 0;
}

/* The age is the DBI stream's: tools that add source indexes raise the info stream's. */
static bool is_of_build(struct host_file file, const struct record_build_id *id)
{
    if (file.size < MSF_HEADER_BYTES || !stated_bytes(file.bytes))
        return false;
    struct msf msf = {file, load_u32((const uint8_t *)file.bytes + MSF_BLOCK_BYTES)};
    bool matches = word_at(&msf, stream_offset(&msf, STREAM_DBI) + DBI_AGE) == id->age;
    for (uint32_t at = 0; matches && at < sizeof id->guid; at += 4)
        matches = word_at(&msf, stream_offset(&msf, STREAM_INFO) + INFO_GUID + at) ==
                  load_u32(id->guid + at);
    return matches;
}

static bool path_is_of_build(const char *path, const struct record_build_id *id)
{
    struct host_file file;
    bool matches = !host_map(&file, path) && is_of_build(file, id);
    host_unmap(&file);
    return matches;
}

static uint64_t max_stored_bytes(const void *id, const uint8_t *head)
{
    (void)id;
    return stated_bytes(head) ? stated_bytes(head) + STORED_SLACK_BYTES : 0;
}

static bool is_whole_and_of_build(const void *id, struct host_file file)
{
    return is_of_build(file, id) && file.size >= stated_bytes(file.bytes);
}

/* Sets *refused to the first PDB of that name and another build. */
static const char *find_in_folders(const struct module_file *file, const struct record_build_id *id,
                                   const char **refused)
{
    const char *folder;
    for (size_t i = 0; (folder = module_file_folder(file, i)); i++) {
        /* A symbol store keeps NAME as NAME/KEY/NAME. */
        const char *path = host_find_in(folder, id->pdb_name);
        const char *stored = path ? host_find_in(path, build_id_text(id)) : NULL;
        path = stored ? host_find_in(stored, id->pdb_name) : path;
        if (path && path_is_of_build(path, id))
            return path;
        if (path && !stored && !*refused && host_is_file(path))
            *refused = path;
    }
    /* Only on a local drive: a module must not make us open a network share. */
    struct pe_codeview codeview;
    const char *path = pe_codeview(&file->image, &codeview) && codeview.pdb_path[1] == ':'
                           ? host_local_path(codeview.pdb_path)
                           : NULL;
    return path && path_is_of_build(path, id) ? path : NULL;
}

struct pdb_file pdb_file_find(const struct module_file *file)
{
    const struct record_build_id *id = file->path ? build_id_of(&file->image) : file->build_id;
    if (!id || !*id->pdb_name)
        return (struct pdb_file){0};
    const char *refused = NULL;
    const char *path = find_in_folders(file, id, &refused);
    if (!path)
        path = store_find(&(struct stored_file){.name = id->pdb_name,
                                                .key = build_id_text(id),
                                                .max_bytes = max_stored_bytes,
                                                .is_right = is_whole_and_of_build,
                                                .identity = id});
    if (!path && refused && file->path)
        warn_user("%s is not the PDB of the build of %s that was profiled, so it is not used; pass "
                  "--symbols DIR with the right one",
                  refused, text_file_name(file->path));
    return (struct pdb_file){.name = id->pdb_name, .path = path, .module_path = file->path};
}
