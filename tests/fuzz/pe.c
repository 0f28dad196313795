/* tests/fuzz/pe.c: a PE image, as a file and as loaded, and the header of a PDB that follows it. */
#include "base/bytes.h"
#include "dllhook/choice.h"
#include "gmon/static_functions.h"
#include "symbols/pdb/pdb.h"
#include "symbols/sources/demangle.h"
#include "symbols/sources/source.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

enum { MAX_ENTRIES = 256 };

static struct pe_image image;

static void touch_string(const char *string)
{
    if (string)
        touch(string, strlen(string) + 1);
}

static bool visit_import(void *context, const struct pe_import *import)
{
    uint32_t *count = context;
    touch_string(import->dll_name);
    touch_string(import->name);
    /* The runtime writes to the slot. */
    if (image.layout == PE_LOADED)
        touch(image.bytes + import->slot_rva, image.pointer_bytes);
    choice_is_passed_on(&image, import);
    return ++*count < MAX_ENTRIES;
}

static void read_links(void)
{
    struct pe_exports exports;
    struct pe_export entry;
    pe_exports_open(&image, &exports);
    touch_string(exports.dll_name);
    for (uint32_t i = 0; i < min_u64(exports.function_count, MAX_ENTRIES); i++)
        if (pe_export_by_index(&exports, i, &entry))
            touch_string(entry.forwarder);
    for (uint32_t i = 0; i < min_u64(exports.name_count, MAX_ENTRIES); i++) {
        if (!pe_export_by_position(&exports, i, &entry))
            continue;
        choice_is_function(&image, entry.rva, entry.name);
        name_demangle(name_parse_export(entry.name));
        pe_export_by_name(&exports, entry.name, &entry);
    }
    pe_each_import(&image, PE_IMPORTS, visit_import, &(uint32_t){0});
    pe_each_import(&image, PE_DELAY_IMPORTS, visit_import, &(uint32_t){0});
    struct vector rvas = {0};
    choice_add_delay_descriptors(&rvas, &image);
    for (size_t i = 0; i < rvas.count; i++)
        pe_each_delay_import_at(&image, ((uint32_t *)rvas.items)[i], visit_import, &(uint32_t){0});
    choice_add_pseudo_relocated(&rvas, &image);
}

static void read_symbols(void)
{
    struct pe_range eh_frame = {0};
    for (uint32_t i = 0; i < image.section_count; i++) {
        struct pe_section section = pe_section(&image, i);
        if (memcmp(section.name, ".eh_fram", 8) == 0)
            eh_frame = (struct pe_range){section.rva, section.bytes};
    }
    extern const struct symbol_source unwind_source, exports_source;
    struct module_file file = {.path = "a.dll", .recording_folder = ".", .image = image};
    struct module_info module = {.eh_frame = eh_frame};
    struct symbol symbol;
    EXPECT(pe_code_hash(&image) != 0);
    unwind_source.open(&module, &file);
    void *exports = exports_source.open(&module, &file);
    EXPECT(!exports_source.find(exports, image.entry_rva, &symbol) || symbol.name);
    FOR_EACH (const struct code_range, bound, &module.bounds)
        EXPECT(!exports_source.find(exports, bound->begin_rva, &symbol) || symbol.name);
    const struct code_range *found = code_map_find(&module.bounds, image.entry_rva);
    EXPECT(!found || (found->begin_rva <= image.entry_rva && image.entry_rva < found->end_rva));
    touch_string(pdb_file_find(&file).name);
}

static void read_go_table(void)
{
    extern const struct symbol_source go_source;
    struct module_info module = {0};
    struct vector frames = {0};
    struct symbol symbol;
    void *go = go_source.open(&module, &(struct module_file){.image = image});
    for (uint32_t i = 0; go && i < MAX_ENTRIES; i++) {
        frames.count = 0;
        go_source.frames(go, image.entry_rva + i, &frames);
        FOR_EACH (const struct source_frame, frame, &frames) {
            touch_string(frame->name);
            touch_string(frame->file);
        }
        EXPECT(!go_source.find(go, image.entry_rva + i, &symbol) || symbol.name);
    }
}

static void place_static_functions(void)
{
    enum { STRIDE_BYTES = 7 };
    struct gmon_profile profile = {.rate_hz = 100};
    uint64_t entry = image.image_base + image.entry_rva;
    for (uint64_t i = 0; i < MAX_ENTRIES; i++) {
        uint64_t address = image.image_base + 0x400 + i * STRIDE_BYTES;
        gmon_add_time(&profile, i % 2 ? address : entry + i, 1);
        gmon_add_arc(&profile, entry + i, address, 1);
    }
    gmon_place_static_functions(&profile, &image);
    EXPECT(profile.times.count == MAX_ENTRIES && profile.arcs.count <= MAX_ENTRIES);
}

static struct host_file find_pdb(const uint8_t *bytes, size_t size)
{
    static const char magic[] = "Microsoft C/C++";
    size_t at = 0;
    for (const uint8_t *next; (next = memchr(bytes + at, magic[0], size - at)) != NULL; at++) {
        at = (size_t)(next - bytes);
        if (size - at >= sizeof magic && memcmp(next, magic, sizeof magic - 1) == 0)
            return (struct host_file){next, size - at};
    }
    return (struct host_file){0};
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    fuzz_file = find_pdb(bytes, size);
    if (pe_open(&image, bytes, size, PE_LOADED) == PE_OK)
        fuzz_attempt(read_links);
    if (pe_open(&image, bytes, size, PE_ON_DISK) == PE_OK) {
        fuzz_attempt(read_links);
        fuzz_attempt(read_symbols);
        fuzz_attempt(read_go_table);
        fuzz_attempt(place_static_functions);
    }
    return 0;
}
