/* runtime/languages/python.c: notices the interpreter's DLL, and takes a snapshot for each
   stack that goes through it. */
#include "runtime/languages/python.h"

#include "base/bytes.h"
#include "base/memory.h"
#include "base/python_names.h"
#include "runtime/languages/python/splice.h"
#include "sampler/windows/describe.h"
#include "win/fault_guard.h"

enum { SPARE_ROOMS = 16 };

static struct python_interpreter *newest;

/* For threads that walk their own stacks. */
static struct python_work *spare_rooms[SPARE_ROOMS];

static struct python_interpreter *interpreter_at(const struct profiler *profiler, uint64_t address)
{
    struct python_interpreter *interpreter = __atomic_load_n(&newest, __ATOMIC_ACQUIRE);
    while (interpreter && (address - interpreter->dll.base >= interpreter->dll.bytes ||
                           module_map_find(&profiler->modules, address) != interpreter->module))
        interpreter = interpreter->older;
    return interpreter;
}

/* The stack has not been unwound yet, so any word that points into the DLL counts. */
static void copy_frames(void *profiler, void *room, uint32_t thread_id,
                        const struct stack_copy *stack)
{
    struct python_work *work = room;
    work->interpreter = NULL;
    for (size_t at = 0; !work->interpreter && at + 8 <= stack->size - stack->hole_bytes; at += 8)
        work->interpreter = interpreter_at(profiler, load_u64(stack->bytes + at));
    work->snapshot.memory.read = stack_copier_read_elsewhere;
    if (work->interpreter)
        python_snapshot_take(&work->snapshot, &work->interpreter->dll, thread_id, stack);
}

/* Two waits at different lines of Python have the same native stack. */
static void note_calls(struct sample *sample, const struct python_work *work)
{
    for (size_t i = 0; i < work->snapshot.count; i++) {
        const struct python_item *item = &work->snapshot.items[i];
        if (item->kind == PYTHON_FRAME)
            describe_add_call(
                sample, (uintptr_t)item->address + work->interpreter->dll.layout.frame_instruction,
                (uint32_t)item->instruction);
    }
}

static struct python_work *take_room(void)
{
    struct python_work *work = NULL;
    for (size_t i = 0; i < SPARE_ROOMS && !work; i++)
        work = __atomic_exchange_n(&spare_rooms[i], NULL, __ATOMIC_ACQ_REL);
    return work ? work : memory_alloc(sizeof *work);
}

static void give_back_room(struct python_work *work)
{
    for (size_t i = 0; i < SPARE_ROOMS; i++)
        if (__sync_bool_compare_and_swap(&spare_rooms[i], NULL, work))
            return;
    memory_free(work, sizeof *work);
}

struct own_stack {
    struct python_work *work;
    struct stack_copy bounds;
};

static void copy_own_frames(void *context)
{
    const struct own_stack *own = context;
    python_snapshot_take(&own->work->snapshot, &own->work->interpreter->dll, nt_thread_id(),
                         &own->bounds);
}

static bool splice_own_stack(struct profiler *profiler, struct walk *walk)
{
    struct python_interpreter *interpreter = NULL;
    for (size_t i = 0; i < walk->count && !interpreter; i++)
        interpreter = interpreter_at(profiler, walk->frames[i].address);
    uint64_t sp = walk->frames[0].sp;
    struct python_work *work = interpreter && sp ? take_room() : NULL;
    if (!work)
        return interpreter != NULL;
    const NT_TIB *tib = (const void *)nt_teb();
    bool is_described = sp >= (uintptr_t)tib->StackLimit && sp < (uintptr_t)tib->StackBase;
    uint64_t top = is_described ? (uintptr_t)tib->StackBase : walk->frames[walk->count - 1].sp;
    work->interpreter = interpreter;
    struct own_stack own = {work, {.address = sp, .size = (size_t)excess_u64(top, sp)}};
    if (fault_guard_run(copy_own_frames, &own))
        python_splice(walk, work, &profiler->mixed.names);
    else
        walk->complete = false;
    give_back_room(work);
    return true;
}

static bool splice(void *context, const struct unwound_stack *stack)
{
    struct profiler *profiler = context;
    if (!stack->capture)
        return splice_own_stack(profiler, stack->walk);
    struct python_work *work = stack->capture->has_frames ? stack->capture->frames_room : NULL;
    if (!work || !work->interpreter)
        return false;
    note_calls(stack->sample, work);
    python_splice(stack->walk, work, &profiler->mixed.names);
    return true;
}

static void note_module(struct profiler *profiler, const struct module *module)
{
    static const struct frame_copier copier = {copy_frames, sizeof(struct python_work)};
    struct python_dll dll = {.base = module->base, .bytes = module->image.size};
    if (!python_is_dll(record_module_name(module->record)) ||
        interpreter_at(profiler, module->base) || !python_layout_find(&dll.layout, &module->image))
        return;
    struct python_interpreter *interpreter = memory_alloc(sizeof *interpreter);
    if (!interpreter)
        return;
    interpreter->module = module; /* field by field, as the whole is too large for the stack */
    interpreter->dll = dll;
    interpreter->older = newest;
    python_builtins_find(&interpreter->builtins, &module->image);
    module->record->flags |= RECORD_MODULE_INTERPRETER;
    __atomic_store_n(&newest, interpreter, __ATOMIC_RELEASE);
    mixed_stacks_add_splicer(&profiler->mixed, splice, profiler);
    mixed_stacks_set_copier(&profiler->mixed, &copier, profiler);
}

static void forget(struct profiler *profiler)
{
    (void)profiler;
    for (size_t i = 0; i < SPARE_ROOMS; i++) {
        memory_free(spare_rooms[i], sizeof *spare_rooms[i]);
        spare_rooms[i] = NULL;
    }
    while (newest) {
        struct python_interpreter *interpreter = newest;
        newest = interpreter->older;
        vector_free(&interpreter->builtins);
        memory_free(interpreter, sizeof *interpreter);
    }
}

const struct language python_language = {.note_module = note_module, .close = forget};
