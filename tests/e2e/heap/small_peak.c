/* Allocates much and holds little: at most the number of blocks that it is given, of 60 bytes. */
#include <stdlib.h>

void *held[1000];

__attribute__((noipa)) void turns_over(int count)
{
    for (int i = 0; i < 1000000; i++) {
        free(held[i % count]);
        held[i % count] = malloc(60);
    }
    for (int i = 0; i < count; i++)
        free(held[i]);
}

int main(int argc, char **argv)
{
    turns_over(atoi(argv[argc - 1]));
    return 0;
}
