/* sampler/unwind/unwind.c: what the walks of both architectures share. */
#include "sampler/unwind/unwind.h"

#include "base/bytes.h"

#include <string.h>

enum { MAX_FOLLOWED_STEPS = 32768 }; /* in one walk */
enum { LONGEST_CALL = 7, CALL_DIRECT = 0xe8, CALL_INDIRECT = 0xff, MAX_SLIP_BYTES = 32 };

bool stack_read(const struct stack_copy *stack, uint64_t address, uint32_t bytes, uint64_t *value)
{
    uint64_t offset = address - stack->address;
    if (offset >= stack->size || stack->size - offset < bytes)
        return false;
    if (stack->hole_bytes && offset + bytes > STACK_END_BYTES) {
        if (offset < STACK_END_BYTES + stack->hole_bytes)
            return false;
        offset -= stack->hole_bytes;
    }
    *value = bytes == 8 ? load_u64(stack->bytes + offset) : load_u32(stack->bytes + offset);
    return true;
}

/* The length of an indirect call with these ModRM and SIB bytes, or 0 for another instruction. */
static uint32_t indirect_call_bytes(uint8_t modrm, uint8_t sib)
{
    uint32_t mode = modrm >> 6;
    bool has_sib = mode != 3 && (modrm & 7) == 4;
    if ((modrm >> 3 & 7) != 2)
        return 0;
    if (mode == 2 || (mode == 0 && ((has_sib ? sib : modrm) & 7) == 5))
        return 6U + has_sib;
    return 2U + has_sib + (mode == 1);
}

static bool ends_with_call(const uint8_t *bytes, uint32_t count)
{
    for (uint32_t length = 2; length <= count; length++) {
        const uint8_t *code = bytes + count - length;
        if (code[0] == CALL_DIRECT && length == 5)
            return true;
        if (code[0] == CALL_INDIRECT &&
            indirect_call_bytes(code[1], length > 2 ? code[2] : 0) == length)
            return true;
    }
    return false;
}

static bool follows_call(const struct pe_image *image, uint32_t rva)
{
    for (uint32_t count = LONGEST_CALL; count; count--) {
        const uint8_t *bytes = pe_at(image, rva - count, count);
        if (bytes)
            return ends_with_call(bytes, count);
    }
    return false;
}

bool is_return_address(const struct module_map *modules, uint64_t address)
{
    const struct module *module = module_map_find(modules, address - 1);
    if (!module)
        return false;
    uint32_t rva = (uint32_t)(address - module->base);
    return pe_is_code(&module->image, rva - 1) && follows_call(&module->image, rva);
}

const struct pe_image *walk_code_at(struct walk *walk, const struct module *module,
                                    uint64_t address, uint32_t *rva)
{
    enum { INT3 = 0xcc };
    struct code_window *window = &walk->generated;
    /* Of a section at RVA 0: its size is at byte 8. */
    static const uint8_t section_header[40] = {[9] = sizeof window->bytes >> 8};
    if (module) {
        *rva = (uint32_t)(address - module->base);
        return &module->image;
    }
    uint64_t start = (address - CODE_PAGE_BYTES / 2) & ~(uint64_t)(CODE_PAGE_BYTES - 1);
    bool is_copied = window->address && window->address == start;
    for (size_t at = 0; !is_copied && at < sizeof window->bytes; at += CODE_PAGE_BYTES)
        if (!window->copy_page ||
            !window->copy_page(window->process, start + at, window->bytes + at))
            memset(window->bytes + at, INT3, CODE_PAGE_BYTES);
    window->address = start;
    window->image =
        (struct pe_image){.bytes = window->bytes,
                          .size = sizeof window->bytes,
                          .layout = PE_LOADED,
                          .machine = walk->word_bytes == 8 ? PE_MACHINE_AMD64 : PE_MACHINE_I386,
                          .section_count = 1,
                          .sections = section_header};
    *rva = (uint32_t)(address - start);
    return &window->image;
}

bool is_generated_return_address(struct walk *walk, uint64_t address)
{
    /* A table says that it is code, which saves asking the system. */
    struct function_table table;
    struct pe_function function;
    uint8_t bytes[LONGEST_CALL];
    if (function_tables_find(&walk->tables, address - 1, &table, &function) &&
        table.read(bytes, address - sizeof bytes, sizeof bytes))
        return ends_with_call(bytes, sizeof bytes);
    uint32_t rva = 0;
    const struct pe_image *image = walk_code_at(walk, NULL, address, &rva);
    return follows_call(image, rva);
}

uint32_t direct_callee(const struct module *module, uint64_t return_address)
{
    if (return_address - module->base >= module->image.size)
        return 0;
    uint32_t rva = (uint32_t)(return_address - module->base);
    const uint8_t *call = pe_at(&module->image, rva - 5, 5);
    return call && call[0] == CALL_DIRECT ? rva + load_u32(call + 1) : 0;
}

bool walk_may_have_slipped(const struct walk *walk, const struct module_map *modules)
{
    return walk->frames[0].module &&
           (!walk->complete || !is_return_address(modules, walk->frames[1].address + 1));
}

uint32_t stack_slip(const struct stack_copy *stack, uint64_t slot, uint32_t word_bytes,
                    const struct module *module, uint32_t entry_rva)
{
    uint64_t word = 0;
    for (uint32_t slip = 0; slip <= MAX_SLIP_BYTES; slip += word_bytes)
        if (stack_read(stack, slot + slip, word_bytes, &word) &&
            direct_callee(module, word) == entry_rva)
            return slip;
    return 0;
}

void walk_begin(struct walk *walk, uint32_t word_bytes)
{
    walk->count = walk->gap = walk->dropped_count = 0;
    walk->complete = false;
    walk->word_bytes = word_bytes;
    walk->steps_left = MAX_FOLLOWED_STEPS;
    walk->generated.address = 0;
}

bool walk_add(struct walk *walk, const struct module_map *modules, uint64_t address)
{
    if (!walk_make_room(walk))
        return false;
    struct module *module = module_map_find(modules, address);
    walk->frames[walk->count++] = (struct walked_frame){
        module, address, module_is_profiler_code(modules, module, address), 0};
    return true;
}

bool walk_is_at_root(const struct walk *walk)
{
    const struct module *module = walk->frames[walk->count - 1].module;
    return module && walk->count >= 2 && module_is_core_of_windows(module);
}

bool walk_store(const struct walk *walk, size_t first, size_t end, struct frame_tree *tree,
                uint32_t limit, uint32_t *number)
{
    struct frame_node *node = NULL;
    *number = 0;
    for (size_t i = end; i-- > first;) {
        const struct walked_frame *frame = &walk->frames[i];
        if (frame->is_profiler)
            continue;
        if (frame->module && !__atomic_load_n(&frame->module->has_samples, __ATOMIC_RELAXED))
            __atomic_store_n(&frame->module->has_samples, true, __ATOMIC_RELAXED);
        node = frame_tree_add(tree, node, module_id(frame->module), frame->address, limit);
        if (!node)
            return false;
    }
    *number = frame_number(node);
    return true;
}
