/* sampler/unwind/function_tables.h: finds the unwind data that a program has registered for its
   generated x86_64 code, with RtlAddFunctionTable and its like. */
#ifndef SAMPLER_UNWIND_FUNCTION_TABLES_H
#define SAMPLER_UNWIND_FUNCTION_TABLES_H

#include "sampler/unwind/dry_run.h"

/* How the system lays out an entry of its list of tables. */
enum table_layout { TABLES_OF_WINDOWS, TABLES_OF_WINE };

struct table_list {
    uint64_t head; /* or 0 */
    enum table_layout layout;
};

/* A copy of an entry of the list. */
struct function_table {
    memory_reader *read;
    uint64_t begin, end; /* of the code */
    uint64_t base;       /* what RVAs count from */
    uint64_t functions;
    uint32_t count;
    bool is_sorted;
    uint64_t callback, context; /* in place of `functions`, or 0 */
};

/* An entry that has served before, and its neighbours at that time. */
struct table_hint {
    uint64_t entry, next, previous;
};

enum { TABLE_HINTS = 256 };

/* Zero it. Without the two functions, no table is ever found. */
struct function_tables {
    memory_reader *read;
    struct table_list (*find_list)(void); /* is first asked when generated code is met */

    struct table_list list;
    uint32_t steps_left; /* along the list, in this walk */
    struct table_hint hints[TABLE_HINTS];
    struct {
        uint64_t address; /* or 0 */
        bool is_found;
        struct function_table table;
        struct pe_function function;
    } last; /* the latest answer in this walk */
    struct dry_run callback;
};

void function_tables_begin_walk(struct function_tables *tables, const struct module_map *modules);

/* Finds the function that holds `address`, and its table. Takes no lock, and the program may
   change the list meanwhile: so the answer can be out of date, and the caller must check where it
   leads. */
bool function_tables_find(struct function_tables *tables, uint64_t address,
                          struct function_table *table, struct pe_function *function);

/* Returns false for a table that has a callback. */
bool function_table_at(const struct function_table *table, uint32_t rva,
                       struct pe_function *function);

/* Wine 8 does not tell where its list is. Finds the head among the addresses that the code of its
   RtlDeleteFunctionTable refers to, or returns 0. */
uint64_t function_tables_head_used_by(memory_reader *read, uint64_t code);

#endif
