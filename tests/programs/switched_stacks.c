/* switched_stacks.exe SCENARIO MILLISECONDS: changes its stacks, code and page protection under
   the sampler. Its exception handler must never be called. */
#include "ways.h"

enum { PAGE = 4096, STACK = 16 * PAGE, STACKS = 8 };

static DWORD start_ms, duration_ms;
static void *main_fiber;
static char *pool;
static volatile LONG stopping;

static UNCOUNTED int goes_on(void)
{
    return GetTickCount() - start_ms < duration_ms;
}

static UNCOUNTED LONG WINAPI on_exception(EXCEPTION_POINTERS *exception)
{
    fprintf(stderr, "the program saw exception %lx\n", exception->ExceptionRecord->ExceptionCode);
    _exit(2);
}

KEEP void heavy(void)
{
    SPIN(3);
}

KEEP void light(void)
{
    SPIN(1);
}

KEEP void brief(void)
{
    for (int i = 0; i < 20000; i++)
        __asm__ volatile("");
}

KEEP void WINAPI fiber_main(void *work)
{
    for (;;) {
        if (work)
            ((void (*)(void))work)();
        SwitchToFiber(main_fiber);
    }
}

KEEP void fibers(void)
{
    main_fiber = ConvertThreadToFiber(NULL);
    while (goes_on()) {
        void *fiber = CreateFiber(0, fiber_main, NULL);
        for (int i = 0; i < 20000; i++)
            SwitchToFiber(fiber);
        DeleteFiber(fiber);
    }
}

KEEP void working_fibers(void)
{
    main_fiber = ConvertThreadToFiber(NULL);
    void *both[] = {CreateFiber(0, fiber_main, heavy), CreateFiber(0, fiber_main, light)};
    for (DWORD turn = 0; turn < duration_ms / 2; turn++)
        SwitchToFiber(both[turn % 2]);
}

/* Each stack of the pool lies under a page that belongs to the next. */
static UNCOUNTED char *top_of(size_t index)
{
    return pool + (index % STACKS + 1) * STACK - PAGE;
}

