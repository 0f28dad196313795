/* record/reader_modules.c: finds a recording's modules, and tells which are the same build. */
#include "record/reader.h"

#include "base/bytes.h"
#include "base/text.h"

const struct record_module *recording_main_module(const struct recording *recording)
{
    for (size_t id = 1; id < recording->modules.count; id++) {
        const struct record_module *module = recording_module(recording, id);
        if (module && module->flags & RECORD_MODULE_MAIN)
            return module;
    }
    return NULL;
}

const char *record_module_name(const struct record_module *module)
{
    return text_file_name(module->path);
}

bool record_module_same(const struct record_module *a, const struct record_module *b)
{
    return a->time_stamp == b->time_stamp && a->checksum == b->checksum &&
           a->image_bytes == b->image_bytes &&
           (!a->code_hash || !b->code_hash || a->code_hash == b->code_hash) &&
           text_same_caseless(record_module_name(a), record_module_name(b));
}

uint64_t record_name_hash(const char *name)
{
    uint64_t hash = 1;
    for (; *name; name++)
        hash = hash_mix(hash, (uint8_t)(*name >= 'A' && *name <= 'Z' ? *name - 'A' + 'a' : *name));
    return hash;
}

uint32_t record_path_hash(const char *path)
{
    return (uint32_t)record_name_hash(text_file_name(path)) | 1;
}

static bool is_same_build(const void *item, const void *key)
{
    return record_module_same(item, key);
}

uint32_t record_module_intern(struct table *builds, const struct record_module *module,
                              uint32_t value)
{
    uint64_t hash = hash_mix(record_name_hash(record_module_name(module)), module->image_bytes);
    hash = hash_mix(hash, (uint64_t)module->time_stamp << 32 | module->checksum);
    const struct table_slot *slot = table_find(builds, hash, is_same_build, module);
    if (slot)
        return slot->value;
    /* A table never writes to its items. */
    union {
        const struct record_module *module;
        void *item;
    } key = {module};
    return table_add(builds, hash, key.item, value) ? value : 0;
}
