/* dllhook/thunks.c: reads thunks, and makes them at run time. */
#include "dllhook/thunks.h"

#include "base/bytes.h"
#include "base/text.h"
#include "dllhook/thunk_template.h"
#include "win/nt.h"
#include "win/own_memory.h"

#include <string.h>

enum { CALL_BYTES = 5, JUMP_BYTES = 6, BUCKET_COUNT = 4096, CACHE_LINE_BYTES = 64 };
enum { MODRM_CALL = 0x15, MODRM_JUMP = 0x25, SHORT_JUMP = 0xeb };

struct made_thunk {
    uint8_t entry[THUNK_TEMPLATE_BYTES];
    struct made_thunk *next;
    uintptr_t target;
    uintptr_t counter;
    uint8_t call[JUMP_BYTES];
    uint8_t jump[JUMP_BYTES];
    char names[];
};

_Static_assert(offsetof(struct made_thunk, call) == THUNK_CALL_AT, "the template jumps there");

void tickprof_count_import(void);

static struct made_thunk *buckets[BUCKET_COUNT];
static uint32_t used_bytes;
static int32_t table_tls_offset;

void thunks_open(int32_t tls_offset)
{
    table_tls_offset = tls_offset;
}

/* An operand in memory is relative to the instruction's end on x86_64, and absolute on i686. */
static uintptr_t operand_origin(const uint8_t *end)
{
    return sizeof(void *) == 8 ? (uintptr_t)end : 0;
}

const uint8_t *thunk_linked_jump(uintptr_t address)
{
    const uint8_t *code = (const uint8_t *)address;
    const uint8_t *jump = code + CALL_BYTES;
    return code[0] == 0xe8 && jump[0] == 0xff && jump[1] == MODRM_JUMP ? jump : NULL;
}

struct thunk thunk_read(const uint8_t *jump)
{
    intptr_t operand = (int32_t)load_u32(jump + 2);
    const char *names = (const char *)jump + JUMP_BYTES;
    size_t first_bytes = strlen(names) + 1;
    return (struct thunk){
        (const uintptr_t *)(operand_origin(jump + JUMP_BYTES) + (uintptr_t)operand), names,
        first_bytes + strlen(names + first_bytes) + 1};
}

static void write_operand(uint8_t *end, const void *operand)
{
    store_le(end - 4, (uintptr_t)operand - operand_origin(end), 4);
}

static void write_indirect(uint8_t *at, uint8_t modrm, const uintptr_t *operand)
{
    at[0] = 0xff;
    at[1] = modrm;
    write_operand(at + JUMP_BYTES, operand);
}

static void skip_entry_to(struct made_thunk *thunk, size_t offset)
{
    thunk->entry[0] = SHORT_JUMP;
    thunk->entry[1] = (uint8_t)(offset - 2);
}

static void write_code(struct made_thunk *thunk)
{
    memcpy(thunk->entry, thunk_template.code, sizeof thunk->entry);
    store_le(thunk->entry + thunk_template.tls_offset_end - 4, (uint32_t)table_tls_offset, 4);
    store_le(thunk->entry + thunk_template.to_low_half_end - 4, (uintptr_t)thunk->jump, 4);
    write_operand(thunk->entry + thunk_template.to_address_end, thunk->jump);
    write_operand(thunk->entry + thunk_template.target_end, &thunk->target);
    if (table_tls_offset <= 0) /* the slot is not in the TEB itself */
        skip_entry_to(thunk, offsetof(struct made_thunk, call));
    write_indirect(thunk->call, MODRM_CALL, &thunk->counter);
    write_indirect(thunk->jump, MODRM_JUMP, &thunk->target);
}

