/* tests/unit/pe_image.c: the PE reader on a whole, a cut and a damaged image. */
#include "base/bytes.h"
#include "pe/pe.h"
#include "tests/unit/unit.h"

#include <string.h>

enum { OPTIONAL = 88, SECTION = OPTIONAL + 240, CODE = 512, SIZE = 1024 };

static uint8_t file[SIZE];

static void make_image(void)
{
    /* Offset and value: the signatures and headers, then one section of code at 0x1000. */
    static const uint32_t fields[][2] = {{0, 0x5a4d},
                                         {60, 64},
                                         {64, 0x4550},
                                         {68, 0x18664},
                                         {84, 240},
                                         {OPTIONAL, 0x20b},
                                         {OPTIONAL + 24, 0x400000},
                                         {OPTIONAL + 108, 16},
                                         {SECTION + 8, 512},
                                         {SECTION + 12, 0x1000},
                                         {SECTION + 16, 512},
                                         {SECTION + 20, CODE},
                                         {SECTION + 36, PE_SECTION_EXECUTE}};
    memset(file, 0, sizeof file);
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        store_le(file + fields[i][0], fields[i][1], 4);
}

TEST(a_whole_image_opens_and_no_cut_one_does)
{
    struct pe_image image;
    make_image();
    REQUIRE(pe_open(&image, file, SIZE, PE_ON_DISK) == PE_OK);
    CHECK_EQUAL(image.image_base, 0x400000);
    CHECK(pe_at(&image, 0x1000, 512) == file + CODE && !pe_at(&image, 0x1001, 512));
    for (size_t size = 2; size < SIZE; size++)
        CHECK_EQUAL(pe_open(&image, file, size, PE_ON_DISK), PE_DAMAGED);
}

TEST(no_damaged_header_byte_leads_outside_the_file)
{
    for (size_t i = 0; i < (size_t)CODE * 256; i++) {
        struct pe_image image;
        make_image();
        file[i / 256] = (uint8_t)i;
        if (pe_open(&image, file, SIZE, PE_ON_DISK) != PE_OK)
            continue;
        const uint8_t *at = pe_at(&image, 0x1100, 16);
        REQUIRE(!at || (at >= file && at + 16 <= file + SIZE));
        REQUIRE(pe_code_hash(&image) != 0);
    }
}
