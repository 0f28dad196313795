/* runtime/languages/python/snapshot.c: finds a thread's states, and follows their chains of frames.

   Other threads change the lists of states meanwhile, and this one may have been stopped half way
   through linking a frame. So each walk is bounded, and each code object is checked. */
#include "runtime/languages/python/snapshot.h"

#include "base/bytes.h"

enum {
    MAX_LISTED = 8192, /* interpreters and thread states, in one search */
    MAX_STATES = 8,    /* of one thread: it has one in each interpreter that it is inside */
    MAX_WALKED_FRAMES = 1 << 15,
    MAX_NAME_BYTES = 512,
    MAX_FILE_BYTES = 2048,
    RECENT_FRAMES = 64,
    OWNED_BY_INTERPRETER = 3, /* and up: an entry frame, which runs no code of the program's */
    REFERENCE_TAGS = 3
};

struct reader {
    struct python_snapshot *snapshot;
    struct python_memory *memory;
    const struct python_dll *dll;
    const struct python_layout *layout;
    const struct stack_copy *stack;
    uint32_t thread_id;
    uint32_t frames_left;
};

static uint64_t pointer_at(const struct reader *reader, uint64_t object, uint32_t offset)
{
    return python_read(reader->memory, object + offset, 8);
}

static bool is_on_stack(const struct reader *reader, uint64_t address)
{
    return address - reader->stack->address < reader->stack->size;
}

static bool has_cframes(const struct reader *reader)
{
    return reader->layout->minor_version < 13;
}

/* Before 3.13 a state may be lent to another thread, so its id proves nothing. */
static bool is_running_here(const struct reader *reader, uint64_t state)
{
    const struct python_layout *layout = reader->layout;
    uint64_t frame = pointer_at(reader, state, layout->thread_frame);
    if (has_cframes(reader))
        return is_on_stack(reader, frame);
    return frame &&
           python_read(reader->memory, state + layout->thread_system_id, 4) == reader->thread_id;
}

/* Returns how many there are. With one interpreter, the state that the thread had last will do. */
static size_t find_states(const struct reader *reader, uint64_t hint, uint64_t *states)
{
    const struct python_layout *layout = reader->layout;
    uint64_t interpreter =
        pointer_at(reader, reader->dll->base + layout->runtime_rva, layout->runtime_interpreters);
    if (hint && interpreter && !pointer_at(reader, interpreter, layout->interpreter_next) &&
        is_running_here(reader, hint)) {
        states[0] = hint;
        return 1;
    }
    size_t count = 0;
    for (uint32_t listed = 0; interpreter && listed++ < MAX_LISTED;) {
        reader->memory->has_failed = false;
        uint64_t state = pointer_at(reader, interpreter, layout->interpreter_threads);
        interpreter = pointer_at(reader, interpreter, layout->interpreter_next);
        for (; state && count < MAX_STATES && listed++ < MAX_LISTED;
             state = pointer_at(reader, state, layout->thread_next))
            if (is_running_here(reader, state))
                states[count++] = state;
    }
    return count;
}

/* Keeps both ends, as a walk does. */
static void add(struct python_snapshot *snapshot, struct python_item item)
{
    struct python_item *items = snapshot->items;
    if (snapshot->count == RECORD_MAX_FRAMES) {
        size_t outer = RECORD_MAX_FRAMES - WALK_OUTER_FRAMES;
        uint64_t mark = 0;
        for (size_t i = WALK_INNER_FRAMES; i < outer && !mark; i++)
            mark = python_item_mark(&items[i]);
        items[WALK_INNER_FRAMES] = (struct python_item){.kind = PYTHON_LEFT_OUT, .address = mark};
        for (snapshot->count = WALK_INNER_FRAMES + 1; outer < RECORD_MAX_FRAMES;)
            items[snapshot->count++] = items[outer++];
    }
    items[snapshot->count++] = item;
}

