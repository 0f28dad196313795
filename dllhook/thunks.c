/* dllhook/thunks.c: reads thunks, and makes them at run time. */
#include "dllhook/thunks.h"

#include "base/bytes.h"
#include "base/text.h"
#include "win/nt.h"

#include <string.h>

enum { JUMP_BYTES = 6, BUCKET_COUNT = 4096, ALIGN_BYTES = 16 };
enum { MODRM_CALL = 0x15, MODRM_JUMP = 0x25 };

struct made_thunk {
    struct made_thunk *next;
    uintptr_t target;
    uintptr_t counter;
    _Alignas(ALIGN_BYTES) uint8_t code[2 * JUMP_BYTES];
    char names[];
};

void tickprof_count_import(void);

static struct made_thunk *buckets[BUCKET_COUNT];
static uint32_t used_bytes;

/* An operand in memory is relative to the instruction's end on x86_64, and absolute on i686. */
static uintptr_t operand_origin(const uint8_t *instruction)
{
    return sizeof(void *) == 8 ? (uintptr_t)instruction + JUMP_BYTES : 0;
}

struct thunk thunk_read(const uint8_t *jump)
{
    intptr_t operand = (int32_t)load_u32(jump + 2);
    const char *names = (const char *)jump + JUMP_BYTES;
    size_t first_bytes = strlen(names) + 1;
    return (struct thunk){(const uintptr_t *)(operand_origin(jump) + (uintptr_t)operand), names,
                          first_bytes + strlen(names + first_bytes) + 1};
}

static void write_indirect(uint8_t *at, uint8_t modrm, const uintptr_t *operand)
{
    at[0] = 0xff;
    at[1] = modrm;
    store_le(at + 2, (uintptr_t)operand - operand_origin(at), 4);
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
    uint32_t bytes = (uint32_t)(wanted + ALIGN_BYTES - 1) / ALIGN_BYTES * ALIGN_BYTES;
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
        __atomic_store_n(&committed_bytes, (uint32_t)commit_bytes, __ATOMIC_RELEASE);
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
            return (uintptr_t)thunk->code;
    struct made_thunk *thunk = allocate(modules, sizeof *thunk + dll_bytes + function_bytes);
    if (!thunk)
        return 0;
    thunk->target = target;
    thunk->counter = (uintptr_t)tickprof_count_import;
    write_indirect(thunk->code, MODRM_CALL, &thunk->counter);
    write_indirect(thunk->code + JUMP_BYTES, MODRM_JUMP, &thunk->target);
    memcpy(thunk->names, dll_name, dll_bytes);
    memcpy(thunk->names + dll_bytes, function_name, function_bytes);
    nt.flush_code(NT_THIS_PROCESS, thunk->code, sizeof thunk->code);
    thunk->next = first;
    while (!__atomic_compare_exchange_n(bucket, &thunk->next, thunk, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
        continue;
    return (uintptr_t)thunk->code;
}

uintptr_t thunk_made_target(uintptr_t thunk)
{
    return *thunk_read((const uint8_t *)thunk + JUMP_BYTES).slot;
}

bool thunks_copy_without_counting(struct vector *copy, const struct module_map *modules)
{
    enum { NOP = 0x90 };
    for (size_t i = 0; i < BUCKET_COUNT; i++) {
        for (const struct made_thunk *thunk = __atomic_load_n(&buckets[i], __ATOMIC_ACQUIRE); thunk;
             thunk = thunk->next) {
            size_t offset = (uintptr_t)thunk - modules->thunks_base;
            if (!vector_extend(copy, (size_t)excess_u64(offset + sizeof *thunk, copy->count), 1))
                return false;
            struct made_thunk *place =
                memcpy((uint8_t *)copy->items + offset, thunk, sizeof *thunk);
            memset(place->code, NOP, JUMP_BYTES);
        }
    }
    return true;
}
