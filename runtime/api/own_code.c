/* runtime/api/own_code.c: puts a program's own generated code into the code map. */
#include "runtime/api/own_code.h"

#include "runtime/core/threads.h"

_Static_assert((int)TICKPROF_CODE_NAME_BYTES == (int)RECORD_MAX_CODE_TEXT_BYTES, "none is cut");

static bool name_fits(const char *name)
{
    size_t length = 0;
    while (name && length < TICKPROF_CODE_NAME_BYTES && name[length])
        length++;
    return length > 0 && length < TICKPROF_CODE_NAME_BYTES;
}

int32_t own_code_add(struct profiler *profiler, const void *address, size_t bytes, const char *name)
{
    struct thread_state *state = NULL;
    int32_t status = threads_enter(profiler, &state);
    if (status != TICKPROF_OK)
        return status;
    if (!address || !bytes || bytes > UINTPTR_MAX - (uintptr_t)address || !name_fits(name))
        return TICKPROF_BAD_ARGUMENT;
    struct own_work work = own_work_begin(state);
    struct code_range range = {
        .address = (uintptr_t)address,
        .bytes = bytes,
        .function = code_names_add(&profiler->mixed.names,
                                   &(struct named_function){.name = name, .language = "[JIT]"})};
    status = code_map_add(&profiler->mixed.map, &range) ? TICKPROF_OK : TICKPROF_NO_ROOM;
    own_work_end(work);
    return status;
}

int32_t own_code_remove(struct profiler *profiler, const void *address)
{
    struct thread_state *state = NULL;
    int32_t status = threads_enter(profiler, &state);
    if (status != TICKPROF_OK)
        return status;
    struct own_work work = own_work_begin(state);
    status = code_map_remove(&profiler->mixed.map, (uintptr_t)address) ? TICKPROF_OK
                                                                       : TICKPROF_BAD_ARGUMENT;
    own_work_end(work);
    return status;
}