static UNCOUNTED void make_pool(void)
{
    pool = VirtualAlloc(NULL, (size_t)STACKS * STACK, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
    REQUIRE(pool);
}

/* As coroutine libraries do that want stack checks to pass anywhere. */
static UNCOUNTED void call_with_wide_bounds(void (*function)(void), void *top)
{
    volatile NT_TIB *tib = (NT_TIB *)NtCurrentTeb();
    void *base = tib->StackBase, *limit = tib->StackLimit;
    tib->StackBase = (void *)-(intptr_t)PAGE;
    tib->StackLimit = NULL;
    call_with_stack(function, top);
    tib->StackBase = base;
    tib->StackLimit = limit;
}

KEEP void working_coroutines(void)
{
    make_pool();
    for (DWORD turn = 0; turn < duration_ms / 4; turn++) {
        call_with_stack(heavy, top_of(turn));
        call_with_wide_bounds(light, top_of(turn + 1));
    }
}

KEEP DWORD WINAPI change_neighbours(void *unused)
{
    (void)unused;
    DWORD before;
    for (size_t turn = 0; !stopping; turn++) {
        VirtualProtect(top_of(turn), PAGE, PAGE_NOACCESS, &before);
        VirtualFree(top_of(turn + 3), PAGE, MEM_DECOMMIT);
        VirtualAlloc(top_of(turn + 3), PAGE, MEM_COMMIT, PAGE_READWRITE);
        VirtualProtect(top_of(turn), PAGE, PAGE_READWRITE, &before);
    }
    return 0;
}

KEEP void pooled(void)
{
    make_pool();
    HANDLE thread = CreateThread(NULL, 0, change_neighbours, NULL, 0, NULL);
    for (size_t turn = 0; goes_on(); turn++)
        (turn / STACKS % 2 ? call_with_stack : call_with_wide_bounds)(brief, top_of(turn));
    stopping = 1;
    WaitForSingleObject(thread, INFINITE);
}

KEEP void guard_pages(void)
{
    make_pool();
    DWORD before;
    for (size_t i = 0; i < STACKS; i++)
        REQUIRE(VirtualProtect(top_of(i), PAGE, PAGE_READWRITE | PAGE_GUARD, &before));
    for (size_t turn = 0; goes_on(); turn++)
        (turn / STACKS % 2 ? call_with_stack : call_with_wide_bounds)(brief, top_of(turn));
    for (size_t i = 0; i < STACKS; i++) {
        MEMORY_BASIC_INFORMATION region;
        REQUIRE(VirtualQuery(top_of(i), &region, sizeof region) && region.Protect & PAGE_GUARD);
    }
}

/* Uses no stack meanwhile. */
static UNCOUNTED void spin_with_stack_pointer(void *address)
{
    unsigned count = 200000;
#ifdef __x86_64__
    __asm__ volatile("xchg %0, %%rsp\n1: dec %1\n jnz 1b\n xchg %0, %%rsp"
#else
    __asm__ volatile("xchg %0, %%esp\n1: dec %1\n jnz 1b\n xchg %0, %%esp"
#endif
                     : "+r"(address), "+r"(count));
}

KEEP void freed(void)
{
    while (goes_on()) {
        char *stack = VirtualAlloc(NULL, STACK, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
        call_with_wide_bounds(brief, stack + STACK);
        VirtualFree(stack, 0, MEM_RELEASE);
        spin_with_stack_pointer(stack + STACK / 2);
    }
}

KEEP void generated(void)
{
    /* mov $100000, %ecx; 1: dec %ecx; jnz 1b; ret. It ends with its page. */
    static const unsigned char code[] = {0xb9, 0xa0, 0x86, 1, 0, 0xff, 0xc9, 0x75, 0xfc, 0xc3};
    while (goes_on()) {
        DWORD before;
        char *page = VirtualAlloc(NULL, PAGE, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
        void *entry = memcpy(page + PAGE - sizeof code, code, sizeof code);
        VirtualProtect(page, PAGE, PAGE_EXECUTE, &before);
        ((void (*)(void))entry)();
        VirtualFree(page, 0, MEM_RELEASE);
    }
}

/* A caller whose page can be protected while its callee runs. */
__attribute__((section(".hidden"), aligned(PAGE))) KEEP void hidden_caller(void (*callee)(void))
{
    callee();
    __asm__ volatile("");
}

KEEP void allocate(void)
{
    void *volatile block = malloc(24);
    free(block);
}

/* As packers do: the image's headers, its unwind tables and code that is on the stack. */
KEEP void hide_own_image(void)
{
    char *base = (char *)GetModuleHandleA(NULL);
    IMAGE_NT_HEADERS *headers = (void *)(base + ((IMAGE_DOS_HEADER *)base)->e_lfanew);
    IMAGE_SECTION_HEADER *section = IMAGE_FIRST_SECTION(headers);
    struct {
        char *start;
        SIZE_T bytes;
        DWORD before;
    } ranges[8] = {{base, PAGE, 0}};
    size_t count = 1;
    for (WORD i = 0; i < headers->FileHeader.NumberOfSections; i++, section++) {
        const char *name = (const char *)section->Name;
        if (!strcmp(name, ".hidden") || !strcmp(name, ".pdata") || !strcmp(name, ".xdata") ||
            !strncmp(name, ".eh_fram", 8)) {
            ranges[count].start = base + section->VirtualAddress;
            ranges[count++].bytes = section->Misc.VirtualSize;
        }
    }
    for (size_t i = 0; i < count; i++)
        REQUIRE(VirtualProtect(ranges[i].start, ranges[i].bytes, PAGE_NOACCESS, &ranges[i].before));
    light();
    allocate();
    for (size_t i = 0; i < count; i++)
        REQUIRE(
            VirtualProtect(ranges[i].start, ranges[i].bytes, ranges[i].before, &ranges[i].before));
}

KEEP void protected_image(void)
{
    while (goes_on())
        hidden_caller(hide_own_image);
}

#define SCENARIO(function)               \
    if (strcmp(argv[1], #function) == 0) \
    return function(), DONE

int main(int argc, char **argv)
{
    REQUIRE(argc == 3);
    wait_for_attach();
    AddVectoredExceptionHandler(TRUE, on_exception);
    start_ms = GetTickCount();
    duration_ms = strtoul(argv[2], NULL, 10);
    SCENARIO(fibers);
    SCENARIO(working_fibers);
    SCENARIO(working_coroutines);
    SCENARIO(pooled);
    SCENARIO(guard_pages);
    SCENARIO(freed);
    SCENARIO(generated);
    SCENARIO(protected_image);
    return 1;
}
