/* tests/unit/languages_managed.c: reading what .NET and V8 say of their code. */
#include "tests/unit/unit.h"

#include "base/bytes.h"
#include "runtime/languages/dotnet/events.h"
#include "runtime/languages/node/lines.h"
#include "runtime/languages/node/names.h"

#include <stdlib.h>
#include <string.h>

/* The copy has no byte to spare, so that a read past its end is caught. */
static void *exact_copy(const void *bytes, size_t size)
{
    void *copy = malloc(size + !size);
    REQUIRE(copy != NULL);
    return memcpy(copy, bytes, size);
}

static void read_label(const char *label, size_t length, bool is_wasm, struct node_name *name)
{
    char *copy = exact_copy(label, length);
    text_free(&name->name);
    text_free(&name->file);
    *name = (struct node_name){0};
    node_name_read(copy, length, is_wasm, name);
    free(copy);
}

TEST(v8_labels_give_a_name_without_its_tier_and_a_file_and_line)
{
    static const struct {
        const char *label, *name, *file;
        uint32_t line;
        bool is_library, is_wasm;
    } cases[] = {
        {"JS:*heavy C:\\a\\split.js:2:15", "heavy", "C:\\a\\split.js", 2, false, false},
        {"JS:+'heavy C:\\a\\split.js:2", "heavy", "C:\\a\\split.js", 2, false, false},
        {"JS:^get size C:\\my app\\x y.js:7:1", "get size", "C:\\my app\\x y.js", 7, false, false},
        {"JS:~f file:///C:/my%20app/x.mjs?v=1:3:1", "f", "C:\\my app\\x.mjs", 3, false, false},
        {"JS:~f file://host/share/x.mjs:3:1", "f", "\\\\host\\share\\x.mjs", 3, false, false},
        {"JS:~ C:\\x.js:1:1", "(top level)", "C:\\x.js", 1, false, false},
        {"JS:~ C:\\x.js:12:30", "(anonymous:12)", "C:\\x.js", 12, false, false},
        {"Script:~ node:fs", "(top level)", "node:fs", 1, true, false},
        {"JS:f :4:2", "f", "", 4, false, false},
        {"JS:*f C:\\node_modules\\p\\i.js:9:1", "f", "C:\\node_modules\\p\\i.js", 9, true, false},
        {"Builtin:LoadIC", "LoadIC", "", 0, true, false},
        {"BytecodeHandler:Add", NODE_INTERPRETER, "", 0, true, false},
        {"RegExp:a b", "RegExp /a b/", "", 0, true, false},
        {"RegExp.> src: 'a b' flags: 'g'", "RegExp /a b/", "", 0, true, false},
        {"JS:my-sum-3-turbofan", "my-sum", "", 0, false, true}};
    struct node_name name = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        for (size_t length = 0; length <= strlen(cases[i].label); length++)
            read_label(cases[i].label, length, cases[i].is_wasm, &name);
        CHECK_STRING(text_string(&name.name), cases[i].name);
        CHECK_STRING(text_string(&name.file), cases[i].file);
        CHECK_EQUAL(name.line, cases[i].line);
        CHECK_EQUAL(name.is_library, cases[i].is_library);
    }
    text_free(&name.name);
    text_free(&name.file);
}

static uint32_t ten_to_a_line(void *script, uint32_t position)
{
    (void)script;
    return position / 10;
}

static struct vector lines_of(uint64_t address, bool is_bytecode, const uint32_t positions[3])
{
    struct node_positions *recorded = node_positions_begin();
    for (uint32_t i = 0; i < 3; i++)
        node_positions_add(recorded, 8 * i, positions[i]);
    node_positions_end(recorded, address);
    struct code_range range = {.address = address, .bytes = 24, .function = 7, .line = 4};
    return node_lines_take(&range, is_bytecode, ten_to_a_line, &range);
}

TEST(code_that_v8_has_inlined_goes_to_the_callers_first_line)
{
    struct vector bytecode = lines_of(0x1000, true, (const uint32_t[]){50, 55, 70});
    struct vector optimised = lines_of(0x2000, false, (const uint32_t[]){55, 61, 70});
    const struct code_line *lines = optimised.items;
    CHECK_EQUAL(bytecode.count, 2);
    REQUIRE(optimised.count == 3);
    CHECK(lines[0].line == 5 && lines[1].line == 4 && lines[2].line == 7 && lines[2].offset == 16);
    vector_free(&bytecode);
    vector_free(&optimised);
}

/* Checks that only the whole event is read, and gives its method. */
static struct dotnet_method read_event(enum dotnet_event event, const char *type, const char *name)
{
    uint8_t payload[256] = {0};
    bool is_precompiled = event == DOTNET_METHOD_PRECOMPILED;
    uint8_t *at = payload + (is_precompiled ? 8 : 36);
    const char *strings[] = {type, name, "void ()"};
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        for (size_t j = 0; j <= strlen(strings[i]); j++)
            at = store_le(at, (uint8_t)strings[i][j], 2);
    if (is_precompiled)
        at = store_le(at, 0x123456789a, 8);
    else
        store_le(store_le(payload + 16, 0x123456789a, 8), 99, 4);
    struct dotnet_method method = {0};
    for (size_t size = 0; size <= (size_t)(at - payload); size++) {
        uint8_t *copy = exact_copy(payload, size);
        CHECK_EQUAL(dotnet_event_read(event, copy, size, &method), payload + size == at);
        free(copy);
    }
    CHECK_EQUAL(method.address, 0x123456789a);
    CHECK_EQUAL(method.bytes, is_precompiled ? 0 : 99);
    return method;
}

TEST(a_dotnet_event_is_read_only_if_it_is_whole)
{
    struct dotnet_method methods[] = {
        read_event(DOTNET_METHOD_LOADED, "Systematic.Shop", "Sell"),
        read_event(DOTNET_METHOD_LOADED, "dynamicClass", "IL_STUB_PInvoke"),
        read_event(DOTNET_METHOD_PRECOMPILED, "System.String", "Concat")};
    const char *names[] = {"Systematic.Shop.Sell", "IL_STUB_PInvoke", "System.String.Concat"};
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        CHECK_STRING(text_string(&methods[i].name), names[i]);
        CHECK_EQUAL(methods[i].is_library, i > 0);
        text_free(&methods[i].name);
    }
}
