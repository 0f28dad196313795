/* A small JIT that names its code for tickprof. It compiles each formula to a loop that applies the
   formula's steps to a number, runs that, and then uses the same memory for the next formula.

   x86_64-w64-mingw32-gcc -O2 -g jit.c -lgmon -o jit.exe && tickprof run jit.exe */
#include <stdio.h>
#include <string.h>
#include <tickprof.h>
#include <windows.h>

enum { MEMORY_BYTES = 4096, TURNS = 50000000 };

struct formula {
    const char *name;
    const char *steps; /* + adds one, * triples and ~ flips the bits */
};

struct code {
    uint8_t *start, *end;
};

static void emit(struct code *code, const void *bytes, size_t count)
{
    memcpy(code->end, bytes, count);
    code->end += count;
}

/* These instructions are the same on i686 and x86_64. */
static void compile(struct code *code, const struct formula *formula)
{
    const uint32_t turns = TURNS;
    emit(code, "\x31\xc0\xb9", 3); /* xor eax, eax; mov ecx, turns */
    emit(code, &turns, sizeof turns);
    const uint8_t *loop = code->end;
    for (const char *step = formula->steps; *step; step++) {
        if (*step == '+')
            emit(code, "\xff\xc0", 2); /* inc eax */
        else if (*step == '*')
            emit(code, "\x6b\xc0\x03", 3); /* imul eax, eax, 3 */
        else
            emit(code, "\xf7\xd0", 2); /* not eax */
    }
    emit(code, "\xff\xc9\x75", 3); /* dec ecx; jnz loop */
    const int8_t back = (int8_t)(loop - (code->end + 1));
    emit(code, &back, sizeof back);
    emit(code, "\xc3", 1); /* ret */
    FlushInstructionCache(GetCurrentProcess(), code->start, (size_t)(code->end - code->start));
}

static __attribute__((noinline)) uint32_t evaluate(const struct formula *formula, uint8_t *memory)
{
    struct code code = {memory, memory};
    compile(&code, formula);
    tickprof_code_added(code.start, (size_t)(code.end - code.start), formula->name);
    uint32_t (*function)(void);
    memcpy((void *)&function, (const void *)&code.start, sizeof function);
    uint32_t result = function();
    tickprof_code_removed(code.start);
    return result;
}

int main(void)
{
    static const struct formula formulas[] = {{"long_formula", "+*~*+*~*+*~*+*~*+*~*+*~*"},
                                              {"short_formula", "+*~*+*~*"}};
    uint8_t *memory =
        VirtualAlloc(NULL, MEMORY_BYTES, MEM_RESERVE | MEM_COMMIT, PAGE_EXECUTE_READWRITE);
    if (!memory)
        return 1;
    for (size_t i = 0; i < sizeof formulas / sizeof *formulas; i++)
        printf("%s: %u\n", formulas[i].name, evaluate(&formulas[i], memory));
    return 0;
}
