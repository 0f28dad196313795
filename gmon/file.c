/* gmon/file.c: writes the tagged gmon.out format. */
#include "gmon/file.h"

#include "base/bytes.h"
#include "base/dice.h"

#include <string.h>

enum {
    HEADER_BYTES = 20,
    TAG_HISTOGRAM = 0,
    TAG_ARC = 1,
    BIN_BYTES = 2, /* of code, and of a bin's counter */
    DIMENSION_BYTES = 16,
    /* gprof adds up histograms of one range, and refuses those that partly overlap, even in files
       of different runs. So each is an aligned block of this size, in every release. Smaller ones
       would cost gprof time, which grows with the square of their number. */
    BLOCK_BYTES = 4096,
    MAX_CALLER_BLOCKS = 256,
    MAX_FILE_BYTES = 1 << 30
};

struct bin {
    uint64_t address;
    uint64_t ticks;
};

void gmon_add_time(struct gmon_profile *profile, uint64_t address, uint64_t cpu_ns)
{
    struct gmon_time time = {address, cpu_ns};
    if (cpu_ns && !vector_push(&profile->times, &time, sizeof time))
        profile->failed = true;
}

void gmon_add_arc(struct gmon_profile *profile, uint64_t from_address, uint64_t to_address,
                  uint64_t count)
{
    struct gmon_arc arc = {from_address, to_address, count};
    if (count && !vector_push(&profile->arcs, &arc, sizeof arc))
        profile->failed = true;
}

static bool time_before(const void *a, const void *b)
{
    return ((const struct gmon_time *)a)->address < ((const struct gmon_time *)b)->address;
}

static bool arc_before(const void *first, const void *second)
{
    const struct gmon_arc *a = first;
    const struct gmon_arc *b = second;
    return a->from_address != b->from_address ? a->from_address < b->from_address
                                              : a->to_address < b->to_address;
}

static uint8_t *add_bytes(struct vector *file, uint64_t bytes)
{
    return file->count + bytes <= MAX_FILE_BYTES ? vector_extend(file, (size_t)bytes, 1) : NULL;
}

static uint64_t block_of(uint64_t address)
{
    return address / BLOCK_BYTES * BLOCK_BYTES;
}

static bool bin_before(const void *a, const void *b)
{
    return ((const struct bin *)a)->address < ((const struct bin *)b)->address;
}

/* Dealing the ticks in address order keeps every function within one tick of its time. */
static bool deal_ticks(const struct gmon_profile *profile, struct vector *bins)
{
    const struct gmon_time *times = profile->times.items;
    struct dice dice = {profile->dice_seed};
    struct ticks ticks = ticks_begin(&dice, 1000000000U / profile->rate_hz);
    struct bin *last = NULL;
    for (size_t i = 0; i < profile->times.count; i++) {
        struct bin bin = {times[i].address / BIN_BYTES * BIN_BYTES,
                          ticks_take(&ticks, times[i].cpu_ns)};
        if (last && last->address == bin.address) {
            last->ticks += bin.ticks;
        } else if (bin.ticks) {
            if (!vector_push(bins, &bin, sizeof bin))
                return false;
            last = (struct bin *)bins->items + bins->count - 1;
        }
    }
    return last || vector_push(bins, &(struct bin){block_of(profile->filler_address), 0},
                               sizeof(struct bin));
}

/* `gprof -s` writes histograms before arcs, and in such a file gprof 2.45 knows the line of a call
   only within a histogram. So blocks that make calls get one, unless there are many of them. */
static bool add_caller_blocks(const struct gmon_profile *profile, struct vector *bins)
{
    const struct gmon_arc *arcs = profile->arcs.items;
    size_t timed_count = bins->count;
    for (size_t i = 0; i < profile->arcs.count; i++) {
        struct bin empty = {block_of(arcs[i].from_address), 0};
        if (i && empty.address == block_of(arcs[i - 1].from_address))
            continue;
        if (bins->count - timed_count == MAX_CALLER_BLOCKS) {
            bins->count = timed_count;
            return true;
        }
        if (!vector_push(bins, &empty, sizeof empty))
            return false;
    }
    return vector_sort(bins, sizeof(struct bin), bin_before);
}

