/* tests/fuzz/fuzz.h: what the fuzzers share. Each file beside it is one, but for stand_ins.c. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include "host/host.h"

#include <stdlib.h>

/* libFuzzer calls it with each input. Returns 0. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* A broken contract is a finding, like a crash. */
#define EXPECT(condition)  \
    ((condition) ? (void)0 \
                 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), abort()))

/* Reads all of a result, so that the sanitizer sees one that is out of bounds. */
static inline void touch(const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        (void)((const volatile uint8_t *)bytes)[i];
}

/* The rest is from stand_ins.c, for the fuzzers that run the command's code. That code finds two
   files: FUZZ_PROGRAM in the current folder, and `fuzz_file` under any name that ends in .tick or
   .pdb. It writes none, and starts no program. */
#define FUZZ_PROGRAM "program.exe"
extern struct host_file fuzz_file;

/* Runs `step` until it returns or fails, then frees all that it allocated. Returns whether it went
   through. Memory runs out at 64 MiB. */
bool fuzz_attempt(void (*step)(void));

#endif
