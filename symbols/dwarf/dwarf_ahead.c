/* symbols/dwarf/dwarf_ahead.c: each thread takes the next unit from one list. */
#include "symbols/dwarf/dwarf_ahead.h"

#include "base/bytes.h"
#include "support/arena.h"
#include "symbols/dwarf/dwarf_spans.h"

#include <stdatomic.h>

/* The addresses in one unit. */
struct task {
    const struct wanted_address *first, *end;
};

struct work {
    struct entry_names *readers;
    struct vector tasks;
    atomic_size_t next_task;
};

/* Returns the outermost scope, or NULL if there is none or it had been read. */
static const struct scope *read_chain(struct unit *unit, struct entry_names *reader, uint32_t rva)
{
    struct scope *scope = unit_scope(unit, spans_find(&unit->spans, rva).last);
    for (; scope && !scope->function; scope = unit_scope(unit, scope->caller)) {
        unit_function_of(unit, reader, scope);
        if (!scope->caller)
            return scope;
    }
    return NULL;
}

static void run_tasks(void *context, size_t number)
{
    struct work *work = context;
    struct entry_names *reader = &work->readers[number];
    for (size_t i; !reader->file->is_damaged && (i = work->next_task++) < work->tasks.count;) {
        struct task task = ((const struct task *)work->tasks.items)[i];
        struct unit *unit = task.first->unit;
        while (reader->file->next_unit_offset <= unit->offset && dwarf_file_next_unit(reader->file))
            continue;
        unit_read(unit, reader->file);
        for (const struct wanted_address *address = task.first; address < task.end; address++) {
            const struct scope *function = read_chain(unit, reader, address->rva);
            if (function) /* its first line is asked for too */
                read_chain(unit, reader, function->first.rva);
        }
    }
}

/* Returns false after damage, or if one thread alone might have run out of steps. */
static bool run_work(struct work *work, const struct dwarf_file *file, size_t thread_count)
{
    uint64_t steps = 0;
    for (size_t i = 0; i < thread_count; i++) {
        if (!work->readers[i].file)
            work->readers[i].file = dwarf_file_twin(file);
        if (!work->readers[i].file->debug)
            return false;
        steps += work->readers[i].file->steps_left;
    }
    host_run_together(run_tasks, work, thread_count);
    bool is_damaged = false;
    for (size_t i = 0; i < thread_count; i++) {
        is_damaged |= work->readers[i].file->is_damaged;
        steps -= work->readers[i].file->steps_left;
    }
    return !is_damaged && steps < file->steps_left / 2;
}

static bool unit_before(const void *a, const void *b)
{
    return ((const struct wanted_address *)a)->unit < ((const struct wanted_address *)b)->unit;
}

void dwarf_ahead_read(struct dwarf_ahead *ahead, const struct dwarf_file *file,
                      struct vector *wanted)
{
    struct work work = {.readers = ahead->readers};
    struct task *task = NULL;
    uint64_t bytes = 0;
    need_memory(vector_sort(wanted, sizeof(struct wanted_address), unit_before));
    FOR_EACH (const struct wanted_address, address, wanted) {
        if (!task || task->first->unit != address->unit) {
            task = APPEND(&work.tasks, struct task);
            task->first = address;
            bytes += address->unit->end_offset - address->unit->offset;
        }
        task->end = address + 1;
    }
    size_t thread_count = (size_t)min_u64(host_thread_count(), work.tasks.count);
    /* Each twin copies the line tables, which is far quicker than reading as many bytes. */
    enum { COPY_SPEED = 8 };
    bool gains = thread_count > 1 && bytes * COPY_SPEED > file->sections[SECTION_LINE].size;
    if (gains && !ahead->has_failed && !file->is_damaged && !run_work(&work, file, thread_count)) {
        ahead->has_failed = true;
        FOR_EACH (const struct task, failed, &work.tasks)
            unit_forget(failed->first->unit);
    }
    vector_free(&work.tasks);
}

void dwarf_ahead_free(struct dwarf_ahead *ahead)
{
    for (size_t i = 0; i < HOST_MAX_THREADS && ahead->readers[i].file; i++) {
        entry_names_free(&ahead->readers[i]);
        dwarf_file_close(ahead->readers[i].file);
    }
}
