/* runtime/core/run_link.c: walks up the tree of processes to the nearest one that is profiled. */
#include "runtime/core/run_link.h"

#include "win/handles.h"

enum { MAX_ANCESTORS = 16, SHARE_BYTES = 4096 };

uint32_t run_link_parent_of(HANDLE process)
{
    uintptr_t answer[6] = {0}; /* PROCESS_BASIC_INFORMATION, which ends with the parent's id */
    nt.query_process(process, ProcessBasicInformation, answer, sizeof answer, NULL);
    return (uint32_t)answer[5];
}

static uint64_t creation_of(HANDLE process)
{
    FILETIME times[4];
    return GetProcessTimes(process, &times[0], &times[1], &times[2], &times[3])
               ? nt_filetime(times[0])
               : UINT64_MAX;
}

static struct run_link map(uint32_t process_id, bool make)
{
    struct run_link link = {0};
    link.share = launch_share("run-", process_id, make, SHARE_BYTES, &link.section);
    link.section = handle_keep(link.section);
    return link;
}

/* Shells and other programs that are not profiled may stand between the two. */
static struct run_link find_ancestor(struct record_process *record)
{
    struct run_link link = {0};
    uint64_t child_filetime = record->created_filetime;
    uint32_t id = record->parent_id;
    for (uint32_t depth = 0; id && !link.share && depth < MAX_ANCESTORS; depth++) {
        HANDLE process = OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, id);
        if (!process)
            break;
        /* One that is younger than its child has only been given the same id. */
        uint64_t filetime = creation_of(process);
        if (filetime <= child_filetime)
            link = map(id, false);
        if (link.share)
            record->ancestor_id = id;
        id = filetime <= child_filetime ? run_link_parent_of(process) : 0;
        child_filetime = filetime;
        CloseHandle(process);
    }
    return link;
}

uint32_t run_link_find(struct record_process *record, const struct launch_config *config,
                       uint64_t start_filetime, uint32_t flags_if_unknown)
{
    uint32_t parent_flags = flags_if_unknown;
    record->parent_id = run_link_parent_of(NT_THIS_PROCESS);
    record->created_filetime = creation_of(NT_THIS_PROCESS);
    record->run_filetime = config ? config->filetime : start_filetime;
    record->run_id = config ? config->launcher_id : nt_process_id();
    if (config && config->kind != LAUNCH_CHILD) {
        record->flags |= RECORD_PROCESS_LAUNCHED;
        return parent_flags;
    }
    struct run_link ancestor = find_ancestor(record);
    if (ancestor.share && __atomic_load_n(&ancestor.share->run_id, __ATOMIC_ACQUIRE)) {
        record->run_filetime = ancestor.share->run_filetime;
        record->run_id = ancestor.share->run_id;
        __atomic_fetch_add(&ancestor.share->child_count, 1, __ATOMIC_RELAXED);
        if (record->ancestor_id == record->parent_id)
            parent_flags = ancestor.share->flags;
    }
    run_link_close(&ancestor);
    return parent_flags;
}

void run_link_open(struct run_link *link, const struct record_process *record)
{
    *link = map(nt_process_id(), true);
    if (!link->share)
        return;
    link->share->run_filetime = record->run_filetime;
    link->share->flags = record->flags;
    __atomic_store_n(&link->share->run_id, record->run_id, __ATOMIC_RELEASE);
}

void run_link_close(struct run_link *link)
{
    struct run_link closing = *link;
    *link = (struct run_link){0};
    if (closing.share)
        UnmapViewOfFile(closing.share);
    handle_close(closing.section);
}
