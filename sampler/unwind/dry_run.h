/* sampler/unwind/dry_run.h: works out what an x86_64 function of the program would return, without
   calling it.

   A JIT's callback for unwind data may take a lock, count its calls, or use what has just been
   freed. So its instructions are interpreted instead: what they write stays here, every lock seems
   free, and a call to Windows or to the profiler does nothing and returns 0. */
#ifndef SAMPLER_UNWIND_DRY_RUN_H
#define SAMPLER_UNWIND_DRY_RUN_H

#include "record/modules.h"

/* Copies the program's memory. Returns false if any of it cannot be read. */
typedef bool memory_reader(void *to, uint64_t from, size_t bytes);

enum { DRY_RUN_STACK_BYTES = 2048, DRY_RUN_WRITES = 32 };

/* The caller sets the first three fields. It is too large for a private stack. */
struct dry_run {
    memory_reader *read;
    const struct module_map *modules;
    uint32_t steps_left;

    bool has_failed;
    bool carry, zero, sign, overflow;
    uint64_t pc;
    uint64_t general[16];
    uint8_t vectors[16][16];
    uint8_t stack[DRY_RUN_STACK_BYTES];
    struct {
        uint64_t address, value;
        uint32_t bytes;
    } writes[DRY_RUN_WRITES]; /* to the program's memory, oldest first */
    uint32_t write_count;
};

/* Returns the result for these two arguments; or 0 if the function takes too many steps, reads
   what cannot be read, or has an instruction that simple integer code has no need of. */
uint64_t dry_run_call(struct dry_run *run, uint64_t function, uint64_t first, uint64_t second);

/* Whether it is ntdll, kernel32 or kernelbase. */
bool module_is_core_of_windows(const struct module *module);

/* Reads the program's memory as the last call would have left it. */
bool dry_run_read(const struct dry_run *run, uint8_t *to, uint64_t from, size_t bytes);

#endif
