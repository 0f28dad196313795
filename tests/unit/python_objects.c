/* tests/unit/python_objects.c: CPython's line tables and strings, and the paths of its files. */
#include "base/bytes.h"
#include "base/python_names.h"
#include "runtime/languages/python/objects.h"
#include "tests/unit/unit.h"

#include <string.h>

enum { OBJECT = 2 * PYTHON_BLOCK_BYTES };

static uint8_t page[PYTHON_BLOCK_BYTES];
static struct python_memory memory;

static size_t read_page(void *to, uintptr_t from, size_t bytes)
{
    memcpy(to, page, bytes);
    return from == OBJECT ? bytes : 0;
}

static void make_object(uint64_t size, size_t data_offset, const uint8_t *data, size_t data_bytes)
{
    store_le(page + PYTHON_OBJECT_SIZE, size, 8);
    memcpy(page + data_offset, data, data_bytes);
    memory.read = read_page;
    python_memory_clear(&memory);
}

TEST(each_form_of_a_python_line_table_is_read)
{
    static const uint8_t table[] = {0x80, 0x00,              /* short: the same line */
                                    0xe1, 4,    9,           /* two instructions, two lines on */
                                    0xe8, 0x48, 0x03,        /* no columns: 100 lines on */
                                    0xf8,                    /* no line */
                                    0xf0, 0x07, 0,    1, 1}; /* long: three lines back */
    static const uint32_t lines[] = {10, 12, 12, 112, 112, 109, 0};
    make_object(sizeof table, PYTHON_BYTES_DATA, table, sizeof table);
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        CHECK_EQUAL(python_read_line(&memory, OBJECT, 10, i), lines[i]);
}

TEST(a_python_string_is_cut_at_its_room_and_fails_at_the_end_of_memory)
{
    static const uint8_t wide[] = {'a', 0, 0x3a, 0x5c, 0, 0};
    const struct python_layout layout = {.string_other_data = PYTHON_BLOCK_BYTES - sizeof wide};
    char text[16];
    page[PYTHON_STRING_STATE] = 1 << 5 | 2 << 2;
    make_object(3, layout.string_other_data, wide, sizeof wide);
    CHECK_EQUAL(python_read_string(&memory, &layout, OBJECT, text, sizeof text), 6);
    CHECK(strcmp(text, "a\xe5\xb0\xba?") == 0 && !memory.has_failed);
    CHECK_EQUAL(python_read_string(&memory, &layout, OBJECT, text, 5), 2);
    make_object(UINT64_MAX, layout.string_other_data, wide, sizeof wide);
    python_read_string(&memory, &layout, OBJECT, text, sizeof text);
    CHECK(memory.has_failed);
}

TEST(only_pythons_own_folders_and_installed_packages_are_library_code)
{
    const char *dll = "C:\\Python\\python312.dll";
    CHECK(python_is_library_file("c:/python/lib/json/encoder.py", dll));
    CHECK(python_is_library_file("\\\\?\\C:\\Python\\DLLs\\_ssl.pyd", dll));
    CHECK(python_is_library_file("C:\\Python\\python312.zip\\os.pyc", dll));
    CHECK(python_is_library_file("D:\\app\\.venv\\Lib\\site-packages\\six.py", dll));
    CHECK(python_is_library_file("<frozen os>", dll));
    CHECK(!python_is_library_file("D:\\app\\lib\\mine.py", dll));
    CHECK(!python_is_library_file("C:\\Python\\mine.py", dll));
    CHECK(!python_is_library_file("<string>", dll));
    CHECK(python_is_dll("Python312.DLL"));
    CHECK(!python_is_dll("python313t.dll") && !python_is_dll("python312_d.dll"));
    CHECK(!python_is_dll("python3.dll") && !python_is_dll("python3"));
}
