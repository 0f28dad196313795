/* tests/windows_model/linux.c: Linux's system calls, made straight from Windows code. */
#include "tests/windows_model/linux.h"

#define NUMBER(x86_64, i686) (sizeof(void *) == 8 ? (x86_64) : (i686))

enum {
    READ = NUMBER(0, 3),
    OPEN = NUMBER(2, 5),
    CLOSE = NUMBER(3, 6),
    GETRUSAGE = NUMBER(98, 77),
    SCHED_SETSCHEDULER = NUMBER(144, 156),
    GETTID = NUMBER(186, 224),
    CLOCK_GETTIME = NUMBER(228, 265),
    PROCESS_VM_READV = NUMBER(310, 347)
};

/* A sixth argument is always 0. */
static intptr_t call(intptr_t number, intptr_t a, intptr_t b, intptr_t c, intptr_t d, intptr_t e)
{
#ifdef __x86_64__
    register intptr_t r10 __asm__("r10") = d;
    register intptr_t r8 __asm__("r8") = e;
    register intptr_t r9 __asm__("r9") = 0;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
#else
    __asm__ volatile("pushl %%ebp; xorl %%ebp, %%ebp; int $0x80; popl %%ebp"
                     : "+a"(number)
                     : "b"(a), "c"(b), "d"(c), "S"(d), "D"(e)
                     : "memory", "cc");
#endif
    return number;
}

int32_t linux_own_tid(void)
{
    return (int32_t)call(GETTID, 0, 0, 0, 0, 0);
}

uint64_t linux_cpu_ns(int32_t tid, enum linux_clock clock)
{
    enum { OF_THREAD = 4 };
    intptr_t time[2] = {0};
    int32_t id = ~tid * 8 + (tid == LINUX_WHOLE_PROCESS ? 0 : OF_THREAD) + (int32_t)clock;
    call(CLOCK_GETTIME, id, (intptr_t)time, 0, 0, 0);
    return (uint64_t)time[0] * 1000000000U + (uint64_t)time[1];
}

static char *append(char *end, const char *text)
{
    while (*text)
        *end++ = *text++;
    return end;
}

enum { HEAD_BYTES = 64 };

/* Reads the start of a file in /proc. Returns what follows the last `mark` in it, or "". */
static const char *read_after(int32_t tid, const char *file, char mark, char head[HEAD_BYTES])
{
    enum { CLOSE_ON_EXEC = 0x80000 };
    char digits[12] = "";
    char *first = digits + sizeof digits - 1;
    for (; tid; tid /= 10)
        *--first = (char)('0' + tid % 10);
    *append(append(append(head, "/proc/self/task/"), first), file) = '\0';
    intptr_t descriptor = call(OPEN, (intptr_t)head, CLOSE_ON_EXEC, 0, 0, 0);
    if (descriptor < 0)
        return "";
    intptr_t length = call(READ, descriptor, (intptr_t)head, HEAD_BYTES - 1, 0, 0);
    call(CLOSE, descriptor, 0, 0, 0, 0);
    head[length > 0 ? length : 0] = '\0';
    while (length > 0 && head[length - 1] != mark)
        length--;
    return length > 0 ? head + length : "";
}

bool linux_is_runnable(int32_t tid)
{
    char head[HEAD_BYTES];
    const char *state = read_after(tid, "/stat", ')', head);
    return state[0] && state[1] == 'R';
}

uint32_t linux_switches(int32_t tid)
{
    char head[HEAD_BYTES];
    uint32_t count = 0;
    for (const char *digit = read_after(tid, "/schedstat", ' ', head); *digit >= '0'; digit++)
        count = count * 10 + (uint32_t)(*digit - '0');
    return count;
}

uintptr_t linux_own_switches(void)
{
    enum { OF_THIS_THREAD = 1, VOLUNTARY = 16, INVOLUNTARY = 17 };
    uintptr_t usage[INVOLUNTARY + 1] = {0};
    call(GETRUSAGE, OF_THIS_THREAD, (intptr_t)usage, 0, 0, 0);
    return usage[VOLUNTARY] + usage[INVOLUNTARY];
}

uint32_t linux_page_faults(void)
{
    enum { OF_THIS_PROCESS = 0, SOFT = 8, HARD = 9, FIELDS = 18 };
    uintptr_t usage[FIELDS] = {0};
    call(GETRUSAGE, OF_THIS_PROCESS, (intptr_t)usage, 0, 0, 0);
    return (uint32_t)(usage[SOFT] + usage[HARD]);
}

bool linux_set_real_time(int32_t tid, bool is_real_time)
{
    enum { ROUND_ROBIN = 2, NOT_INHERITED = 0x40000000 };
    int32_t priority = is_real_time;
    return call(SCHED_SETSCHEDULER, tid, (is_real_time ? ROUND_ROBIN : 0) | NOT_INHERITED,
                (intptr_t)&priority, 0, 0) == 0;
}

intptr_t linux_read_memory(void *to, const void *from, size_t bytes)
{
    enum { BAD_ADDRESS = -14 };
    const uintptr_t local[] = {(uintptr_t)to, bytes};
    const uintptr_t remote[] = {(uintptr_t)from, bytes};
    intptr_t copied =
        call(PROCESS_VM_READV, linux_own_tid(), (intptr_t)local, 1, (intptr_t)remote, 1);
    return copied == BAD_ADDRESS ? 0 : copied;
}
