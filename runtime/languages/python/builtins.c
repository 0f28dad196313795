/* runtime/languages/python/builtins.c: finds the tables of PyMethodDef in the DLL's data, by the
   modules and types that point to them. These structures are part of Python's stable interface. */
#include "runtime/languages/python/builtins.h"

#include "base/bytes.h"
#include "base/search.h"
#include "base/text.h"

enum {
    METHOD_BYTES = 32,
    METHOD_FUNCTION = 8,
    METHOD_FLAGS = 16,
    ALL_METHOD_FLAGS = 0x3ff,
    MODULE_METHODS = 24, /* from m_name in a PyModuleDef */
    TYPE_METHODS = 208,  /* from tp_name in a PyTypeObject */
    SPEC_SLOTS = 24,     /* from name in a PyType_Spec */
    SLOT_BYTES = 16,
    SLOT_METHODS = 64,
    MAX_SLOT = 127,
    MAX_NAME_BYTES = 64
};

static uint64_t word_at(const struct pe_image *image, uint32_t rva)
{
    const uint8_t *word = pe_at(image, rva, 8);
    return word ? load_u64(word) : 0;
}

/* The RVA that a word points to, or 0. */
static uint32_t target_at(const struct pe_image *image, uint32_t rva)
{
    uint64_t target = word_at(image, rva) - (uintptr_t)image->bytes;
    return target < image->size ? (uint32_t)target : 0;
}

static const char *name_at(const struct pe_image *image, uint32_t rva)
{
    uint32_t target = target_at(image, rva);
    const uint8_t *name = target ? pe_at(image, target, MAX_NAME_BYTES) : NULL;
    for (size_t i = 0; name && i < MAX_NAME_BYTES; i++) {
        bool is_letter = (name[i] | 0x20) >= 'a' && (name[i] | 0x20) <= 'z';
        if (!is_letter && name[i] != '_' && name[i] != '.' && (name[i] < '0' || name[i] > '9'))
            return i && !name[i] ? (const char *)name : NULL;
    }
    return NULL;
}

static bool is_method(const struct pe_image *image, uint32_t rva)
{
    return word_at(image, rva + METHOD_FLAGS) - 1 < ALL_METHOD_FLAGS && name_at(image, rva) &&
           pe_is_code(image, target_at(image, rva + METHOD_FUNCTION));
}

static void add_methods(struct vector *builtins, const struct pe_image *image, const char *owner,
                        uint32_t table)
{
    if (text_same_caseless(owner, "builtins"))
        owner = "";
    for (uint32_t at = table; table && is_method(image, at); at += METHOD_BYTES) {
        struct python_builtin builtin = {target_at(image, at + METHOD_FUNCTION), owner,
                                         name_at(image, at)};
        vector_push(builtins, &builtin, sizeof builtin);
    }
}

static uint32_t methods_among_slots(const struct pe_image *image, uint32_t slots)
{
    for (uint32_t at = slots; slots && word_at(image, at) - 1 < MAX_SLOT; at += SLOT_BYTES)
        if (word_at(image, at) == SLOT_METHODS)
            return target_at(image, at + 8);
    return 0;
}

/* After its name, a module has a docstring and the size of its state; a type has two sizes; and a
   PyType_Spec has two sizes in one word, then its flags. */
static void add_owner(struct vector *builtins, const struct pe_image *image, uint32_t rva)
{
    enum { MAX_SIZE = 1 << 20 };
    const char *name = name_at(image, rva);
    if (!name)
        return;
    uint64_t first = word_at(image, rva + 8);
    uint64_t second = word_at(image, rva + 16);
    if ((!first || target_at(image, rva + 8)) && second + 1 < MAX_SIZE)
        add_methods(builtins, image, name, target_at(image, rva + MODULE_METHODS));
    if (first && first < MAX_SIZE && second < MAX_SIZE && !word_at(image, rva - 8) &&
        word_at(image, rva - 24))
        add_methods(builtins, image, name, target_at(image, rva + TYPE_METHODS));
    if ((uint32_t)first < MAX_SIZE && second <= UINT32_MAX)
        add_methods(builtins, image, name,
                    methods_among_slots(image, target_at(image, rva + SPEC_SLOTS)));
}

static bool is_before(const void *a, const void *b)
{
    return ((const struct python_builtin *)a)->rva < ((const struct python_builtin *)b)->rva;
}

void python_builtins_find(struct vector *builtins, const struct pe_image *image)
{
    for (uint32_t i = 0; i < image->section_count; i++) {
        struct pe_section section = pe_section(image, i);
        uint32_t bytes = (uint32_t)min_u64(section.bytes, section.file_bytes);
        for (uint32_t at = 0; section.flags & PE_SECTION_WRITE && at < bytes; at += 8)
            add_owner(builtins, image, section.rva + at);
    }
    if (!vector_sort(builtins, sizeof(struct python_builtin), is_before))
        vector_free(builtins);
    struct python_builtin *first = NULL;
    FOR_EACH (struct python_builtin, builtin, builtins) {
        if (!first || first->rva != builtin->rva)
            first = builtin;
        else if (first->name != builtin->name)
            first->name = NULL;
        else if (first->owner != builtin->owner)
            first->owner = "";
    }
}

const struct python_builtin *python_builtin_at(const struct vector *builtins, uint32_t start_rva)
{
    const struct python_builtin *items = builtins->items;
    size_t place = COUNT_WHILE(i, builtins->count, items[i].rva < start_rva);
    bool is_found = place < builtins->count && items[place].rva == start_rva && items[place].name;
    return is_found ? &items[place] : NULL;
}
