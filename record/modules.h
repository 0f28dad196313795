/* record/modules.h: which module lies at an address now, and its place in the recording. */
#ifndef RECORD_MODULES_H
#define RECORD_MODULES_H

#include "pe/go_table.h"
#include "record/copy_descriptor.h"
#include "record/writer.h"

/* What sampler/unwind/go.c has learnt of a module. */
struct go_module {
    uint32_t state;
    struct go_table table;
    uint32_t teb_offset, goroutine_offset;
    uintptr_t teb_offset_address;
    struct module *older; /* see sampler/windows/goroutines.h */
};

/* Lives as long as the map. Its image can be read only while the module is known to stay. */
struct module {
    struct record_module *record;
    struct pe_image image;
    uintptr_t base;
    uint32_t id;
    uint32_t unloads_before; /* the map's `unloads` when it was last loaded */
    uint32_t loader_stamp;   /* of another process's: the time stamp in its loader's list */
    uintptr_t runtime_begin; /* the module's copy of the profiler's code, if it has one */
    uintptr_t thunks_begin;  /* the last part of that, from counting import libraries */
    uintptr_t runtime_end;
    bool has_build_id; /* in the recording */
    bool is_only_profiler;
    bool has_release_warning; /* see RECORD_MODULE_OTHER_RELEASE */
    bool is_wine_builtin; /* which Wine may map under the path of a program's own ucrtbase.dll */
    bool has_arcs;        /* some thread's arc table holds an address in it */
    bool has_samples;     /* or backtraces */
    bool file_read;       /* the sampler's own: link_base has been looked for */

    uint32_t doubtful_imports; /* its part of the header's */
    uint32_t lost_imports;     /* the most that one attempt at patching has had to leave */
    uint32_t lost_delayed;     /* likewise, of its delay-load imports */
    bool was_searched;
    struct vector delay_descriptors; /* RVAs of those that no directory lists */
    struct vector *frame_index;      /* or NULL; see sampler/unwind/eh_frame.c */
    uint32_t dispatcher_rvas[3];     /* see sampler/unwind/dispatchers.c */
    struct go_module go;
    struct module *older;
};

enum { MAX_LOADED_MODULES = 4096, MODULE_MAP_THUNK_BYTES = 16 << 20 };

/* Zero it and set `writer`. One thread at a time may load; unloads and look-ups need no lock. */
struct module_map {
    struct record_writer *writer;
    struct module *newest; /* of all that were ever loaded, linked by `older` */
    uintptr_t thunks_base; /* of those made at run time, or 0 */
    uint32_t last_id;
    uint32_t unloads;
    uint32_t slot_count;
    struct module *loaded[MAX_LOADED_MODULES];
};

/* Notes a load. A file that was at this address before keeps its record. Returns NULL, and counts
   the loss, past a limit. */
struct module *module_map_load_at(struct module_map *map, const struct pe_image *image,
                                  uintptr_t base, const char *path, uint32_t flags,
                                  uint64_t now_ns);

/* Likewise, for an image that is read where it is loaded. */
static inline struct module *module_map_load(struct module_map *map, const struct pe_image *image,
                                             const char *path, uint32_t flags, uint64_t now_ns)
{
    return module_map_load_at(map, image, (uintptr_t)image->bytes, path, flags, now_ns);
}

void module_map_unload(struct module_map *map, struct module *module, uint64_t now_ns);

/* Frees what the unwinder has kept of a module. */
void module_free_frame_index(struct module *module);

/* Forgets every module. No thread may be using one. */
void module_map_close(struct module_map *map);

/* The loaded module that holds `address`, or NULL. Any thread. */
struct module *module_map_find(const struct module_map *map, uint64_t address);

/* That of the module's copy of the runtime, or NULL. Its pointers are of the module's process. */
const struct copy_descriptor *module_find_descriptor(const struct module *module);

/* Notes which of its code is the profiler's: all of it, if its file is called `dll_name`. */
void module_note_runtime(struct module *module, const struct copy_descriptor *descriptor,
                         const char *dll_name);

/* For `is_wine_builtin`, from the first page of an image. */
bool module_has_wine_mark(const uint8_t *headers);

/* RECORD_MODULE_MAIN, RECORD_MODULE_SYSTEM or 0. */
uint32_t module_flags(const struct module *module, uintptr_t exe_base, const char *path,
                      const char *windows_folder);

/* Fills in what only the module's file tells, if these bytes are that file. */
void record_module_identify(struct record_module *record, const void *bytes, size_t size);

/* Whether `address`, in `module` or in none, is in the runtime or a thunk. */
static inline bool module_is_profiler_code(const struct module_map *map,
                                           const struct module *module, uint64_t address)
{
    if (module)
        return address >= module->runtime_begin && address < module->runtime_end;
    uintptr_t base = __atomic_load_n(&map->thunks_base, __ATOMIC_RELAXED);
    return base && address - base < MODULE_MAP_THUNK_BYTES;
}

static inline uint16_t module_id(const struct module *module)
{
    return module ? (uint16_t)module->id : 0;
}

#endif
