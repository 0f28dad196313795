/* tests/fuzz/pseudo_functions.c: memory, failure and a host that let the command's code run many
   times in one process, and keep it from the machine's files. */
#include "base/memory.h"
#include "base/text.h"
#include "host/file_state.h"
#include "host/output_files.h"
#include "support/arena.h"
#include "support/message.h"
#include "support/scratch.h"
#include "symbols/files/store.h"
#include "symbols/files/symbol_path.h"
#include "symbols/name_cache.h"
#include "symbols/pdb/pdb.h"
#include "symbols/sources/symbol.h"
#include "tests/fuzz/fuzz.h"

#include <errno.h>
#include <setjmp.h>
#include <string.h>

enum { MAX_HELD_BYTES = 64 << 20, MAX_PROGRAM_BYTES = 1 << 16 };

struct block {
    struct block *next, **link;
    _Alignas(16) uint8_t bytes[];
};

struct host_file fuzz_file;
static struct block *blocks;
static size_t held_bytes;
static jmp_buf failure;

void *memory_alloc(size_t bytes)
{
    /* No input here is large enough to justify this much at once. */
    EXPECT(bytes <= (size_t)4 * MAX_HELD_BYTES);
    struct block *block =
        held_bytes + bytes <= MAX_HELD_BYTES ? calloc(1, sizeof *block + bytes) : NULL;
    if (!block)
        return NULL;
    held_bytes += bytes;
    block->next = blocks;
    block->link = &blocks;
    if (blocks)
        blocks->link = &block->next;
    blocks = block;
    return block->bytes;
}

void memory_free(void *block, size_t bytes)
{
    if (!block)
        return;
    struct block *whole = (struct block *)block - 1;
    *whole->link = whole->next;
    if (whole->next)
        whole->next->link = whole->link;
    held_bytes -= bytes;
    free(whole);
}

/* One block each, where the real arena would hide an overrun. */
void *arena_alloc(size_t bytes)
{
    void *block = memory_alloc(bytes);
    need_memory(block != NULL);
    return block;
}

bool scratch_use(bool is_wanted)
{
    return is_wanted;
}

bool fuzz_attempt(void (*step)(void))
{
    volatile bool went_through = false;
    if (!setjmp(failure)) {
        step();
        went_through = true;
    }
    for (struct block *block; (block = blocks) != NULL; free(block))
        blocks = block->next;
    held_bytes = 0;
    intern_forget();
    return went_through;
}

void warn_user(const char *format, ...)
{
    (void)format;
}

void fail(const char *format, ...)
{
    (void)format;
    longjmp(failure, 1);
}

void outputs_write(struct output *outputs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        EXPECT(outputs[i].size && !strchr(outputs[i].path, '/') && !strchr(outputs[i].path, '\\'));
}

void pdb_demangle(const char **const *names, size_t count)
{
    (void)names, (void)count;
}

const struct vector *symbol_path_folders(void)
{
    static const struct vector none;
    return &none;
}

const char *store_find(const struct stored_file *wanted)
{
    if (fuzz_file.size >= STORED_HEAD_BYTES && wanted->max_bytes(wanted->identity, fuzz_file.bytes))
        wanted->is_right(wanted->identity, fuzz_file);
    return NULL;
}

int host_check_replaceable(const char *path)
{
    return strcmp(path, ".") == 0 ? EISDIR : 0;
}

void host_list_folder(const char *folder, void (*visit)(void *context, const char *name),
                      void *context)
{
    (void)folder;
    visit(context, "a.tick");
    visit(context, "a.8.tick");
}

bool host_is_windows(void)
{
    return false;
}

const struct vector *symbol_path_stores(void)
{
    return symbol_path_folders();
}

const struct packed_names *name_cache_load(const struct record_module *module,
                                           const struct vector *rvas)
{
    (void)module, (void)rvas;
    return NULL;
}

void name_cache_store(const struct record_module *module, const struct vector *rvas,
                      const struct packed_names *names)
{
    (void)module, (void)rvas;
    EXPECT(packed_names_are_valid(names, names->bytes));
}

bool host_read_facts(const char *path, struct host_file_facts *facts)
{
    *facts = (struct host_file_facts){0};
    return text_starts_caseless(path, "./a."); /* as host_list_folder gives them */
}

void host_sleep(uint32_t milliseconds)
{
    (void)milliseconds;
}

enum host_writers host_file_writers(const char *path)
{
    (void)path;
    return HOST_NO_WRITER;
}

int host_write_new(const char *stem, const void *bytes, size_t size, const char **path)
{
    touch(bytes, size);
    *path = stem;
    return 0;
}

int host_replace(const char *from, const char *to)
{
    (void)from, (void)to;
    return 0;
}

void host_remove(const char *path)
{
    (void)path;
}

static bool is_the_input(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && !strchr(path, '#') && (strcmp(dot, ".tick") == 0 || strcmp(dot, ".pdb") == 0);
}

FILE *host_open(const char *path, const char *mode)
{
    (void)mode;
    return strcmp(path, FUZZ_PROGRAM) == 0 ? fopen(FUZZ_PROGRAM, "rb") : NULL;
}

int host_map_within(struct host_file *file, const char *path, uint64_t max_bytes)
{
    static uint8_t program[MAX_PROGRAM_BYTES];
    static size_t program_bytes;
    *file = (struct host_file){0};
    if (is_the_input(path)) {
        *file = fuzz_file;
    } else if (strcmp(path, FUZZ_PROGRAM) == 0) {
        FILE *stream = program_bytes ? NULL : host_open(path, "rb");
        if (stream) {
            program_bytes = fread(program, 1, sizeof program, stream);
            fclose(stream);
        }
        EXPECT(program_bytes);
        *file = (struct host_file){program, program_bytes};
    }
    return !file->bytes ? ENOENT : file->size > max_bytes ? EFBIG : 0;
}

int host_read(struct host_file *file, const char *path, uint64_t max_bytes)
{
    int error = host_map(file, path);
    file->size = file->size < max_bytes ? file->size : (size_t)max_bytes;
    return error;
}

void *host_blank(struct host_file *file, size_t size)
{
    void *bytes = memory_alloc(size);
    *file = (struct host_file){bytes, bytes ? size : 0};
    return bytes;
}

void host_unmap(struct host_file *file)
{
    *file = (struct host_file){0};
}

const char *host_find_in(const char *folder, const char *name)
{
    (void)folder;
    return text_same_caseless(name, FUZZ_PROGRAM) ? FUZZ_PROGRAM : is_the_input(name) ? name : NULL;
}

const char *host_local_path(const char *windows_path)
{
    (void)windows_path;
    return NULL;
}

bool host_exists(const char *path)
{
    (void)path;
    return true;
}

bool host_same_file(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

size_t host_character_columns(uint32_t code)
{
    return code % 3;
}
