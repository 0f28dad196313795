/* runtime/core/heap_ending.c: finds the blocks that a C runtime's own variables and tables point
   to, and those that look unused. */
#include "runtime/core/heap_ending.h"

#include "base/bytes.h"
#include "record/heap_blocks.h"
#include "runtime/core/heap_lock.h"
#include "win/fault_guard.h"

enum { STANDARD_STREAMS = 3, STATIC_STREAMS = 20, MSVCRT_FILE_BYTES = 4 * sizeof(void *) + 16 };
enum { MAX_HELD = UINT8_MAX, MAX_FIBER_SLOTS = 128, THREAD_DATA_BYTES = 512 };
enum { MAX_TABLE_BYTES = 8192 * sizeof(void *) }; /* the most streams that _setmaxstdio allows */

/* Reading a block may page it in, so only those that could be a FILE or a thread's record are. */
enum { MIN_RECORD_BYTES = 48, MAX_RECORD_BYTES = 1023, MAX_RECORDS = 4096 };

static struct c_runtime {
    HMODULE module;
    uintptr_t open_buffers[STATIC_STREAMS]; /* of `streams`, as the profile ended */
    uintptr_t streams; /* an array of FILEs that also has the program's own; or 0 */
    uintptr_t standard_input;
    uintptr_t environments[2]; /* the variables _environ and _wenviron */
} runtimes[2];

static uintptr_t export_of(HMODULE module, const char *name)
{
    return module ? (uintptr_t)GetProcAddress(module, name) : 0;
}

/* The function is __cdecl, so it need not take the argument. */
static uintptr_t result_of(HMODULE module, const char *name, uint32_t argument)
{
    uintptr_t function = export_of(module, name);
    return function ? ((uintptr_t(*)(uint32_t))function)(argument) : 0;
}

void heap_ending_find_runtimes(void)
{
    DWORD error = GetLastError();
    HMODULE msvcrt = GetModuleHandleW(L"msvcrt.dll");
    HMODULE ucrt = GetModuleHandleW(L"ucrtbase.dll");
    uintptr_t streams = export_of(msvcrt, "_iob");
    runtimes[0] = (struct c_runtime){
        .module = msvcrt,
        .streams = streams,
        .standard_input = streams,
        .environments = {export_of(msvcrt, "_environ"), export_of(msvcrt, "_wenviron")}};
    uintptr_t input = result_of(ucrt, "__acrt_iob_func", 0);
    /* Wine's UCRT has that array too, of FILEs like msvcrt's. */
    bool has_array = result_of(ucrt, "__acrt_iob_func", 1) - input == MSVCRT_FILE_BYTES;
    runtimes[1] = (struct c_runtime){
        .module = ucrt,
        .streams = has_array ? input : 0,
        .standard_input = input,
        .environments = {result_of(ucrt, "__p__environ", 0), result_of(ucrt, "__p__wenviron", 0)}};
    SetLastError(error);
}

struct search {
    struct heap_blocks *blocks;
    uintptr_t from, to, streams;
    uint32_t count;
    uintptr_t held[MAX_HELD];
};

static void hold(const struct heap_block *block)
{
    if (block->tally->held_blocks < MAX_HELD)
        block->tally->held_blocks++;
}

static void note_held(struct search *search, uintptr_t address)
{
    const struct heap_block *block = heap_blocks_find(search->blocks, address);
    for (uint32_t i = 0; block && i < search->count; i++)
        if (search->held[i] == address)
            return;
    if (block && search->count < MAX_HELD) {
        search->held[search->count++] = address;
        hold(block);
    }
}

/* This much holds a FILE's flags, and the mark of a thread that has yet to be joined. */
static bool is_blank(const struct heap_block *block)
{
    uint64_t start[1 + sizeof(void *) / 4];
    if (block->bytes < MIN_RECORD_BYTES || block->bytes > MAX_RECORD_BYTES ||
        block->tally->live_blocks > MAX_RECORDS ||
        !fault_guard_copy(start, (const void *)block->address, sizeof start))
        return false;
    uint64_t bits = 0;
    for (size_t i = 0; i < COUNT_OF(start); i++)
        bits |= start[i];
    return !bits;
}

/* How many pointers can be read at an address that may be any number. */
static size_t table_room(uintptr_t table)
{
    return table && table % sizeof table == 0
               ? memory_readable_bytes(table, MAX_TABLE_BYTES, &(uintptr_t){0}) / sizeof table
               : 0;
}

static uintptr_t entry_of(uintptr_t table, size_t index)
{
    uintptr_t entry = 0;
    return fault_guard_copy(&entry, (const uintptr_t *)table + index, sizeof entry) ? entry : 0;
}

/* Microsoft's fopen and _putenv end in jumps, so the stacks of their blocks do not name them. Their
   tables, of FILEs and of the environment's strings, end with a null pointer. */
