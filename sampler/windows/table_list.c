/* sampler/windows/table_list.c: finds ntdll's list of function tables. */
#include "sampler/windows/table_list.h"

#include "win/fault_guard.h"

static bool read_memory(void *to, uint64_t from, size_t bytes)
{
    return fault_guard_copy(to, (const void *)(uintptr_t)from, bytes);
}

static uintptr_t export_of(const struct pe_image *image, const char *name)
{
    struct pe_exports exports;
    struct pe_export entry;
    return pe_exports_open(image, &exports) && pe_export_by_name(&exports, name, &entry) &&
                   !entry.forwarder
               ? (uintptr_t)image->bytes + entry.rva
               : 0;
}

/* GetProcAddress would take the loader's lock. */
static struct table_list find_list(void)
{
    typedef void *NTAPI head_function(void);
    uintptr_t base = 0;
    struct pe_image ntdll;
    if (!memory_readable_bytes((uintptr_t)nt.lock_loader, 1, &base) ||
        pe_open(&ntdll, (const void *)base, NT_PAGE_BYTES, PE_LOADED) != PE_OK)
        return (struct table_list){0};
    ntdll.size = ntdll.image_bytes;
    enum table_layout layout =
        module_has_wine_mark(ntdll.bytes) ? TABLES_OF_WINE : TABLES_OF_WINDOWS;
    head_function *get_head = (head_function *)export_of(&ntdll, "RtlGetFunctionTableListHead");
    return (struct table_list){get_head
                                   ? (uintptr_t)get_head()
                                   : function_tables_head_used_by(
                                         read_memory, export_of(&ntdll, "RtlDeleteFunctionTable")),
                               layout};
}

void table_list_allow(struct walk *walk)
{
    walk->tables.read = read_memory;
    walk->tables.find_list = sizeof(void *) == 8 ? find_list : NULL;
}
