/* Usage: changing_stacks MILLISECONDS
   Works 600 calls deep, by another path each time, and now and then sleeps. */
#include "tests/programs/spin.h"

#include <stdlib.h>
#include <windows.h>

static volatile unsigned total;

KEEP void descend(unsigned path, int depth)
{
    unsigned next = path * 1103515245 + 12345;
    if (!depth) {
        for (unsigned i = 0; i < 100000; i++)
            total += i;
    } else if (path & 256) {
        descend(next, depth - 1);
        total++;
    } else {
        descend(next, depth - 1);
        total *= 3;
    }
}

int main(int argc, char **argv)
{
    DWORD start = GetTickCount();
    for (unsigned i = 0; argc > 1 && GetTickCount() - start < strtoul(argv[1], NULL, 10); i++) {
        descend(i * 2654435761U, 600);
        if (i % 200 == 0)
            Sleep(5);
    }
    return 0;
}