/* Adds the frames from `*frame` to the one that was called from C, and moves past them. Returns
   the entry frame, or in 3.11 the last frame; or 0 if the chain is broken. */
static uint64_t add_frames(struct reader *reader, uint64_t *frame)
{
    const struct python_layout *layout = reader->layout;
    while (*frame && reader->frames_left) {
        uint64_t at = *frame;
        reader->frames_left--;
        *frame = pointer_at(reader, at, layout->frame_previous);
        if (!layout->frame_is_entry &&
            python_read(reader->memory, at + layout->frame_owner, 1) >= OWNED_BY_INTERPRETER)
            return at;
        uint64_t code = pointer_at(reader, at, layout->frame_code) & ~(uint64_t)REFERENCE_TAGS;
        /* From 3.13, the DLL's own code objects are shims, such as the one under __init__. */
        if (has_cframes(reader) || code - reader->dll->base >= reader->dll->bytes)
            add(reader->snapshot, (struct python_item){.address = at,
                                                       .code = code,
                                                       .instruction = pointer_at(
                                                           reader, at, layout->frame_instruction)});
        if (layout->frame_is_entry && python_read(reader->memory, at + layout->frame_is_entry, 1))
            return at;
    }
    if (*frame)
        add(reader->snapshot, (struct python_item){.kind = PYTHON_LEFT_OUT});
    return 0;
}

static void add_mark(struct reader *reader, uint64_t address)
{
    add(reader->snapshot, (struct python_item){.kind = PYTHON_MARK, .address = address});
}

/* A loop links its _PyCFrame a moment before it fills that in. Until then, the frames that it
   seems to have do not lead to its caller's. */
static bool follow_cframes(struct reader *reader, uint64_t cframe)
{
    const struct python_layout *layout = reader->layout;
    for (bool is_innermost = true; is_on_stack(reader, cframe); is_innermost = false) {
        size_t count = reader->snapshot->count;
        uint64_t outer = pointer_at(reader, cframe, layout->cframe_previous);
        uint64_t caller = pointer_at(reader, outer, layout->cframe_frame);
        uint64_t frame = pointer_at(reader, cframe, layout->cframe_frame);
        if (add_frames(reader, &frame) && frame == caller && !reader->memory->has_failed)
            add_mark(reader, cframe);
        else if (is_innermost && reader->frames_left)
            reader->snapshot->count = count;
        else
            return false;
        reader->memory->has_failed = false;
        if (is_on_stack(reader, outer) && outer <= cframe)
            return false;
        cframe = outer;
    }
    return true;
}

static bool follow_frames(struct reader *reader, uint64_t frame)
{
    while (frame) {
        uint64_t entry = add_frames(reader, &frame);
        if (!is_on_stack(reader, entry) || reader->memory->has_failed)
            return false;
        add_mark(reader, entry);
    }
    return true;
}

static bool follow(struct reader *reader, uint64_t state)
{
    reader->memory->has_failed = false;
    reader->frames_left = MAX_WALKED_FRAMES;
    uint64_t innermost = pointer_at(reader, state, reader->layout->thread_frame);
    return has_cframes(reader) ? follow_cframes(reader, innermost)
                               : follow_frames(reader, innermost);
}

static uint64_t innermost_mark(struct reader *reader, uint64_t state)
{
    struct python_snapshot *snapshot = reader->snapshot;
    uint64_t mark = 0;
    follow(reader, state);
    for (size_t i = 0; i < snapshot->count && !mark; i++)
        mark = python_item_mark(&snapshot->items[i]);
    snapshot->count = 0;
    return mark;
}

/* The innermost first. */
static void sort_states(struct reader *reader, uint64_t *states, size_t count)
{
    uint64_t marks[MAX_STATES];
    for (size_t i = 0; i < count; i++) {
        uint64_t state = states[i];
        uint64_t mark = innermost_mark(reader, state);
        size_t place = i;
        for (; place && marks[place - 1] > mark; place--) {
            marks[place] = marks[place - 1];
            states[place] = states[place - 1];
        }
        marks[place] = mark;
        states[place] = state;
    }
}

