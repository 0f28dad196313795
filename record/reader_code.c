/* record/reader_code.c: checks and reads the records of named functions. */
#include "record/reader.h"

#include <string.h>

bool named_function_is_valid(const uint8_t *record, size_t bytes)
{
    size_t at = sizeof(struct record_named_function);
    for (uint32_t strings = 0; strings < 3; strings++, at++) {
        size_t limit = at + RECORD_MAX_CODE_TEXT_BYTES;
        while (at < bytes && at < limit && record[at])
            at++;
        if (at >= bytes || at == limit)
            return false;
    }
    return true;
}

const struct record_named_function *recording_frame_function(const struct recording *recording,
                                                             const struct record_frame *frame)
{
    return frame->module
               ? NULL
               : recording_item(&recording->named_functions, code_frame_function(frame->address));
}

const char *record_function_file(const struct record_named_function *function)
{
    return function->strings + strlen(function->strings) + 1;
}

const char *record_function_language(const struct record_named_function *function)
{
    const char *file = record_function_file(function);
    return file + strlen(file) + 1;
}
