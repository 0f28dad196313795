/* symbols/pdb_file.c: finds a module's PDB, and checks that both come from one build. */
#include "base/bytes.h"
#include "base/text.h"
#include "support/arena.h"
#include "support/message.h"
#include "symbols/pdb.h"

#include <inttypes.h>
#include <string.h>

enum { DEBUG_ENTRY_BYTES = 28, DEBUG_CODEVIEW = 2, GUID_BYTES = 16 };
enum { RSDS_GUID = 4, RSDS_AGE = 20, RSDS_PATH = 24 };
enum { MSF_BLOCK_BYTES = 32, MSF_DIRECTORY_MAP = 52, MSF_HEADER_BYTES = 56 };
enum { STREAM_INFO = 1, STREAM_DBI = 3, INFO_GUID = 12, DBI_AGE = 8 };

/* The module's CodeView record, or NULL. */
static const uint8_t *record_of(const struct pe_image *image, const char **path)
{
    struct pe_range range = pe_directory(image, PE_DEBUG);
    const uint8_t *entry = pe_at(image, range.rva, range.bytes);
    for (size_t left = range.bytes / DEBUG_ENTRY_BYTES; entry && left; left--) {
        uint32_t rva = load_u32(entry + 20);
        const uint8_t *record = pe_at(image, rva, RSDS_PATH);
        if (load_u32(entry + 12) == DEBUG_CODEVIEW && record && memcmp(record, "RSDS", 4) == 0) {
            *path = pe_string(image, rva + RSDS_PATH);
            return *path && *text_file_name(*path) ? record : NULL;
        }
        entry += DEBUG_ENTRY_BYTES;
    }
    return NULL;
}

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

/* The age is the DBI stream's: tools that add source indexes raise the info stream's. */
static bool is_of_build(const char *path, const uint8_t *record)
{
    static const char magic[] = "Microsoft C/C++ MSF 7.00\r\n";
    struct msf msf = {0};
    bool matches = !host_map(&msf.file, path) && msf.file.size >= MSF_HEADER_BYTES &&
                   memcmp(msf.file.bytes, magic, sizeof magic - 1) == 0;
    msf.block_bytes = matches ? word_at(&msf, MSF_BLOCK_BYTES) : 0;
    matches =
        msf.block_bytes >= 512 && msf.block_bytes <= 65536 &&
        word_at(&msf, stream_offset(&msf, STREAM_DBI) + DBI_AGE) == load_u32(record + RSDS_AGE);
    for (uint32_t at = 0; matches && at < GUID_BYTES; at += 4)
        matches = word_at(&msf, stream_offset(&msf, STREAM_INFO) + INFO_GUID + at) ==
                  load_u32(record + RSDS_GUID + at);
    host_unmap(&msf.file);
    return matches;
}

/* A symbol store keeps NAME as NAME/KEY/NAME. */
static const char *find_in(const char *folder, const char *name, const uint8_t *record)
{
    const char *path = host_find_in(folder, name);
    const uint8_t *guid = record + RSDS_GUID;
    const char *key = arena_format("%08" PRIX32 "%04X%04X", load_u32(guid),
                                   (unsigned)load_u16(guid + 4), (unsigned)load_u16(guid + 6));
    for (size_t i = 8; i < GUID_BYTES; i++)
        key = arena_format("%s%02X", key, (unsigned)guid[i]);
    key = arena_format("%s%" PRIX32, key, load_u32(record + RSDS_AGE));
    const char *stored = path ? host_find_in(path, key) : NULL;
    return stored ? host_find_in(stored, name) : path;
}

struct pdb_file pdb_file_find(const struct module_file *file)
{
    const char *linked_path = NULL;
    const uint8_t *record = record_of(&file->image, &linked_path);
    if (!record)
        return (struct pdb_file){0};
    const char *name = arena_format("%s", text_file_name(linked_path));
    const char *refused = NULL;
    const char *folder;
    for (size_t i = 0; (folder = module_file_folder(file, i)); i++) {
        const char *path = find_in(folder, name, record);
        if (path && is_of_build(path, record))
            return (struct pdb_file){name, path, file->path};
        refused = refused ? refused : path;
    }
    /* Only on a local drive: a module must not make us open a network share. */
    const char *path = linked_path[1] == ':' ? host_local_path(linked_path) : NULL;
    if (path && is_of_build(path, record))
        return (struct pdb_file){name, path, file->path};
    if (refused)
        warn_user("%s is not the PDB of the build of %s that was profiled, so it is not used; pass "
                  "--symbols DIR with the right one",
                  refused, text_file_name(file->path));
    return (struct pdb_file){.name = name};
}
