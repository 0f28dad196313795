/* runtime/languages/python/layout.h: where each known version of CPython, on x86_64, keeps its
 * frames. */
#ifndef RUNTIME_LANGUAGES_PYTHON_LAYOUT_H
#define RUNTIME_LANGUAGES_PYTHON_LAYOUT_H

#include "pe/pe.h"

/* Offsets that all of those versions share. */
enum {
    PYTHON_OBJECT_TYPE = 8,
    PYTHON_OBJECT_SIZE = 16, /* of a code object, in instructions; of bytes; of a string */
    PYTHON_BYTES_DATA = 32,
    PYTHON_STRING_STATE = 32,
    PYTHON_TYPE_NAME = 24
};

/* Offsets in bytes, each named for its structure and its field. */
struct python_layout {
    uint32_t runtime_interpreters;
    uint32_t interpreter_next, interpreter_threads;
    uint32_t thread_next;
    uint32_t thread_frame; /* before 3.13, of its innermost _PyCFrame */
    uint32_t thread_system_id;
    uint32_t cframe_frame, cframe_previous;
    uint32_t frame_code, frame_previous, frame_instruction, frame_owner;
    uint32_t frame_is_entry; /* 3.11 alone */
    uint32_t code_name, code_file, code_first_line, code_lines, code_instructions;
    uint32_t string_ascii_data, string_other_data;

    uint32_t minor_version;
    uint32_t runtime_rva, code_type_rva; /* _PyRuntime and PyCode_Type */
    uint32_t loop_rva;                   /* _PyEval_EvalFrameDefault, or 0 */
};

/* Reads the interpreter's loaded DLL. Returns false for a version or a build that is not known. */
bool python_layout_find(struct python_layout *layout, const struct pe_image *image);

#endif
