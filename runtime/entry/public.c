/* runtime/entry/public.c: the functions of tickprof.h, which pass each call to the primary copy. */
#include "runtime/primary.h"

#define PASS_ON(entry, ...)                                  \
    const struct runtime_vtable *vtable = runtime_running(); \
    return vtable ? vtable->entry(__VA_ARGS__) : TICKPROF_NOT_RUNNING

int tickprof_phase_begin(const char *name)
{
    PASS_ON(phase_begin, name);
}

int tickprof_phase_end(void)
{
    PASS_ON(phase_end);
}

int tickprof_counter_add(const char *name, uint64_t amount)
{
    PASS_ON(counter_add, name, amount);
}

int tickprof_snapshot_take(struct tickprof_snapshot *snapshot)
{
    PASS_ON(snapshot_take, snapshot);
}

int tickprof_snapshot_print(const char *label, const struct tickprof_snapshot *snapshot)
{
    PASS_ON(snapshot_print, label, snapshot);
}

int tickprof_set(const char *name, const char *value)
{
    PASS_ON(set, name, value);
}

int tickprof_pause(void)
{
    PASS_ON(pause, true);
}

int tickprof_resume(void)
{
    PASS_ON(pause, false);
}

int tickprof_reset(void)
{
    PASS_ON(reset);
}

int tickprof_dump(const char *path)
{
    PASS_ON(dump, path);
}

int tickprof_name_thread(const char *name)
{
    PASS_ON(name_thread, name);
}

int tickprof_set_filter(tickprof_filter *filter, void *state)
{
    PASS_ON(set_filter, filter, state);
}

int tickprof_heap_allocated(const void *block, size_t bytes)
{
    PASS_ON(heap_allocated, block, bytes, __builtin_return_address(0));
}

int tickprof_heap_freed(const void *block)
{
    PASS_ON(heap_freed, block);
}

int tickprof_code_added(const void *address, size_t bytes, const char *name)
{
    PASS_ON(code_added, address, bytes, name);
}

int tickprof_code_removed(const void *address)
{
    PASS_ON(code_removed, address);
}
