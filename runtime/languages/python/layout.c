/* runtime/languages/python/layout.c: the offsets of 3.11 and 3.12, and those that later versions
 * publish. */
#include "runtime/languages/python/layout.h"

#include "base/bytes.h"

#include <string.h>

enum { OLDEST_MINOR = 11, FIRST_PUBLISHING_MINOR = 13, NEWEST_MINOR = 14 };

static const struct python_layout fixed[] = {{.runtime_interpreters = 40,
                                              .interpreter_threads = 16,
                                              .thread_next = 8,
                                              .thread_frame = 56,
                                              .cframe_frame = 8,
                                              .cframe_previous = 16,
                                              .frame_code = 32,
                                              .frame_previous = 48,
                                              .frame_instruction = 56,
                                              .frame_owner = 69,
                                              .frame_is_entry = 68,
                                              .code_name = 128,
                                              .code_file = 112,
                                              .code_first_line = 72,
                                              .code_lines = 136,
                                              .code_instructions = 184,
                                              .string_ascii_data = 48,
                                              .string_other_data = 72},
                                             {.runtime_interpreters = 40,
                                              .interpreter_threads = 72,
                                              .thread_next = 8,
                                              .thread_frame = 56,
                                              .cframe_previous = 8,
                                              .frame_previous = 8,
                                              .frame_instruction = 56,
                                              .frame_owner = 70,
                                              .code_name = 128,
                                              .code_file = 112,
                                              .code_first_line = 68,
                                              .code_lines = 136,
                                              .code_instructions = 192,
                                              .string_ascii_data = 40,
                                              .string_other_data = 56}};

/* _PyRuntime starts with _Py_DebugOffsets, an array of 64-bit words. These are the positions there
   of each structure's size, which its offsets follow. */
static const struct {
    uint8_t interpreter, thread, frame, code, string;
} published[] = {{6, 19, 28, 34, 67}, {6, 22, 31, 39, 77}};

enum { WORD_VERSION = 1, WORD_FREE_THREADED = 2, WORD_INTERPRETERS = 5, PUBLISHED_WORDS = 82 };

static uint32_t word(const uint8_t *words, size_t position)
{
    return load_u32(words + 8 * position);
}

static bool read_published(struct python_layout *layout, const uint8_t *words, uint32_t version)
{
    if (!words || memcmp(words, "xdebugpy", 8) != 0 || word(words, WORD_VERSION) != version ||
        word(words, WORD_FREE_THREADED))
        return false;
    size_t row = (version >> 16 & 0xff) - FIRST_PUBLISHING_MINOR;
    const uint8_t *interpreter = words + (size_t)8 * published[row].interpreter;
    const uint8_t *thread = words + (size_t)8 * published[row].thread;
    const uint8_t *frame = words + (size_t)8 * published[row].frame;
    const uint8_t *code = words + (size_t)8 * published[row].code;
    const uint8_t *string = words + (size_t)8 * published[row].string;
    *layout = (struct python_layout){.runtime_interpreters = word(words, WORD_INTERPRETERS),
                                     .interpreter_next = word(interpreter, 2),
                                     .interpreter_threads = word(interpreter, 3),
                                     .thread_next = word(thread, 2),
                                     .thread_frame = word(thread, 4),
                                     .thread_system_id = word(thread, 6),
                                     .frame_previous = word(frame, 1),
                                     .frame_code = word(frame, 2),
                                     .frame_instruction = word(frame, 3),
                                     .frame_owner = word(frame, 5),
                                     .code_file = word(code, 1),
                                     .code_name = word(code, 3),
                                     .code_lines = word(code, 4),
                                     .code_first_line = word(code, 5),
                                     .code_instructions = word(code, 9),
                                     .string_ascii_data = word(string, 3),
                                     .string_other_data = word(string, 3) + 16};
    return word(string, 1) == PYTHON_STRING_STATE && word(string, 2) == PYTHON_OBJECT_SIZE;
}

static uint32_t exported_rva(const struct pe_exports *exports, const char *name)
{
    struct pe_export entry;
    return pe_export_by_name(exports, name, &entry) && !entry.forwarder ? entry.rva : 0;
}

/* A build that traces references, or has no GIL, has a longer head on each object. */
static bool has_plain_objects(const struct pe_image *image, uint32_t code_type_rva)
{
    const uint8_t *field = pe_at(image, code_type_rva + PYTHON_TYPE_NAME, 8);
    uint64_t rva = field ? load_u64(field) - (uintptr_t)image->bytes : UINT64_MAX;
    const uint8_t *name = rva < image->size ? pe_at(image, (uint32_t)rva, sizeof "code") : NULL;
    return name && memcmp(name, "code", sizeof "code") == 0;
}

bool python_layout_find(struct python_layout *layout, const struct pe_image *image)
{
    enum { FINAL_RELEASE = 0xf0 }; /* the layout may change until then */
    struct pe_exports exports;
    if (image->machine != PE_MACHINE_AMD64 || !pe_exports_open(image, &exports))
        return false;
    uint32_t version_rva = exported_rva(&exports, "Py_Version");
    uint32_t runtime_rva = exported_rva(&exports, "_PyRuntime");
    uint32_t code_type_rva = exported_rva(&exports, "PyCode_Type");
    const uint8_t *field = version_rva ? pe_at(image, version_rva, 4) : NULL;
    uint32_t version = field ? load_u32(field) : 0;
    uint32_t minor = version >> 16 & 0xff;
    if (version >> 24 != 3 || minor < OLDEST_MINOR || minor > NEWEST_MINOR ||
        (version & 0xff) != FINAL_RELEASE || !runtime_rva || !code_type_rva ||
        !has_plain_objects(image, code_type_rva))
        return false;
    if (minor < FIRST_PUBLISHING_MINOR)
        *layout = fixed[minor - OLDEST_MINOR];
    else if (!read_published(layout, pe_at(image, runtime_rva, (size_t)8 * PUBLISHED_WORDS),
                             version))
        return false;
    layout->minor_version = minor;
    layout->runtime_rva = runtime_rva;
    layout->code_type_rva = code_type_rva;
    layout->loop_rva = exported_rva(&exports, "_PyEval_EvalFrameDefault");
    return true;
}
