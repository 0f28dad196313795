/* runtime/languages/dotnet/events.c: the layouts are those of the runtime's manifest, whose later
   versions only add fields at the end. */
#include "runtime/languages/dotnet/events.h"

#include "base/bytes.h"

#include <string.h>

enum {
    LOADED_ADDRESS = 16,
    LOADED_BYTES = 24,
    LOADED_FLAGS = 32,
    LOADED_STRINGS = 36,
    PRECOMPILED_STRINGS = 8,
    FLAG_STUB = 0x10
};

struct utf16 {
    const uint16_t *units;
    size_t count;
};

static bool read_string(const uint8_t *payload, size_t size, size_t *at, struct utf16 *string)
{
    for (size_t end = *at; end + 2 <= size; end += 2)
        if (!load_u16(payload + end)) {
            *string = (struct utf16){(const void *)(payload + *at), (end - *at) / 2};
            *at = end + 2;
            return true;
        }
    return false;
}

static bool is_library(const char *name)
{
    static const char *const starts[] = {"System.",  "Microsoft.", "Internal.",  "Interop.",
                                         "Interop+", "IL_STUB_",   "InvokeStub_"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (text_starts_caseless(name, starts[i]))
            return true;
    return false;
}

bool dotnet_event_read(enum dotnet_event event, const uint8_t *payload, size_t size,
                       struct dotnet_method *method)
{
    bool is_precompiled = event == DOTNET_METHOD_PRECOMPILED;
    size_t at = is_precompiled ? PRECOMPILED_STRINGS : LOADED_STRINGS;
    struct utf16 type, name, signature;
    if (!read_string(payload, size, &at, &type) || !read_string(payload, size, &at, &name) ||
        !read_string(payload, size, &at, &signature) || (is_precompiled && size - at < 8))
        return false;
    method->address = load_u64(payload + (is_precompiled ? at : LOADED_ADDRESS));
    method->bytes = is_precompiled ? 0 : load_u32(payload + LOADED_BYTES);
    text_add_utf16(&method->name, type.units, type.count);
    if (strcmp(text_string(&method->name), "dynamicClass") == 0) /* it is in no class */
        text_free(&method->name);
    else if (type.count)
        text_add(&method->name, ".");
    text_add_utf16(&method->name, name.units, name.count);
    method->is_library = (!is_precompiled && load_u32(payload + LOADED_FLAGS) & FLAG_STUB) ||
                         is_library(text_string(&method->name));
    return name.count && !method->name.failed;
}
