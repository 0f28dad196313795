/* runtime/languages/python/splice.h: names a snapshot's frames, and puts them among native ones. */
#ifndef RUNTIME_LANGUAGES_PYTHON_SPLICE_H
#define RUNTIME_LANGUAGES_PYTHON_SPLICE_H

#include "record/code_names.h"
#include "runtime/languages/python/builtins.h"
#include "runtime/languages/python/snapshot.h"

/* A Python DLL that is or was loaded. It lasts as long as the profile. */
struct python_interpreter {
    const struct module *module;
    struct python_dll dll;
    struct vector builtins;
    struct python_interpreter *older;
};

enum { PYTHON_KNOWN_FUNCTIONS = 1024 };

/* The room to work on one stack. It starts as zeros, and lasts no longer than the profile. */
struct python_work {
    struct python_interpreter *interpreter; /* that the snapshot is of, or NULL */
    struct python_snapshot snapshot;
    struct walked_frame native[RECORD_MAX_FRAMES];
    uint32_t start_rvas[RECORD_MAX_FRAMES]; /* of each one's function in the DLL, or 0 */
    uint32_t builtins[RECORD_MAX_FRAMES];   /* each one's named function, or 0 */
    struct python_known_function {
        uint64_t hash;
        uint32_t id;
    } known[PYTHON_KNOWN_FUNCTIONS]; /* saves asking code_names_add again */
};

/* Python frames become the callers of the loop that runs them, and a built-in's name the caller of
   its C function. No native frame is dropped, unless the stack gets too deep. Never faults. */
void python_splice(struct walk *walk, struct python_work *work, struct code_names *names);

#endif