/* Writes one block, and again for as long as a bin has more ticks than its counter holds. */
static bool write_block(const struct gmon_profile *profile, struct bin *bins, size_t count,
                        struct vector *file)
{
    uint64_t low = block_of(bins[0].address);
    for (bool has_ticks = true; has_ticks;) {
        uint8_t *at =
            add_bytes(file, 1 + 2 * profile->address_bytes + 8 + DIMENSION_BYTES + BLOCK_BYTES);
        if (!at)
            return false;
        at = store_le(at, TAG_HISTOGRAM, 1);
        at = store_le(at, low, profile->address_bytes);
        at = store_le(at, low + BLOCK_BYTES, profile->address_bytes);
        at = store_le(at, BLOCK_BYTES / BIN_BYTES, 4);
        at = store_le(at, profile->rate_hz, 4);
        memcpy(at, "seconds", sizeof "seconds");
        at = store_le(at + DIMENSION_BYTES - 1, 's', 1);
        has_ticks = false;
        for (size_t i = 0; i < count; i++) {
            uint64_t ticks = min_u64(bins[i].ticks, UINT16_MAX);
            if (ticks)
                store_le(at + (bins[i].address - low), ticks, BIN_BYTES);
            bins[i].ticks -= ticks;
            has_ticks |= bins[i].ticks != 0;
        }
    }
    return true;
}

static bool write_histograms(const struct gmon_profile *profile, struct vector *file)
{
    struct vector list = {0};
    bool written = deal_ticks(profile, &list) && add_caller_blocks(profile, &list);
    struct bin *bins = list.items;
    for (size_t first = 0, end = 0; written && first < list.count; first = end) {
        while (end < list.count && block_of(bins[end].address) == block_of(bins[first].address))
            end++;
        written = write_block(profile, bins + first, end - first, file);
    }
    vector_free(&list);
    return written;
}

static bool write_arc(const struct gmon_profile *profile, struct gmon_arc arc, struct vector *file)
{
    do {
        uint64_t count = min_u64(arc.count, UINT32_MAX);
        uint8_t *at = add_bytes(file, 1 + 2 * profile->address_bytes + 4);
        if (!at)
            return false;
        at = store_le(at, TAG_ARC, 1);
        at = store_le(at, arc.from_address, profile->address_bytes);
        at = store_le(at, arc.to_address, profile->address_bytes);
        store_le(at, count, 4);
        arc.count -= count;
    } while (arc.count);
    return true;
}

static bool write_arcs(const struct gmon_profile *profile, struct vector *file)
{
    const struct gmon_arc *arcs = profile->arcs.items;
    size_t count = profile->arcs.count;
    /* Without an arc gprof refuses to print a call graph, and its readers then fail. */
    if (count == 0)
        return write_arc(
            profile, (struct gmon_arc){profile->filler_address, profile->filler_address, 0}, file);
    for (size_t i = 0; i < count;) {
        struct gmon_arc arc = arcs[i++];
        while (i < count && !arc_before(&arc, &arcs[i]))
            arc.count += arcs[i++].count;
        if (!write_arc(profile, arc, file))
            return false;
    }
    return true;
}

bool gmon_figures_fit(const struct gmon_profile *profile)
{
    const struct gmon_time *times = profile->times.items;
    const struct gmon_arc *arcs = profile->arcs.items;
    const uint32_t tick_ns = 1000000000U / profile->rate_hz;
    uint64_t ticks_left = UINT64_C(1) << 36;
    uint64_t calls_left = UINT64_C(1) << 52;
    for (size_t i = 0; i < profile->times.count; i++)
        ticks_left = excess_u64(ticks_left, times[i].cpu_ns / tick_ns);
    for (size_t i = 0; i < profile->arcs.count; i++)
        calls_left = excess_u64(calls_left, arcs[i].count);
    return ticks_left && calls_left;
}

bool gmon_encode(struct gmon_profile *profile, struct vector *file)
{
    static const uint8_t header[HEADER_BYTES] = {'g', 'm', 'o', 'n', 1};
    uint8_t *at =
        profile->failed || !gmon_figures_fit(profile) ? NULL : add_bytes(file, sizeof header);
    if (!at)
        return false;
    memcpy(at, header, sizeof header);
    /* With -l, gprof 2.45 reads source lines as it meets the first arc: those within the histograms
       so far, or all if there are none yet. */
    return vector_sort(&profile->times, sizeof(struct gmon_time), time_before) &&
           vector_sort(&profile->arcs, sizeof(struct gmon_arc), arc_before) &&
           write_arcs(profile, file) && write_histograms(profile, file);
}

void gmon_free(struct gmon_profile *profile)
{
    vector_free(&profile->times);
    vector_free(&profile->arcs);
}
