/* report/load/named_code.c: turns a recording's named functions into the model's. */
#include "report/load/named_code.h"

#include "base/bytes.h"
#include "report/load/language_names.h"
#include "support/arena.h"

#include <string.h>

const struct record_module *named_code_module(const struct record_named_function *record)
{
    const char *language = record_function_language(record);
    const char *name = *text_file_name(language) ? language : "[unknown language]";
    struct record_module *module = arena_alloc(sizeof *module + strlen(name) + 1);
    module->flags = RECORD_MODULE_LANGUAGE;
    memcpy(module->path, name, strlen(name) + 1);
    return module;
}

const char *named_code_file(const struct record_named_function *record)
{
    return intern_path(record_function_file(record));
}

static uint32_t module_of(struct profile *profile, const struct record_named_function *record)
{
    uint32_t *number =
        pair_value(&profile->named_code_index, 0, hash_string(record_function_language(record)));
    if (!*number) {
        const struct record_module *module = named_code_module(record);
        *number = (uint32_t)profile->modules.count;
        *APPEND(&profile->modules, struct profile_module) =
            (struct profile_module){.name = record_module_name(module),
                                    .record = module,
                                    .symbols = symbols_open_packed(),
                                    .status = {.has_symbols = true}};
    }
    return *number;
}

/* A JIT names a function once for each version of its code, and each process has ids of its own.
   Namesakes in one file, such as the methods of two classes, differ in their first lines. */
static uint32_t function_of(struct profile *profile, const struct record_named_function *record)
{
    uint32_t module = module_of(profile, record);
    const char *name = intern_name(language_name_of(record));
    const char *file = named_code_file(record);
    uint32_t line = file ? record->first_line : 0;
    uint32_t *number = pair_value(&profile->named_code_index, (uintptr_t)name,
                                  hash_mix(hash_mix(hash_mix(0, line), module), (uintptr_t)file));
    if (!*number) {
        *number = (uint32_t)profile->functions.count;
        *APPEND(&profile->functions, struct profile_function) =
            (struct profile_function){.name = name,
                                      .module = module,
                                      .file = file,
                                      .line = line,
                                      .is_named_code = true,
                                      .is_library = true};
    }
    PROFILE_AT(profile, function, *number)->is_library &= language_name_is_library(record);
    PROFILE_AT(profile, module, module)->status.has_lines |= file != NULL;
    return *number;
}

uint32_t named_code_site(struct profile *profile, const struct record_named_function *record,
                         uint32_t line)
{
    uint32_t function = function_of(profile, record);
    const char *file = line ? PROFILE_AT(profile, function, function)->file : NULL;
    *APPEND(&profile->sites, struct profile_site) =
        (struct profile_site){.function = function, .line = file ? line : 0, .file = file};
    return (uint32_t)profile->sites.count - 1;
}