static const char *copy_string(const struct reader *reader, uint64_t string, size_t max_bytes)
{
    struct python_snapshot *snapshot = reader->snapshot;
    char *copy = snapshot->text + snapshot->text_bytes;
    reader->memory->has_failed |= sizeof snapshot->text - snapshot->text_bytes < max_bytes;
    if (reader->memory->has_failed)
        return NULL;
    snapshot->text_bytes +=
        python_read_string(reader->memory, reader->layout, string, copy, max_bytes);
    return copy;
}

/* What has been copied for the frames before. */
struct recent {
    const struct python_item *frames[RECENT_FRAMES]; /* by their code */
    uint64_t file;
    const char *file_copy;
};

static bool describe(const struct reader *reader, struct recent *recent, struct python_item *item)
{
    const struct python_layout *layout = reader->layout;
    struct python_memory *memory = reader->memory;
    const struct python_item **slot = &recent->frames[hash_mix(0, item->code) % RECENT_FRAMES];
    const struct python_item *known = *slot && (*slot)->code == item->code ? *slot : NULL;
    if (known && known->instruction == item->instruction) {
        uint64_t address = item->address;
        *item = *known;
        item->address = address;
        return true;
    }
    /* A frame that has not begun may point just before its first instruction. */
    uint64_t next_index = (item->instruction + 2 - item->code - layout->code_instructions) / 2;
    memory->has_failed = false;
    if (pointer_at(reader, item->code, PYTHON_OBJECT_TYPE) !=
            reader->dll->base + layout->code_type_rva ||
        next_index > pointer_at(reader, item->code, PYTHON_OBJECT_SIZE) + 1)
        return false;
    uint64_t name = pointer_at(reader, item->code, layout->code_name);
    uint64_t file = pointer_at(reader, item->code, layout->code_file);
    uint64_t lines = pointer_at(reader, item->code, layout->code_lines);
    item->first_line = (uint32_t)python_read(memory, item->code + layout->code_first_line, 4);
    item->line = python_read_line(memory, lines, item->first_line, excess_u64(next_index, 1));
    item->name = known ? known->name : copy_string(reader, name, MAX_NAME_BYTES);
    if (known || file == recent->file)
        item->file = known ? known->file : recent->file_copy;
    else
        item->file = copy_string(reader, file, MAX_FILE_BYTES);
    if (memory->has_failed || !item->file)
        return false;
    recent->file = file;
    recent->file_copy = item->file;
    *slot = item;
    return true;
}

void python_snapshot_take(struct python_snapshot *snapshot, struct python_dll *dll,
                          uint32_t thread_id, const struct stack_copy *stack)
{
    struct reader reader = {snapshot, &snapshot->memory, dll, &dll->layout, stack, thread_id, 0};
    uintptr_t *hint = &dll->hints[thread_id / 4 % PYTHON_HINTS];
    uint64_t states[MAX_STATES];
    python_memory_clear(&snapshot->memory);
    snapshot->count = snapshot->text_bytes = 0;
    snapshot->is_whole = true;
    size_t count = find_states(&reader, __atomic_load_n(hint, __ATOMIC_RELAXED), states);
    if (count > 1)
        sort_states(&reader, states, count);
    for (size_t i = 0; i < count && snapshot->is_whole; i++)
        snapshot->is_whole = follow(&reader, states[i]);
    __atomic_store_n(hint, count == 1 && snapshot->is_whole ? (uintptr_t)states[0] : 0,
                     __ATOMIC_RELAXED);
    struct recent recent = {0};
    for (size_t i = 0; i < snapshot->count; i++) {
        struct python_item *item = &snapshot->items[i];
        if (item->kind == PYTHON_FRAME && !describe(&reader, &recent, item)) {
            item->name = NULL;
            snapshot->is_whole &= i == 0; /* the innermost may be coming or going */
        }
    }
}
