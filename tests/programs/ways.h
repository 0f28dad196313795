/* For programs that harness/ways.py profiles in each of the three ways. They end with DONE. */
#ifndef WAYS_H
#define WAYS_H

#include "spin.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

enum { DONE = 7 };

#define UNCOUNTED __attribute__((no_instrument_function, unused))

#define REQUIRE(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), _exit(1)))

static UNCOUNTED void wait_for_attach(void)
{
    if (!getenv("WAIT_FOR_LINE"))
        return;
    printf("%lu\n", GetCurrentProcessId());
    fflush(stdout);
    getchar();
}

/* Calls a function on another stack, and leaves the TEB as it is. */
void call_with_stack(void (*function)(void), void *top) __asm__("call_with_stack");
#ifdef __x86_64__
__asm__(".text\ncall_with_stack: push %rbp; mov %rsp, %rbp; lea -32(%rdx), %rsp; call *%rcx\n"
        "mov %rbp, %rsp; pop %rbp; ret");
#else
__asm__(".text\ncall_with_stack: push %ebp; mov %esp, %ebp; mov 12(%ebp), %esp; call *8(%ebp)\n"
        "mov %ebp, %esp; pop %ebp; ret");
#endif

#endif