static uintptr_t reserve(struct module_map *modules)
{
    uintptr_t base = __atomic_load_n(&modules->thunks_base, __ATOMIC_ACQUIRE);
    void *fresh = NULL;
    SIZE_T bytes = MODULE_MAP_THUNK_BYTES;
    if (base || !NT_SUCCESS(nt.allocate(NT_THIS_PROCESS, &fresh, 0, &bytes, MEM_RESERVE,
                                        PAGE_EXECUTE_READWRITE)))
        return base;
    if (__atomic_compare_exchange_n(&modules->thunks_base, &base, (uintptr_t)fresh, false,
                                    __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        return (uintptr_t)fresh;
    bytes = 0;
    nt.free(NT_THIS_PROCESS, &fresh, &bytes, MEM_RELEASE);
    return base;
}

/* The pages stay writable, since other threads run the thunks on them while more are added. */
static struct made_thunk *allocate(struct module_map *modules, size_t wanted)
{
    static uint32_t committed_bytes;
    uintptr_t base = reserve(modules);
    uint32_t bytes =
        (uint32_t)(wanted + CACHE_LINE_BYTES - 1) / CACHE_LINE_BYTES * CACHE_LINE_BYTES;
    if (!base || __atomic_load_n(&used_bytes, __ATOMIC_RELAXED) > MODULE_MAP_THUNK_BYTES)
        return NULL;
    uint32_t end = __atomic_add_fetch(&used_bytes, bytes, __ATOMIC_RELAXED);
    if (end > MODULE_MAP_THUNK_BYTES)
        return NULL;
    if (end > __atomic_load_n(&committed_bytes, __ATOMIC_ACQUIRE)) {
        void *start = (void *)base;
        SIZE_T commit_bytes = (SIZE_T)min_u64(end + 4 * NT_PAGE_BYTES, MODULE_MAP_THUNK_BYTES);
        if (!NT_SUCCESS(nt.allocate(NT_THIS_PROCESS, &start, 0, &commit_bytes, MEM_COMMIT,
                                    PAGE_EXECUTE_READWRITE)))
            return NULL;
        uint32_t before =
            __atomic_exchange_n(&committed_bytes, (uint32_t)commit_bytes, __ATOMIC_RELEASE);
        own_memory_add((intptr_t)commit_bytes - (intptr_t)before);
    }
    return (struct made_thunk *)(base + end - bytes);
}

uintptr_t thunk_make(struct module_map *modules, uintptr_t target, const char *dll_name,
                     const char *function_name)
{
    struct made_thunk **bucket = &buckets[hash_mix(0, target) % BUCKET_COUNT];
    struct made_thunk *first = __atomic_load_n(bucket, __ATOMIC_ACQUIRE);
    size_t dll_bytes = strlen(dll_name) + 1;
    size_t function_bytes = strlen(function_name) + 1;
    for (const struct made_thunk *thunk = first; thunk; thunk = thunk->next)
        if (thunk->target == target && text_same_caseless(thunk->names, dll_name) &&
            strcmp(thunk->names + dll_bytes, function_name) == 0)
            return (uintptr_t)thunk->entry;
    struct made_thunk *thunk = allocate(modules, sizeof *thunk + dll_bytes + function_bytes);
    if (!thunk)
        return 0;
    thunk->target = target;
    thunk->counter = (uintptr_t)tickprof_count_import;
    write_code(thunk);
    memcpy(thunk->names, dll_name, dll_bytes);
    memcpy(thunk->names + dll_bytes, function_name, function_bytes);
    nt.flush_code(NT_THIS_PROCESS, thunk, sizeof *thunk);
    thunk->next = first;
    while (!__atomic_compare_exchange_n(bucket, &thunk->next, thunk, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
        continue;
    return (uintptr_t)thunk->entry;
}

uintptr_t thunk_made_target(uintptr_t thunk)
{
    return ((const struct made_thunk *)thunk)->target;
}

uintptr_t thunk_made_to_address(uintptr_t thunk)
{
    return thunk + offsetof(struct made_thunk, jump);
}

uintptr_t thunk_target_around(const struct module_map *modules, const struct module *module,
                              uintptr_t address)
{
    if (!module_is_profiler_code(modules, module, address))
        return 0;
    if (module) {
        const uint8_t *jump = module->thunks_begin && address >= module->thunks_begin
                                  ? thunk_linked_jump(address - address % LINKED_THUNK_ALIGN)
                                  : NULL;
        return jump ? *thunk_read(jump).slot : 0;
    }
    /* A thunk starts a cache line, and its code ends in the next. */
    uintptr_t line = address - address % CACHE_LINE_BYTES;
    const struct made_thunk *earlier = (const void *)(line - CACHE_LINE_BYTES);
    bool starts_earlier =
        line > modules->thunks_base && earlier->counter == (uintptr_t)tickprof_count_import;
    return thunk_made_target(starts_earlier ? (uintptr_t)earlier : line);
}

bool thunks_copy_without_counting(struct vector *copy, const struct module_map *modules)
{
    for (size_t i = 0; i < BUCKET_COUNT; i++) {
        for (const struct made_thunk *thunk = __atomic_load_n(&buckets[i], __ATOMIC_ACQUIRE); thunk;
             thunk = thunk->next) {
            size_t offset = (uintptr_t)thunk - modules->thunks_base;
            if (!vector_extend(copy, (size_t)excess_u64(offset + sizeof *thunk, copy->count), 1))
                return false;
            struct made_thunk *place =
                memcpy((uint8_t *)copy->items + offset, thunk, sizeof *thunk);
            skip_entry_to(place, offsetof(struct made_thunk, jump));
        }
    }
    return true;
}
