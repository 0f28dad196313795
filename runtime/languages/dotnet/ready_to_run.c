/* runtime/languages/dotnet/ready_to_run.c: a method's exception handlers follow it, each as a
   function of its own in .pdata. Only the image's table of handlers tells whose they are; .NET's
   "ReadyToRun File Format" describes it. */
#include "runtime/languages/dotnet/ready_to_run.h"

#include "base/bytes.h"

enum {
    CLR_NATIVE_HEADER = 64, /* where the CLR header has that header's RVA */
    SIGNATURE = 0x525452,   /* "RTR" */
    HEADER_BYTES = 16,
    SECTION_BYTES = 12,
    SECTION_OF_HANDLERS = 104,
    ENTRY_BYTES = 8, /* a method's RVA, and that of its first clause; a last one ends the table */
    CLAUSE_BYTES = 24,
    CLAUSE_HANDLER_START = 12
};

static struct pe_range find_table(const struct pe_image *image)
{
    uint32_t clr_rva = pe_directory(image, PE_CLR).rva;
    const uint8_t *clr = clr_rva ? pe_at(image, clr_rva, CLR_NATIVE_HEADER + 4) : NULL;
    uint32_t rva = clr ? load_u32(clr + CLR_NATIVE_HEADER) : 0;
    const uint8_t *header = pe_at(image, rva, HEADER_BYTES);
    uint64_t count = header && load_u32(header) == SIGNATURE ? load_u32(header + 12) : 0;
    const uint8_t *section = pe_at(image, rva + HEADER_BYTES, count * SECTION_BYTES);
    for (; section && count; count--, section += SECTION_BYTES)
        if (load_u32(section) == SECTION_OF_HANDLERS)
            return (struct pe_range){load_u32(section + 4), load_u32(section + 8)};
    return (struct pe_range){0};
}

static struct pe_range find_clauses(const struct pe_image *image, uint32_t rva)
{
    struct pe_range range = find_table(image);
    const uint8_t *table = pe_at(image, range.rva, range.bytes);
    size_t low = 0;
    size_t high = table ? (size_t)excess_u64(range.bytes / ENTRY_BYTES, 1) : 0;
    while (low < high) {
        size_t middle = (low + high) / 2;
        const uint8_t *entry = table + middle * ENTRY_BYTES;
        if (load_u32(entry) == rva)
            return (struct pe_range){load_u32(entry + 4),
                                     load_u32(entry + ENTRY_BYTES + 4) - load_u32(entry + 4)};
        if (load_u32(entry) < rva)
            low = middle + 1;
        else
            high = middle;
    }
    return (struct pe_range){0};
}

static uint32_t end_of_function(const struct pe_image *image, uint32_t rva)
{
    struct pe_function function;
    return pe_function_at(image, rva, &function) && function.begin_rva == rva ? function.end_rva
                                                                              : 0;
}

uint32_t ready_to_run_method_bytes(const struct pe_image *image, uint32_t rva)
{
    uint64_t end = end_of_function(image, rva);
    struct pe_range range = find_clauses(image, rva);
    const uint8_t *clauses = end ? pe_at(image, range.rva, range.bytes) : NULL;
    for (size_t i = 0; clauses && i < range.bytes / CLAUSE_BYTES; i++) {
        uint32_t offset = load_u32(clauses + i * CLAUSE_BYTES + CLAUSE_HANDLER_START);
        end = max_u64(end, end_of_function(image, rva + offset));
    }
    return (uint32_t)excess_u64(end, rva);
}
