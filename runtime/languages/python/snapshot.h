/* runtime/languages/python/snapshot.h: copies one thread's Python frames, with their names and
   lines.

   All is read while the thread stands still: a moment later its code objects may have been freed,
   and others made at their addresses. */
#ifndef RUNTIME_LANGUAGES_PYTHON_SNAPSHOT_H
#define RUNTIME_LANGUAGES_PYTHON_SNAPSHOT_H

#include "runtime/languages/python/objects.h"
#include "sampler/unwind/unwind.h"

enum { PYTHON_HINTS = 256, PYTHON_TEXT_BYTES = 128 << 10 };

/* One loaded interpreter DLL. */
struct python_dll {
    struct python_layout layout;
    uint64_t base, bytes;
    uintptr_t hints[PYTHON_HINTS]; /* by thread id: the PyThreadState that was found last */
};

/* Each call of the interpreter's loop runs some frames, and keeps a variable on the native stack
   that they lead to: their mark. */
enum python_item_kind { PYTHON_FRAME, PYTHON_MARK, PYTHON_LEFT_OUT };

struct python_item {
    enum python_item_kind kind;
    uint32_t line, first_line;
    const char *name, *file; /* NULL if the frame's code could not be read */
    uint64_t address;        /* of a frame or a mark; of the first mark that was left out, or 0 */
    uint64_t code, instruction;
};

static inline uint64_t python_item_mark(const struct python_item *item)
{
    return item->kind == PYTHON_FRAME ? 0 : item->address;
}

struct python_snapshot {
    size_t count;  /* of items, the innermost first; frames come before their mark */
    bool is_whole; /* no frame is missing, except where an item says so */
    struct python_item items[RECORD_MAX_FRAMES];

    /* The reader's own. */
    size_t text_bytes;
    char text[PYTHON_TEXT_BYTES];
    struct python_memory memory;
};

/* The thread must be the caller, or suspended. Of `stack`, only the bounds are used. The caller has
   set `snapshot->memory.read`. Allocates and locks nothing. */
void python_snapshot_take(struct python_snapshot *snapshot, struct python_dll *dll,
                          uint32_t thread_id, const struct stack_copy *stack);

#endif
