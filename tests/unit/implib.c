/* tests/unit/implib.c: the import-library reader and writer, on whole and on damaged archives. */
#include "dllhook/implib/implib.h"
#include "base/bytes.h"
#include "dllhook/implib/archive.h"
#include "dllhook/implib/object.h"
#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>

static void add_short_import(struct archive_writer *writer, const char *symbol, uint8_t type)
{
    uint8_t member[64] = {0, 0, 0xff, 0xff, 0, 0, 0x4c, 0x01, [16] = 7, [18] = type};
    size_t bytes = strlen(symbol) + 1;
    memcpy(member + 20, symbol, bytes);
    memcpy(member + 20 + bytes, "a.dll\0given", 12);
    archive_add_symbol(writer, symbol);
    archive_add_member(writer, "a.dll", member, 20 + bytes + 12);
}

static struct vector short_library(void)
{
    struct implib scratch = {0};
    struct archive_writer writer = {.library = &scratch};
    struct vector bytes = {0};
    add_short_import(&writer, "_variable", 2 << 2 | 1);
    add_short_import(&writer, "_constant", 1 << 2 | 2);
    add_short_import(&writer, "@fast@8", 3 << 2);
    add_short_import(&writer, "_alias", 4 << 2);
    add_short_import(&writer, "_numbered", 0);
    archive_finish(&writer, &bytes);
    return bytes;
}

/* Every import of short_library as data, which has no thunk and so can be read again. */
static struct vector long_library(void)
{
    struct vector source = short_library();
    struct implib library = {0};
    struct vector bytes = {0};
    REQUIRE(implib_read(&library, source.items, source.count, "a.lib"));
    for (size_t i = 2; i < library.entries.count; i++)
        ((struct implib_entry *)library.entries.items)[i].kind = IMPLIB_DATA;
    REQUIRE(implib_write(&library, &bytes));
    implib_free(&library);
    vector_free(&source);
    return bytes;
}

TEST(both_forms_give_the_names_that_the_loader_needs)
{
    static const char *const names[] = {"variable", "_constant", "fast", "given"};
    struct vector forms[] = {short_library(), long_library()};
    for (size_t form = 0; form < COUNT_OF(forms); form++) {
        struct implib library = {0};
        REQUIRE(implib_read(&library, forms[form].items, forms[form].count, "a.lib"));
        REQUIRE(library.entries.count == 5);
        const struct implib_entry *entries = library.entries.items;
        for (size_t i = 0; i < COUNT_OF(names); i++)
            CHECK_STRING(entries[i].export_name, names[i]);
        CHECK_EQUAL(entries[0].kind, IMPLIB_DATA);
        CHECK_EQUAL(entries[1].kind, IMPLIB_CONSTANT);
        CHECK(!entries[4].export_name && entries[4].ordinal == 7);
        CHECK_STRING(entries[4].dll_name, "a.dll");
        implib_free(&library);
        vector_free(&forms[form]);
    }
}

TEST(a_thunk_calls_then_jumps_then_holds_its_names)
{
    static const char thunk[] = "\xe8\0\0\0\0\xff\x25\0\0\0\0a.dll\0numbered";
    struct vector source = short_library();
    struct implib library = {0};
    struct vector bytes = {0};
    struct vector members = {0};
    struct object object = {0};
    REQUIRE(implib_read(&library, source.items, source.count, "a.lib"));
    REQUIRE(implib_write(&library, &bytes));
    REQUIRE(archive_read(&library, bytes.items, bytes.count, &members));
    struct archive_member *items = members.items;
    const struct archive_member *last = &items[members.count - 1];
    REQUIRE(object_read(&library, last->bytes, last->size, &object));
    const struct object_section *code =
        object_section(&object, object_find_section(&object, ".text$tickprof_t"));
    CHECK(code && code->size == sizeof thunk && memcmp(code->bytes, thunk, sizeof thunk) == 0);
    for (size_t i = 0; i < members.count; i++)
        vector_free(&items[i].indexed);
    object_free(&object);
    vector_free(&members);
    vector_free(&bytes);
    vector_free(&source);
    implib_free(&library);
}

/* Works on a copy of the exact size, so that a sanitizer sees any read past its end. */
static bool converts(const struct vector *source, size_t size, size_t at, uint8_t flip)
{
    uint8_t *copy = malloc(size);
    REQUIRE(copy != NULL);
    memcpy(copy, source->items, size);
    copy[at] ^= flip;
    struct implib library = {0};
    struct vector bytes = {0};
    bool done = implib_read(&library, copy, size, "a.lib") && implib_write(&library, &bytes);
    CHECK(done == !library.error);
    vector_free(&bytes);
    implib_free(&library);
    free(copy);
    return done;
}

TEST(every_cut_is_refused_and_no_changed_byte_does_harm)
{
    struct vector forms[] = {short_library(), long_library()};
    for (size_t form = 0; form < COUNT_OF(forms); form++) {
        /* The last byte may be padding. */
        for (size_t size = 1; size < forms[form].count - 1; size++) {
            CHECK(!converts(&forms[form], size, 0, 0));
            converts(&forms[form], forms[form].count, size, 0xff);
            converts(&forms[form], forms[form].count, size, 0x01);
        }
        vector_free(&forms[form]);
    }
}
