/* sampler/windows/system_calls.c: recognises system-call stubs by the exports around them. */
#include "sampler/windows/system_calls.h"

#include "base/bytes.h"
#include "base/text.h"

enum { STUB_BYTES = 32, SYSCALL = 0x050f, INT_2E = 0x2ecd };

/* The calls that do nothing but wait, less their Nt or Zw. */
static const char *const waits[] = {
    "WaitFor",        "DelayExecution",  "SignalAndWait",      "RemoveIoCompletion",
    "YieldExecution", "ReplyWait",       "RequestWait",        "AlpcSendWaitReceive",
    "UserMsgWait",    "UserGetMessage",  "UserWait",           "UserRealInternalGetMessage",
    "UserRealWait",   "GdiDdDDIWaitFor", "DCompositionWaitFor"};

/* The name of the export that starts nearest before `rva`, if that is within a stub's length. */
static const char *stub_name(const struct pe_image *image, uint32_t rva, uint32_t *offset)
{
    struct pe_exports exports;
    pe_exports_open(image, &exports);
    uint32_t nearest = UINT32_MAX;
    *offset = STUB_BYTES;
    for (uint32_t position = 0; position < exports.name_count; position++) {
        uint32_t index = load_u16(exports.name_indexes + (size_t)position * 2);
        if (index >= exports.function_count)
            continue;
        uint32_t distance = rva - load_u32(exports.functions + (size_t)index * 4);
        if (distance < *offset) {
            *offset = distance;
            nearest = position;
        }
    }
    struct pe_export entry;
    return nearest != UINT32_MAX && pe_export_by_position(&exports, nearest, &entry) ? entry.name
                                                                                     : NULL;
}

static enum activity activity_at(const struct walk *walk, size_t depth)
{
    const struct module *module = walk->frames[depth].module;
    if (!module || !(text_same_caseless(record_module_name(module->record), "ntdll.dll") ||
                     text_same_caseless(record_module_name(module->record), "win32u.dll")))
        return ACTIVITY_RUNNING;
    uint32_t offset = 0;
    const char *name =
        stub_name(&module->image, (uint32_t)(walk->frames[depth].address - module->base), &offset);
    if (!name)
        return ACTIVITY_RUNNING;
    /* On 32-bit Windows every stub goes through this one. */
    if (text_starts_caseless(name, "KiFastSystemCall"))
        return depth + 1 < walk->count ? activity_at(walk, depth + 1) : ACTIVITY_IN_SYSTEM_CALL;
    if (offset == 0 || !(text_starts_caseless(name, "Nt") || text_starts_caseless(name, "Zw")) ||
        name[2] < 'A' || name[2] > 'Z')
        return ACTIVITY_RUNNING;
    for (size_t i = 0; i < COUNT_OF(waits); i++)
        if (text_starts_caseless(name + 2, waits[i]))
            return ACTIVITY_WAITING;
    return ACTIVITY_IN_SYSTEM_CALL;
}

bool may_be_blocked(const struct walk *walk, const struct module_map *modules)
{
    const struct walked_frame *frame = &walk->frames[0];
    const struct module *module = frame->module;
    if (!module)
        return true;
    const uint8_t *code = pe_at(&module->image, (uint32_t)(frame->address - module->base) - 2, 2);
    uint16_t before = code ? load_u16(code) : 0;
    return before == SYSCALL || before == INT_2E ||
           (module->record->flags & RECORD_MODULE_SYSTEM &&
            is_return_address(modules, frame->address));
}

enum activity activity_of(const struct walk *walk)
{
    return activity_at(walk, 0);
}
