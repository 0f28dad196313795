/* Generates code, names it and replaces it. Each piece calls a C function that no other piece
   calls, so a stack shows whether its name is right. */
#include "ways.h"

#include <tickprof.h>

enum { PIECE_BYTES = 32, MEMORY_BYTES = 256, THREADS = 3, TURNS = 150 };

typedef void work_function(void);

static void *volatile block;

#define WORK(name, bytes)                                                      \
    static KEEP void name(void)                                                \
    {                                                                          \
        void *own = malloc(bytes);                                             \
        block = own;                                                           \
        free(own);                                                             \
        for (int i = 0; i < 20000; i++)                                        \
            __asm__ volatile(".rept 8\n imul %%eax, %%eax\n .endr" ::: "eax"); \
    }

WORK(under_first, 1000)
WORK(under_second, 3000)
WORK(under_moved, 5000)
WORK(under_removed, 7000)
WORK(under_odd, 9000)

static void generate(uint8_t *place, work_function *work)
{
#ifdef __x86_64__
    /* sub rsp, 40; mov rax, work; call rax; add rsp, 40; ret */
    static const char before[] = "\x48\x83\xec\x28\x48\xb8",
                      after[] = "\xff\xd0\x48\x83\xc4\x28\xc3";
#else
    /* push ebp; mov ebp, esp; mov eax, work; call eax; pop ebp; ret */
    static const char before[] = "\x55\x89\xe5\xb8", after[] = "\xff\xd0\x5d\xc3";
#endif
    memcpy(place, before, sizeof before - 1);
    memcpy(place + sizeof before - 1, (const void *)&work, sizeof work);
    memcpy(place + sizeof before - 1 + sizeof work, after, sizeof after - 1);
}

static KEEP void enter(uint8_t *place)
{
    work_function *code = NULL;
    memcpy((void *)&code, (const void *)&place, sizeof code);
    code();
    __asm__ volatile(""); /* no tail call */
}

static KEEP void replace_and_run(uint8_t *place, work_function *work, const char *name)
{
    generate(place, work);
    REQUIRE(!name || tickprof_code_added(place, PIECE_BYTES, name) == TICKPROF_OK);
    enter(place);
    __asm__ volatile("");
}

#ifdef __x86_64__
static uint8_t *new_memory(void)
{
    return VirtualAlloc(NULL, MEMORY_BYTES, MEM_RESERVE | MEM_COMMIT, PAGE_EXECUTE_READWRITE);
}
#else
/* On i686 a walk finds only callers that lie in a module, so the code goes into the exe. */
extern uint8_t code_space[];
__asm__(".section .jit, \"xw\"\n.globl _code_space\n_code_space: .fill 4096\n.text");

static uint8_t *new_memory(void)
{
    static LONG used;
    return code_space + InterlockedExchangeAdd(&used, MEMORY_BYTES);
}
#endif

/* All of these calls come from one site, so only the names tell their stacks apart. */
static DWORD WINAPI take_turns(void *unused)
{
    static const struct {
        work_function *work;
        const char *name;
        size_t offset;
    } steps[] = {{under_first, "first", 0},
                 {under_second, "second", 0}, /* in its place */
                 {under_moved, "moved", 8},   /* overlaps that */
                 {under_moved, "moved", 64},
                 {under_removed, NULL, 8}};
    uint8_t *memory = new_memory();
    for (int turn = 0; turn < TURNS; turn++) {
        for (volatile size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
            if (steps[i].offset == 64)
                REQUIRE(tickprof_code_removed(memory + 8) == TICKPROF_OK);
            replace_and_run(memory + steps[i].offset, steps[i].work, steps[i].name);
        }
        REQUIRE(tickprof_code_removed(memory) == TICKPROF_BAD_ARGUMENT);
    }
    return unused != NULL;
}

static void refuse_misuse(const uint8_t *place)
{
    static char name[TICKPROF_CODE_NAME_BYTES + 1];
    memset(name, 'n', TICKPROF_CODE_NAME_BYTES);
    SetLastError(1234);
    REQUIRE(tickprof_code_added(NULL, 1, "a") == TICKPROF_BAD_ARGUMENT);
    REQUIRE(tickprof_code_added(place, 0, "a") == TICKPROF_BAD_ARGUMENT);
    REQUIRE(tickprof_code_added(place, SIZE_MAX, "a") == TICKPROF_BAD_ARGUMENT);
    REQUIRE(tickprof_code_added(place, 1, NULL) == TICKPROF_BAD_ARGUMENT);
    REQUIRE(tickprof_code_added(place, 1, "") == TICKPROF_BAD_ARGUMENT);
    REQUIRE(tickprof_code_added(place, 1, name) == TICKPROF_BAD_ARGUMENT);
    REQUIRE(tickprof_code_removed(NULL) == TICKPROF_BAD_ARGUMENT);
    REQUIRE(tickprof_code_removed(place + 1) == TICKPROF_BAD_ARGUMENT);
    REQUIRE(tickprof_code_added(place + PIECE_BYTES, 1, name + 1) == TICKPROF_OK);
    REQUIRE(GetLastError() == 1234);
}

int main(int argc, char **argv)
{
    uint8_t *memory = new_memory();
    if (argc > 1 && strcmp(argv[1], "unprofiled") == 0) {
        REQUIRE(tickprof_code_added(memory, 1, "a") == TICKPROF_NOT_RUNNING);
        REQUIRE(tickprof_code_removed(memory) == TICKPROF_NOT_RUNNING);
        return DONE;
    }
    wait_for_attach();
    generate(memory, under_odd);
    REQUIRE(tickprof_pause() == TICKPROF_OK);
    REQUIRE(tickprof_code_added(memory, PIECE_BYTES, "named while paused") == TICKPROF_OK);
    REQUIRE(tickprof_resume() == TICKPROF_OK && tickprof_reset() == TICKPROF_OK);
    refuse_misuse(memory);
    enter(memory);
    HANDLE threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        threads[i] = CreateThread(NULL, 0, take_turns, NULL, 0, NULL);
    WaitForMultipleObjects(THREADS, threads, TRUE, INFINITE);
    if (argc > 1) {
        printf("%lu\n", GetCurrentProcessId());
        fflush(stdout);
        Sleep(INFINITE);
    }
    return DONE;
}
