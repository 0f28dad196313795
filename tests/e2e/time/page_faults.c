/* Two loops write to the same pages in turn, and only the first makes them fault. Each runs until
   it has used so much CPU time. */
#include <stdint.h>
#include <windows.h>

enum { BYTES = 32 << 20, PAGE = 4096, EACH_MS = 700 };

static uint64_t used_ms(void)
{
    FILETIME times[4];
    GetThreadTimes(GetCurrentThread(), &times[0], &times[1], &times[2], &times[3]);
    return ((uint64_t)times[2].dwLowDateTime + times[3].dwLowDateTime) / 10000;
}

__attribute__((noinline)) static void fill_frame(volatile char *frame)
{
    for (size_t i = 0; i < BYTES; i += PAGE)
        frame[i] = 1;
}

__attribute__((noinline)) static void fill_again(volatile char *frame)
{
    for (size_t i = 0; i < BYTES; i++)
        frame[i] = 2;
}

int main(void)
{
    char *frame = NULL;
    for (uint64_t end_ms = used_ms() + EACH_MS; !frame || used_ms() < end_ms;) {
        if (frame)
            VirtualFree(frame, 0, MEM_RELEASE);
        frame = VirtualAlloc(NULL, BYTES, MEM_COMMIT | MEM_RESERVE, PAGE_READWRITE);
        fill_frame(frame);
    }
    for (uint64_t end_ms = used_ms() + EACH_MS; used_ms() < end_ms;)
        fill_again(frame);
    return 0;
}
