/* symbols/pdb/pdb_lines.c: reads line tables, the annotations of inline sites, and checksums. */
#include "symbols/pdb/pdb_lines.h"

#include "base/search.h"
#include "support/arena.h"

enum { SUBSECTION_LINES = 0xf2, SUBSECTION_CHECKSUMS = 0xf4, SUBSECTION_INLINEES = 0xf6 };
enum { TABLE_CODE_BYTES = 8, TABLE_HEADER_BYTES = 12, BLOCK_HEADER_BYTES = 12, ENTRY_BYTES = 8 };

/* Each entry is an inlinee, a file and a line. In the longer kind, a list of files follows. */
static void read_inlinees(struct pdb_lines *lines, struct cursor list)
{
    bool has_more_files = take_u32(&list) == 1;
    while (list.left >= 12) {
        uint32_t *offset = pair_value(&lines->inlinees, take_u32(&list), 0);
        if (!*offset)
            *offset = (uint32_t)(list.at - lines->data.at);
        take_bytes(&list, 8);
        if (has_more_files)
            take_bytes(&list, (uint64_t)take_u32(&list) * 4);
    }
}

struct subsection {
    uint32_t kind;
    struct cursor body;
};

static struct subsection take_subsection(struct cursor *data)
{
    uint32_t kind = take_u32(data);
    struct cursor body = take_bytes(data, take_u32(data));
    take_padding(data, body.left);
    return (struct subsection){kind, body};
}

void pdb_lines_read(struct pdb_lines *lines, const struct dbi *dbi, struct cursor data)
{
    lines->data = data;
    while (data.left) {
        struct symbol offset = {.rva = (uint32_t)(lines->data.left - data.left)};
        struct subsection next = take_subsection(&data);
        if (next.kind == SUBSECTION_LINES) {
            uint32_t bytes = peek_u32(next.body, TABLE_CODE_BYTES);
            dbi_add_range(&lines->tables, dbi_take_rva(dbi, &next.body), bytes, offset);
        } else if (next.kind == SUBSECTION_CHECKSUMS) {
            lines->checksums = next.body;
        } else if (next.kind == SUBSECTION_INLINEES) {
            read_inlinees(lines, next.body);
        }
    }
    code_map_sort(&lines->tables);
}

void pdb_lines_free(struct pdb_lines *lines)
{
    vector_free(&lines->tables);
    table_free(&lines->inlinees);
}

/* Microsoft's compiler marks code that has no line with these two. */
static uint32_t real_line(uint32_t line)
{
    return line == 0xfeefee || line == 0xf00f00 ? 0 : line;
}

/* Each entry is an offset in the code and a line. Several may share an offset: that address then
   has the first, which at a procedure's start is its heading, and those after it have the last.
   The result is empty if all entries come later. */
static struct cursor find_entry(struct cursor entries, uint32_t offset)
{
    size_t count = entries.left / ENTRY_BYTES;
    size_t low = COUNT_WHILE(i, count, peek_u32(entries, i * ENTRY_BYTES) < offset);
    if (low < count && peek_u32(entries, low * ENTRY_BYTES) == offset)
        return cursor_after(entries, low * ENTRY_BYTES);
    return low ? cursor_after(entries, (low - 1) * ENTRY_BYTES) : (struct cursor){0};
}

/* A table has blocks of entries, each block of one file. */
struct pdb_place pdb_lines_find(const struct pdb_lines *lines, uint32_t rva)
{
    enum { LINE_MASK = 0xffffff };
    struct pdb_place place = {PDB_NO_FILE, 0};
    const struct code_range *table = code_map_find_first(&lines->tables, rva);
    if (!table)
        return place;
    struct cursor data = cursor_after(lines->data, table->symbol.rva);
    struct cursor blocks = cursor_after(take_subsection(&data).body, TABLE_HEADER_BYTES);
    uint32_t offset = rva - table->begin_rva;
    for (uint32_t nearest = 0; blocks.left;) {
        uint32_t file = take_u32(&blocks);
        uint64_t count = take_u32(&blocks);
        struct cursor block =
            take_bytes(&blocks, excess_u64(take_u32(&blocks), BLOCK_HEADER_BYTES));
        struct cursor entry = find_entry(take_bytes(&block, count * ENTRY_BYTES), offset);
        if (!entry.left || peek_u32(entry, 0) < nearest)
            continue;
        nearest = take_u32(&entry);
        place = (struct pdb_place){file, real_line(take_u32(&entry) & LINE_MASK)};
        if (nearest == offset)
            break;
    }
    return place;
}

