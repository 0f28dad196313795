/* runtime/languages/node/v8.h: the part of V8's public interface that Node exports and we use, as
   the headers of V8 11 to 13 declare it for x86_64. */
#ifndef RUNTIME_LANGUAGES_NODE_V8_H
#define RUNTIME_LANGUAGES_NODE_V8_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { V8_OLDEST = 11, V8_NEWEST = 13 };

enum v8_event_type {
    V8_CODE_ADDED,
    V8_CODE_MOVED,
    V8_CODE_REMOVED,
    V8_POSITION,
    V8_POSITIONS_BEGIN,
    V8_POSITIONS_END
};
enum v8_code_type { V8_BYTECODE, V8_MACHINE_CODE, V8_WASM_CODE };
enum { V8_TELL_OF_EXISTING_CODE = 1 };

/* v8::JitCodeEvent */
struct v8_event {
    uint32_t type, code_type;
    uintptr_t address;
    size_t bytes;
    void *script;
    void *user_data;
    void *wasm_source;
    union {
        struct {
            const char *label;
            size_t label_bytes;
        };
        struct {
            size_t offset, position;
        };
        uintptr_t new_address;
    };
};

struct v8_functions {
    const char *(*version)(void);
    void *(*current_isolate)(void);
    bool (*is_locked_by_this_thread)(void *isolate);
    bool (*is_in_context)(void *isolate);
    void (*interrupt)(void *isolate, void (*callback)(void *isolate, void *data), void *data);
    void (*set_handler)(void *isolate, uint32_t options, void (*handler)(struct v8_event *event));
    int32_t (*line_of)(void *script, int32_t position); /* from 0, or -1 */
};

#endif
