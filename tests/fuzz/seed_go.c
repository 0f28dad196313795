/* The smallest table that Go 1.20 could have written: one function, with one call inlined. */
#include <stddef.h>
#include <stdint.h>
#include <windows.h>

void start(void)
{
    SetProcessPriorityBoost(NULL, TRUE);
}

static const struct table {
    uint32_t magic;
    uint8_t format[4];
    uintptr_t function_count, file_count, unused, parts[5];
    char names[24];
    uint32_t units[1];
    char files[8];
    uint8_t values[16];
    uint32_t functions[3], record[11], value_lists[3], data[4], inlined_call[4];
} table = {0xfffffff1,
           {0, 0, 1, sizeof(void *)},
           1,
           1,
           0,
           {offsetof(struct table, names), offsetof(struct table, units),
            offsetof(struct table, files), offsetof(struct table, values),
            offsetof(struct table, functions)},
           "main.f[int]\0main.g",
           {0},
           "main.go",
           {0, 2, 16, 0, 20, 4, 2, 12, 0, 0, 4, 2, 12, 0},
           {0, 12, 16},
           {0, 0, 0, 0, 1, 1, 4, 3, 0, 9, 4 << 24},
           {0, 0, 9},
           {0},
           {0, 12, 0, 9}};

struct {
    const void *table, *names, *before_text[20];
    void (*text)(void);
    const void *before_data[17], *data;
} descriptor = {&table, table.names, {0}, start, {0}, table.inlined_call};
