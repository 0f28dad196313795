/* tests/unit/sampler_unwind_scene.h: a hand-built module and stack for the unwinders to walk. */
#ifndef TESTS_UNIT_SAMPLER_UNWIND_SCENE_H
#define TESTS_UNIT_SAMPLER_UNWIND_SCENE_H

#include "sampler/unwind/unwind.h"

/* The module's two sections, as RVAs, and the addresses at which it and the stack seem to be. */
enum { TEXT = 0x1000, DATA = 0x2000, IMAGE_BYTES = 0x3000, BASE = 0x400000, STACK = 0x20000 };

struct scene {
    uint8_t image[IMAGE_BYTES];
    uint8_t headers[2][40];
    uint8_t directories[16][8];
    uint8_t stack_bytes[512];
    struct module module; /* named ntdll.dll, so that a stack may end in it */
    struct module_map modules;
    struct stack_copy stack;
    struct registers registers;
    struct walk walk;
};

extern struct scene scene;

/* Starts afresh, with code that is all nop, and sp at STACK. */
void scene_reset(uint16_t machine, const char *data_section_name);

#define PUT(rva, ...) scene_put(rva, (const uint8_t[]){__VA_ARGS__}, sizeof(uint8_t[]){__VA_ARGS__})
void scene_put(uint32_t rva, const uint8_t *bytes, size_t size);

/* Writes a direct call, and returns its return address. */
uint64_t scene_call(uint32_t rva, uint32_t callee_rva);

void scene_set_word(uint32_t index, uint64_t value);

#endif