static void hold_entries(struct search *search, uintptr_t table, bool only_blank)
{
    for (size_t i = 0, room = table_room(table); i < room && entry_of(table, i); i++) {
        const struct heap_block *block = heap_blocks_find(search->blocks, entry_of(table, i));
        if (block && (!only_blank || is_blank(block)))
            hold(block);
    }
}

static void search_for_streams(struct search *search, uintptr_t standard_input)
{
    for (uintptr_t at = search->from; standard_input && at < search->to; at += sizeof at) {
        uintptr_t table = entry_of(at, 0);
        if (table_room(table) && entry_of(table, 0) == standard_input)
            hold_entries(search, table, true);
    }
}

/* The buffer of a file that the program opened is the program's. */
static void search_words(void *context)
{
    struct search *search = context;
    uintptr_t first_opened = search->streams + (uintptr_t)STANDARD_STREAMS * MSVCRT_FILE_BYTES;
    for (uintptr_t at = search->from; at < search->to; at += sizeof at)
        if (at - first_opened >= (uintptr_t)(STATIC_STREAMS - STANDARD_STREAMS) * MSVCRT_FILE_BYTES)
            note_held(search, *(const volatile uintptr_t *)at);
}

static void search_variables(struct search *search, const struct c_runtime *runtime)
{
    MEMORY_BASIC_INFORMATION region;
    search->streams = runtime->streams;
    search->to = (uintptr_t)runtime->module;
    while (search->to && VirtualQuery((const void *)search->to, &region, sizeof region) &&
           region.AllocationBase == runtime->module && region.Type == MEM_IMAGE) {
        search->from = search->to;
        search->to += region.RegionSize;
        if (region.Protect == PAGE_READWRITE || region.Protect == PAGE_WRITECOPY) {
            fault_guard_run(search_words, search);
            search_for_streams(search, runtime->standard_input);
        }
    }
    for (size_t i = 0; i < COUNT_OF(runtime->environments); i++)
        if (runtime->environments[i])
            hold_entries(search, entry_of(runtime->environments[i], 0), false);
}

/* The UCRT has each thread's data in a fiber's slot, and winpthreads its record in a thread's. */
static void search_this_thread(struct search *search)
{
    DWORD error = GetLastError();
    for (DWORD slot = 0; slot < TLS_MINIMUM_AVAILABLE; slot++)
        note_held(search, (uintptr_t)TlsGetValue(slot));
    for (DWORD slot = 1; slot < MAX_FIBER_SLOTS; slot++) {
        search->from = (uintptr_t)FlsGetValue(slot);
        search->to = search->from + THREAD_DATA_BYTES;
        note_held(search, search->from);
        if (search->from && memory_readable_bytes(search->from, THREAD_DATA_BYTES,
                                                  &(uintptr_t){0}) == THREAD_DATA_BYTES)
            fault_guard_run(search_words, search);
    }
    SetLastError(error);
}

/* A FILE of this kind has its buffer's address in its third word. */
static void note_open_files(struct c_runtime *runtime)
{
    for (size_t i = STANDARD_STREAMS; runtime->streams && i < STATIC_STREAMS; i++)
        fault_guard_copy(&runtime->open_buffers[i],
                         (const void *const *)(runtime->streams + i * MSVCRT_FILE_BYTES) + 2,
                         sizeof(uintptr_t));
}

void heap_ending_note_close(const void *file)
{
    for (size_t i = 0; i < COUNT_OF(runtimes); i++) {
        uintptr_t number = ((uintptr_t)file - runtimes[i].streams) / MSVCRT_FILE_BYTES;
        if (number < STATIC_STREAMS)
            runtimes[i].open_buffers[number] = 0;
    }
}

bool heap_ending_is_open_buffer(const struct profiler *profiler, uintptr_t address)
{
    for (size_t i = 0; profiler_process_is_ending(profiler) && i < COUNT_OF(runtimes); i++)
        for (size_t k = STANDARD_STREAMS; k < STATIC_STREAMS; k++)
            if (runtimes[i].open_buffers[k] == address)
                return true;
    return false;
}

void heap_ending_note(struct profiler *profiler)
{
    static struct search search; /* a crashed thread may have little stack */
    struct heap_state *heap = &profiler->heap;
    if (!heap->blocks || !heap_lock_take(&heap->lock))
        return;
    search.blocks = heap->blocks;
    search.count = 0;
    for (size_t i = 0; i < COUNT_OF(runtimes); i++) {
        search_variables(&search, &runtimes[i]);
        note_open_files(&runtimes[i]);
    }
    search_this_thread(&search);
    for (size_t i = 0; i < COUNT_OF(heap->blocks->tables); i++) {
        const struct heap_block_table *table = &heap->blocks->tables[i];
        for (size_t slot = 0; slot < table->capacity; slot++)
            if (table->slots[slot].address && is_blank(&table->slots[slot]))
                table->slots[slot].tally->blank_blocks++;
    }
    heap_lock_release(&heap->lock);
}
