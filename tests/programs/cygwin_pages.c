/* A Cygwin program that maps pages itself, and makes malloc take some too. */
#include "cygwin.h"

void *mmap(void *address, size_t bytes, int protection, int flags, int file, long long offset);
int munmap(void *address, size_t bytes);

enum { MIB = 1 << 20, READ_AND_WRITE = 3, PRIVATE_AND_ANONYMOUS = 0x22 };

static void *volatile kept;

KEEP int maps(void)
{
    void *pages = mmap(NULL, MIB, READ_AND_WRITE, PRIVATE_AND_ANONYMOUS, -1, 0);
    kept = mmap(NULL, (size_t)2 * MIB, READ_AND_WRITE, PRIVATE_AND_ANONYMOUS, -1, 0);
    return munmap(pages, MIB) != 0;
}

KEEP void allocates(void)
{
    for (int i = 0; i < 100; i++)
        kept = malloc(i ? MIB / 16 : (size_t)8 * MIB);
}

int main(int argc, char **argv)
{
    (void)argc, (void)argv;
    allocates();
    return maps();
}