/* The opcodes of a site's binary annotations. Those left out are about columns and statements. */
enum {
    END_OF_ANNOTATIONS = 0,
    SET_OFFSET = 1,
    SET_SEPARATED_PART = 2,
    ADD_OFFSET = 3,
    SET_LENGTH = 4,
    SET_FILE = 5,
    ADD_LINE = 6,
    ADD_OFFSET_AND_LINE = 11,
    SET_LENGTH_AND_ADD_OFFSET = 12
};

/* One, two or four bytes, the highest first. The top bits tell which. */
static uint32_t take_compressed(struct cursor *cursor)
{
    uint32_t value = take_u8(cursor);
    if (value < 0x80)
        return value;
    int more = value < 0xc0 ? 1 : 3;
    for (value &= 0x3f; more; more--)
        value = value << 8 | take_u8(cursor);
    return value;
}

/* The lowest bit is the sign. */
static uint32_t add_signed(uint32_t line, uint32_t operand)
{
    return operand & 1 ? line - (operand >> 1) : line + (operand >> 1);
}

/* A run of code with one place, which is relative to the inlinee's own file and first line. */
struct run {
    uint32_t offset;
    struct pdb_place place;
};

/* Adding to the offset starts a run. It ends after its length if it gets one, or else at the next.
   Runs in separated code are left out: how their offsets count is not documented. */
static bool find_run(struct cursor annotations, uint32_t offset, struct run *found)
{
    struct run next = {0, {PDB_NO_FILE, 0}};
    bool is_open = false;
    for (uint32_t opcode; (opcode = take_compressed(&annotations)) != END_OF_ANNOTATIONS;) {
        uint32_t operand = take_compressed(&annotations);
        uint32_t step = operand;
        switch (opcode) {
        case SET_SEPARATED_PART:
            if (operand)
                return false;
            continue;
        case SET_OFFSET:
            next.offset = operand;
            continue;
        case SET_FILE:
            next.place.file = operand;
            continue;
        case ADD_LINE:
            next.place.line = add_signed(next.place.line, operand);
            continue;
        case ADD_OFFSET_AND_LINE:
            next.place.line = add_signed(next.place.line, operand >> 4);
            step = operand & 15;
            break;
        case SET_LENGTH_AND_ADD_OFFSET:
            step = take_compressed(&annotations);
            break;
        case ADD_OFFSET:
        case SET_LENGTH:
            break;
        default:
            continue;
        }
        next.offset += step;
        if (is_open && found->offset <= offset && offset < next.offset)
            return true;
        *found = next;
        is_open = opcode != SET_LENGTH && opcode != SET_LENGTH_AND_ADD_OFFSET;
        if (opcode == SET_LENGTH_AND_ADD_OFFSET && offset - next.offset < operand)
            return true;
    }
    return false;
}

bool pdb_lines_find_inlined(const struct pdb_lines *lines, const struct pdb_site *site,
                            uint32_t offset, struct pdb_place *place)
{
    struct run run = {0};
    if (!find_run(site->annotations, offset, &run))
        return false;
    uint32_t start = pair_find(&lines->inlinees, site->inlinee, 0);
    *place = (struct pdb_place){PDB_NO_FILE, 0};
    if (start) {
        place->file = run.place.file != PDB_NO_FILE ? run.place.file : peek_u32(lines->data, start);
        place->line = real_line(peek_u32(lines->data, (uint64_t)start + 4) + run.place.line);
    }
    return true;
}

/* A file is the offset of its checksum: a path's offset, the digest's size, its kind, the digest.
 */
const char *pdb_lines_file(const struct pdb_lines *lines, uint32_t file, struct cursor paths,
                           struct vector *checks)
{
    enum { CHECKSUM_MD5 = 1, CHECKSUM_SHA1 = 2 };
    struct cursor entry = cursor_after(lines->checksums, file);
    const char *path = entry.left ? intern_path(peek_string(paths, take_u32(&entry))) : NULL;
    uint8_t bytes = take_u8(&entry);
    uint8_t kind = take_u8(&entry);
    struct cursor digest = take_bytes(&entry, bytes);
    bool is_md5 = kind == CHECKSUM_MD5 && digest.left == PACKED_MD5_BYTES;
    bool is_sha1 = kind == CHECKSUM_SHA1 && digest.left == PACKED_SHA1_BYTES;
    if (checks && path && (is_md5 || is_sha1)) {
        struct source_check *check = APPEND(checks, struct source_check);
        *check = (struct source_check){.kind = is_md5 ? PACKED_MD5 : PACKED_SHA1, .file = path};
        memcpy(check->digest, digest.at, digest.left);
    }
    return path;
}
