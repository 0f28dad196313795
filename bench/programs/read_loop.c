/* For each line of input, prints the nanoseconds of one read of 4 bytes from a cached file. */
#include "timing.h"

enum { READS = 10000 };

int main(void)
{
    static uint32_t words[READS];
    DWORD done = 0;
    HANDLE file = CreateFileA("words.bin", GENERIC_READ | GENERIC_WRITE,
                              FILE_SHARE_READ | FILE_SHARE_WRITE, NULL, OPEN_ALWAYS, 0, NULL);
    if (!WriteFile(file, words, sizeof words, &done, NULL))
        return 1;
    for (char line[8]; fgets(line, sizeof line, stdin); fflush(stdout)) {
        SetFilePointer(file, 0, NULL, FILE_BEGIN);
        double start_ns = now_ns();
        for (int i = 0; i < READS; i++)
            if (!ReadFile(file, words, sizeof *words, &done, NULL) || done != sizeof *words)
                return 1;
        printf("%f\n", (now_ns() - start_ns) / READS);
    }
    return 0;
}
