/* tests/unit/pe_links.c: a DLL's exports and imports, whole and damaged. */
#include "base/bytes.h"
#include "pe/pe.h"
#include "tests/unit/unit.h"

#include <string.h>

/* One section, whose addresses equal its offsets, runs to the end of the file. */
enum { OPTIONAL = 88, DIRECTORIES = OPTIONAL + 96, SECTION = OPTIONAL + 224, DATA = 512 };
enum {
    EXPORTS = DATA,
    FUNCTIONS = EXPORTS + 40,
    NAMES = FUNCTIONS + 12,
    INDEXES = NAMES + 8,
    IMPORTS = INDEXES + 4,
    LOOKUP = IMPORTS + 40,
    SLOTS = LOOKUP + 12,
    STRINGS = SLOTS + 12,
    ALPHA = STRINGS + 6,
    BETA = ALPHA + 6,
    FORWARDER = BETA + 5,
    SIZE = FORWARDER + 4
};

static uint8_t file[SIZE];

static void make_dll(void)
{
    static const uint32_t fields[][2] = {{0, 0x5a4d},
                                         {60, 64},
                                         {64, 0x4550},
                                         {68, 0x1014c},
                                         {84, 224},
                                         {OPTIONAL, 0x10b},
                                         {OPTIONAL + 92, 16},
                                         {DIRECTORIES, EXPORTS},
                                         {DIRECTORIES + 4, SIZE - EXPORTS},
                                         {DIRECTORIES + 8, IMPORTS},
                                         {SECTION + 12, DATA},
                                         {SECTION + 16, SIZE - DATA},
                                         {SECTION + 20, DATA},
                                         {EXPORTS + 12, STRINGS},
                                         {EXPORTS + 16, 5},
                                         {EXPORTS + 20, 3},
                                         {EXPORTS + 24, 2},
                                         {EXPORTS + 28, FUNCTIONS},
                                         {EXPORTS + 32, NAMES},
                                         {EXPORTS + 36, INDEXES},
                                         {FUNCTIONS, FORWARDER},
                                         {FUNCTIONS + 8, 0x2000},
                                         {NAMES, ALPHA},
                                         {NAMES + 4, BETA},
                                         {INDEXES, 2},
                                         {IMPORTS, LOOKUP},
                                         {IMPORTS + 12, STRINGS},
                                         {IMPORTS + 16, SLOTS},
                                         {LOOKUP, BETA - 2},
                                         {LOOKUP + 4, 0x80000007}};
    memset(file, 0, sizeof file);
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        store_le(file + fields[i][0], fields[i][1], 4);
    memcpy(file + STRINGS, "a.dll\0alpha\0beta\0b.f", SIZE - STRINGS);
}

static void require_inside(const char *string)
{
    uintptr_t offset = (uintptr_t)string - (uintptr_t)file;
    REQUIRE(!string || (offset < SIZE && memchr(string, 0, SIZE - offset)));
}

struct imports {
    struct pe_import first[2];
    size_t count;
};

static bool collect(void *context, const struct pe_import *import)
{
    struct imports *imports = context;
    require_inside(import->dll_name);
    require_inside(import->name);
    if (imports->count < COUNT_OF(imports->first))
        imports->first[imports->count] = *import;
    imports->count++;
    return true;
}

TEST(exports_are_found_by_name_and_ordinal)
{
    struct pe_image image;
    struct pe_exports exports;
    struct pe_export entry;
    make_dll();
    REQUIRE(pe_open(&image, file, SIZE, PE_ON_DISK) == PE_OK && pe_exports_open(&image, &exports));
    CHECK(pe_export_by_name(&exports, "alpha", &entry) && entry.rva == 0x2000 && !entry.forwarder);
    CHECK_EQUAL(exports.ordinal_base + entry.index, 7);
    REQUIRE(pe_export_by_name(&exports, "beta", &entry) && entry.forwarder);
    CHECK_STRING(entry.forwarder, "b.f");
    CHECK(pe_export_by_index(&exports, 1, &entry) && entry.rva == 0);
    CHECK(!pe_export_by_name(&exports, "Alpha", &entry));
    file[SIZE - 1] = 'x';
    CHECK(!pe_export_by_name(&exports, "beta", &entry));
    store_le(file + EXPORTS + 20, 0x40000001, 4); /* four times this wraps to 4 */
    CHECK(!pe_exports_open(&image, &exports) && exports.function_count == 0);
}

TEST(imports_come_with_their_slots)
{
    struct pe_image image;
    struct imports imports = {0};
    make_dll();
    REQUIRE(pe_open(&image, file, SIZE, PE_ON_DISK) == PE_OK);
    REQUIRE(pe_each_import(&image, PE_IMPORTS, collect, &imports) && imports.count == 2);
    CHECK_STRING(imports.first[0].dll_name, "a.dll");
    CHECK_STRING(imports.first[0].name, "beta");
    CHECK(!imports.first[1].name && imports.first[1].ordinal == 7);
    CHECK_EQUAL(imports.first[1].slot_rva, SLOTS + 4);
    store_le(file + LOOKUP, SIZE, 4);
    CHECK(!pe_each_import(&image, PE_IMPORTS, collect, &imports));
}

TEST(no_damaged_byte_leads_an_import_or_export_outside_the_file)
{
    for (size_t i = 0; i < (size_t)SIZE * 512; i++) {
        struct pe_image image;
        struct pe_exports exports;
        struct pe_export entry;
        make_dll();
        file[i / 512] = (uint8_t)i;
        if (pe_open(&image, file, SIZE, i & 256 ? PE_LOADED : PE_ON_DISK) != PE_OK)
            continue;
        pe_each_import(&image, PE_IMPORTS, collect, &(struct imports){0});
        pe_each_import(&image, PE_DELAY_IMPORTS, collect, &(struct imports){0});
        pe_exports_open(&image, &exports);
        require_inside(exports.dll_name);
        for (uint32_t position = 0; position < exports.name_count; position++) {
            if (pe_export_by_position(&exports, position, &entry)) {
                require_inside(entry.name);
                require_inside(entry.forwarder);
            }
        }
    }
}
