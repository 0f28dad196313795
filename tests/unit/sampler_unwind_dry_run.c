/* tests/unit/sampler_unwind_dry_run.c: what interpreted functions return, and leave unchanged. */
#include "base/bytes.h"
#include "tests/unit/sampler_unwind_scene.h"
#include "tests/unit/unit.h"

#include <string.h>

enum { CODE = 0x900000, WORD = CODE + 0x80 };

static uint8_t memory[0x100];
static struct dry_run run;

static bool read_memory(void *to, uint64_t from, size_t bytes)
{
    if (from - CODE > sizeof memory - bytes)
        return false;
    memcpy(to, memory + (from - CODE), bytes);
    return true;
}

/* `code` is followed by a return. The word at WORD is 7. */
static uint64_t result_of(const char *code, size_t bytes, uint64_t first, uint64_t second)
{
    scene_reset(PE_MACHINE_AMD64, ".pdata");
    memcpy(memory, code, bytes);
    memory[bytes] = 0xc3;
    store_le(memory + (WORD - CODE), 7, 8);
    run.read = read_memory;
    run.modules = &scene.modules;
    run.steps_left = 1000;
    return dry_run_call(&run, CODE, first, second);
}

#define RESULT(code, first, second) result_of(code, sizeof(code) - 1, first, second)

TEST(arithmetic_keeps_to_the_width_of_its_operands)
{
    /* lea eax, [rcx + rdx * 4 - 1] */
    CHECK_EQUAL(RESULT("\x8d\x44\x91\xff", UINT64_C(1) << 32, 3), 11);
    /* mov rax, rcx; mov ah, dl */
    CHECK_EQUAL(RESULT("\x48\x89\xc8\x88\xd4", 0x111111, 0x22), 0x112211);
    /* movsx rax, cl; sar rax, 2 */
    CHECK_EQUAL(RESULT("\x48\x0f\xbe\xc1\x48\xc1\xf8\x02", 0x80, 0), UINT64_MAX - 31);
    /* mov rax, rcx; mul rdx, or imul rdx; mov rax, rdx */
    CHECK_EQUAL(RESULT("\x48\x89\xc8\x48\xf7\xe2\x48\x89\xd0", UINT64_MAX, UINT64_MAX),
                UINT64_MAX - 1);
    CHECK_EQUAL(RESULT("\x48\x89\xc8\x48\xf7\xea\x48\x89\xd0", UINT64_MAX, 5), UINT64_MAX);
    /* mov eax, edx; cdq; idiv ecx */
    CHECK_EQUAL(RESULT("\x89\xd0\x99\xf7\xf9", 12, 100), 8);
    CHECK_EQUAL(RESULT("\x89\xd0\x99\xf7\xf9", 0, 100), 0);
}

TEST(comparisons_tell_signed_from_unsigned)
{
    /* xor eax, eax; cmp rcx, rdx; setl al; setb ah */
    static const char compare[] = "\x31\xc0\x48\x39\xd1\x0f\x9c\xc0\x0f\x92\xc4";
    CHECK_EQUAL(RESULT(compare, UINT64_MAX, 1), 0x001);
    CHECK_EQUAL(RESULT(compare, 1, UINT64_C(1) << 63), 0x100);
    CHECK_EQUAL(RESULT(compare, 1, 2), 0x101);
}

TEST(writes_are_seen_by_the_function_alone)
{
    /* add qword [rcx], 1; mov byte [rcx + 1], 2; mov rax, [rcx] */
    CHECK_EQUAL(RESULT("\x48\x83\x01\x01\xc6\x41\x01\x02\x48\x8b\x01", WORD, 0), 0x208);
    CHECK_EQUAL(RESULT("\x48\x8b\x01", WORD, 0), 7);
}

TEST(lock_that_is_held_seems_free)
{
    /* 1: mov eax, 1; xchg [rcx], eax; test eax, eax; jnz 1b; mov eax, edx */
    CHECK_EQUAL(RESULT("\xb8\x01\0\0\0\x87\x01\x85\xc0\x75\xf5\x89\xd0", WORD, 5), 5);
    /* 1: xor eax, eax; lock cmpxchg [rcx], edx; jnz 1b; mov eax, edx */
    CHECK_EQUAL(RESULT("\x31\xc0\xf0\x0f\xb1\x11\x75\xf8\x89\xd0", WORD, 5), 5);
    /* call rcx, which is in ntdll; add eax, edx */
    CHECK_EQUAL(RESULT("\xff\xd1\x01\xd0", BASE + TEXT, 5), 5);
}

TEST(endless_loop_bad_address_and_unknown_instruction_give_0)
{
    CHECK_EQUAL(RESULT("\x89\xd0\xeb\xfe", 0, 5), 0);
    CHECK_EQUAL(RESULT("\x89\xd0\x8b\x09", 0, 5), 0);
    CHECK_EQUAL(RESULT("\x89\xd0\x0f\x05", 0, 5), 0); /* syscall */
    CHECK_EQUAL(RESULT("\x89\xd0\x07", 0, 5), 0);     /* pop es, which has no immediate */
}
