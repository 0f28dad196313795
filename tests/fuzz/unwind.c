/* tests/fuzz/unwind.c: both walkers, over any registers, stack and loaded module. */
#include "base/bytes.h"
#include "sampler/windows/system_calls.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

enum { LIST_BYTES = 104 }; /* at the image's end: a head and one entry */
enum { BASE = 0x400000, GENERATED = 0x900000, STACK = 0x20000, MAX_NOTES = 4, MAX_NAME_BYTES = 16 };

/* The start of an input, as seeds.py writes it. The stack's bytes follow, then the image. */
struct scene {
    uint32_t pc;
    uint32_t general[REGISTER_COUNT];
    struct open_call notes[MAX_NOTES];
    uint8_t note_count, name;
    uint16_t stack_bytes;
};

static struct module_map modules;
static struct walk walk;

static const struct pe_image *memory;
static struct table_list tables;

/* The image is also seen at GENERATED, outside every module, with a list of tables in it. */
static bool read_memory(void *to, uint64_t from, size_t bytes)
{
    uint64_t offset = from - GENERATED;
    if (offset > memory->size || memory->size - offset < bytes)
        return false;
    memcpy(to, memory->bytes + offset, bytes);
    return true;
}

static struct table_list find_tables(void)
{
    return tables;
}

static void walk_from(const struct scene *scene, const struct stack_copy *stack, uint16_t machine)
{
    struct registers registers = {.pc = scene->pc};
    struct open_calls open = {0};
    for (size_t i = 0; i < REGISTER_COUNT; i++)
        registers.general[i] = scene->general[i];
    for (size_t i = 0; i < min_u64(scene->note_count & 7, MAX_NOTES); i++)
        open_calls_note(&open, scene->notes[i]);
    /* The program could have written over its notes. */
    if (scene->note_count & 0x80)
        open.outer_bytes = scene->notes[0].frame_pointer;
    if (machine == PE_MACHINE_I386)
        walk_i686(&walk, &modules, registers, stack, &open);
    else
        walk_x86_64(&walk, &modules, registers, stack);
    EXPECT(walk.count >= 1 && walk.count <= RECORD_MAX_FRAMES);
    /* A frame outside its module would make the whole recording unreadable. */
    for (size_t i = 0; i < walk.count; i++) {
        const struct walked_frame *frame = &walk.frames[i];
        EXPECT(!frame->module || frame->address - BASE < frame->module->image.size);
    }
    activity_of(&walk);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const char names[][MAX_NAME_BYTES] = {"ntdll.dll", "cygwin1.dll", "app.exe"};
    struct scene scene;
    if (size < sizeof scene)
        return 0;
    memcpy(&scene, bytes, sizeof scene);
    size_t image_offset = sizeof scene + scene.stack_bytes;
    struct module module = {.base = BASE, .id = 1};
    if (size < image_offset ||
        pe_open(&module.image, bytes + image_offset, size - image_offset, PE_LOADED) != PE_OK)
        return 0;
    /* A block of its own, so that a read past either end is seen. */
    uint8_t *stack = malloc(scene.stack_bytes + !scene.stack_bytes);
    module.record = calloc(1, sizeof *module.record + MAX_NAME_BYTES);
    EXPECT(stack && module.record);
    memcpy(stack, bytes + sizeof scene, scene.stack_bytes);
    memcpy(module.record->path, names[scene.name % COUNT_OF(names)], MAX_NAME_BYTES);
    modules.loaded[0] = &module;
    modules.slot_count = 1;
    memory = &module.image;
    tables = (struct table_list){GENERATED + memory->size - LIST_BYTES,
                                 scene.name & 0x80 ? TABLES_OF_WINE : TABLES_OF_WINDOWS};
    walk.tables = (struct function_tables){.read = read_memory, .find_list = find_tables};
    walk_from(&scene, &(struct stack_copy){stack, scene.stack_bytes, STACK, 0},
              module.image.machine);
    modules.loaded[0] = NULL;
    module_free_frame_index(&module);
    free(module.record);
    free(stack);
    return 0;
}
