/* report/load/interpreter.c: tells an interpreter's own frames and modules. */
#include "report/load/interpreter.h"

#include "base/python_names.h"
#include "base/text.h"

#include <string.h>

static bool is_interpreter(const struct recording *recording, uint32_t id)
{
    const struct record_module *module = recording_module(recording, id);
    return module && module->flags & RECORD_MODULE_INTERPRETER;
}

enum interpreter_part interpreter_part_of(const struct recording *recording,
                                          const struct record_frame *frame)
{
    if (!is_interpreter(recording, frame->module))
        return INTERPRETER_NONE;
    const struct record_frame *caller = recording_frame(recording, frame->caller);
    if (!caller)
        return INTERPRETER_ENTRY;
    const struct record_named_function *named = recording_frame_function(recording, caller);
    bool is_inside = named ? strcmp(record_function_language(named), PYTHON_LANGUAGE) == 0
                           : is_interpreter(recording, caller->module) ||
                                 caller->address == RECORD_FRAMES_LEFT_OUT;
    return is_inside ? INTERPRETER_INSIDE : INTERPRETER_ENTRY;
}

static bool is_python_exe(const struct record_module *module)
{
    return module && (text_same_caseless(record_module_name(module), "python.exe") ||
                      text_same_caseless(record_module_name(module), "pythonw.exe"));
}

static bool is_beside(const struct record_module *module, const struct record_module *other)
{
    size_t bytes = (size_t)(record_module_name(module) - module->path);
    return record_module_name(other) == other->path + bytes &&
           strncmp(module->path, other->path, bytes) == 0;
}

/* A program that embeds Python may keep its own DLLs beside Python's. */
static bool goes_with(const struct record_module *module, const struct record_module *interpreter,
                      const struct record_module *exe)
{
    return module->flags & RECORD_MODULE_INTERPRETER || is_python_exe(module) ||
           (is_python_exe(exe) && is_beside(module, interpreter)) ||
           python_is_library_file(module->path, interpreter->path);
}

bool interpreter_has_module(const struct recording *recording, const struct record_module *module)
{
    for (uint32_t id = 1; id < recording->modules.count; id++)
        if (is_interpreter(recording, id) &&
            goes_with(module, recording_module(recording, id), recording_main_module(recording)))
            return true;
    return false;
}

void interpreter_mark_modules(struct profile *profile, const struct recording *recording)
{
    for (uint32_t id = 1; id < recording->modules.count; id++)
        for (size_t i = 1; is_interpreter(recording, id) && i < profile->modules.count; i++) {
            struct profile_module *module = PROFILE_AT(profile, module, i);
            module->is_of_interpreter |= goes_with(module->record, recording_module(recording, id),
                                                   recording_main_module(recording));
        }
}
