/* runtime/languages/node.c: has each of V8's isolates tell of its code. No flag of V8 is set,
   since that would void the program's code caches and snapshots.

   Nothing announces a new isolate, but Node reads the clock on its thread before it runs any of the
   program there. That asks for an interrupt, in which it is safe to set the handler. */
#include "runtime/languages/node.h"

#include "pe/exports.h"
#include "runtime/core/threads.h"
#include "runtime/hooks/redirects.h"
#include "runtime/languages/node/frames.h"
#include "runtime/languages/node/lines.h"
#include "runtime/languages/node/names.h"
#include "runtime/languages/node/v8.h"
#include "sampler/windows/capture.h"
#include "win/log.h"

#include <string.h>

#define SET_HANDLER \
    "?SetJitCodeEventHandler@Isolate@v8@@QEAAXW4JitCodeEventOptions@2@P6AXPEBUJitCodeEvent@2@@Z@Z"

enum stage { STAGE_OFF, STAGE_LOOKING, STAGE_FOUND, STAGE_CHECKING, STAGE_LISTENING };

static struct profiler *owner;
static uint32_t stage;
static const struct module *node_module;
static struct v8_functions v8;
static DWORD tls_slot; /* is set in a thread whose isolate has been asked */
static uint32_t interpreter;
static BOOL(WINAPI *real_counter)(LARGE_INTEGER *);

static bool is_at(enum stage wanted)
{
    return __atomic_load_n(&stage, __ATOMIC_ACQUIRE) == wanted;
}

static bool advance(uint32_t from, enum stage to)
{
    return __atomic_compare_exchange_n(&stage, &from, to, false, __ATOMIC_ACQ_REL,
                                       __ATOMIC_ACQUIRE);
}

static uint32_t find_line(void *script, uint32_t position)
{
    int32_t line = v8.line_of(script, (int32_t)position);
    return line < 0 ? 0 : (uint32_t)line + 1;
}

static void add_code(const struct v8_event *event)
{
    struct node_name name = {0};
    node_name_read(event->label, event->label_bytes, event->code_type == V8_WASM_CODE, &name);
    struct named_function function = {text_string(&name.name), text_string(&name.file),
                                      name.language, name.line,
                                      name.is_library ? RECORD_FUNCTION_LIBRARY : 0};
    struct code_range range = {.address = event->address, .bytes = event->bytes, .line = name.line};
    if (!name.name.failed && !name.file.failed)
        range.function = code_names_add(&owner->mixed.names, &function);
    struct vector lines =
        node_lines_take(&range, event->code_type == V8_BYTECODE, find_line, event->script);
    range.lines = lines.items;
    range.line_count = lines.count;
    if (!code_map_add(&owner->mixed.map, &range))
        code_map_clear(&owner->mixed.map, range.address, range.bytes);
    vector_free(&lines);
    text_free(&name.name);
    text_free(&name.file);
}

/* V8 does not tell of code that it frees, which so stays in the map until its place is taken. */
static void follow(struct v8_event *event)
{
    struct code_map *map = &owner->mixed.map;
    if (event->type == V8_CODE_ADDED)
        add_code(event);
    else if (event->type == V8_CODE_MOVED &&
             !code_map_move(map, event->address, event->new_address))
        code_map_clear(map, event->new_address, event->bytes);
    else if (event->type == V8_POSITIONS_BEGIN)
        event->user_data = node_positions_begin();
    else if (event->type == V8_POSITION)
        node_positions_add(event->user_data, (uint32_t)event->offset, (uint32_t)event->position);
    else if (event->type == V8_POSITIONS_END)
        node_positions_end(event->user_data, event->address);
}

static void on_event(struct v8_event *event)
{
    struct thread_state *state = NULL;
    if (event->type == V8_POSITIONS_BEGIN)
        event->user_data = NULL;
    if (!is_at(STAGE_LISTENING) || threads_enter(owner, &state) != TICKPROF_OK)
        return;
    struct own_work work = own_work_begin(state);
    follow(event);
    own_work_end(work);
}

static void on_interrupt(void *isolate, void *data)
{
    (void)data;
    struct thread_state *state = NULL;
    if (!is_at(STAGE_LISTENING) || threads_enter(owner, &state) != TICKPROF_OK)
        return;
    struct own_work work = own_work_begin(state);
    v8.set_handler(isolate, V8_TELL_OF_EXISTING_CODE, on_event);
    own_work_end(work);
}

static bool splice(void *context, const struct unwound_stack *unwound)
{
    const struct mixed_stacks *mixed = context;
    struct walk *walk = unwound->walk;
    struct node_stack stack = {
        .walk = walk, .map = &mixed->map, .moment = unwound->moment, .interpreter = interpreter};
    uint64_t low = walk->frames[0].sp;
    uint64_t high = walk->frames[walk->count - 1].sp;
    if (unwound->capture) {
        stack.copy = unwound->capture->stack;
        stack.registers = &unwound->capture->registers;
    } else if (low && high > low) {
        stack.copy =
            (struct stack_copy){(const uint8_t *)(uintptr_t)low, (size_t)(high - low), low, 0};
    }
    return is_at(STAGE_LISTENING) && node_frames_mend(&stack);
}

/* Node's are like 12.4.254.21-node.33. Electron's V8 is built with other layouts. */
static bool is_known(const char *version)
{
    uint32_t major = 0;
    for (; *version >= '0' && *version <= '9'; version++)
        major = major * 10 + (uint32_t)(*version - '0');
    while (*version && *version != '-')
        version++;
    return major >= V8_OLDEST && major <= V8_NEWEST && text_starts_caseless(version, "-node.");
}

static bool start_listening(void)
{
    if (!is_known(v8.version())) {
        struct text line = {0};
        text_add_all(&line, "JavaScript functions are not named, because V8 ", v8.version(),
                     " is not that of Node 20 to 24; use its own profiler (--cpu-prof)", NULL);
        log_line(&line);
        return false;
    }
    interpreter =
        code_names_add(&owner->mixed.names, &(struct named_function){NODE_INTERPRETER, "", "[V8]",
                                                                     0, RECORD_FUNCTION_LIBRARY});
    tls_slot = TlsAlloc();
    return interpreter && tls_slot != TLS_OUT_OF_INDEXES;
}

SLOW_PATH void check_version(void)
{
    struct thread_state *state = NULL;
    if (threads_enter(owner, &state) != TICKPROF_OK || !advance(STAGE_FOUND, STAGE_CHECKING))
        return;
    struct own_work work = own_work_begin(state);
    advance(STAGE_CHECKING, start_listening() ? STAGE_LISTENING : STAGE_OFF);
    own_work_end(work);
}

/* An isolate that is in a context has been set up whole. */
static void look_for_isolate(void)
{
    void *isolate = v8.current_isolate();
    uint32_t last_error = *nt_last_error();
    if (isolate && !TlsGetValue(tls_slot) && v8.is_locked_by_this_thread(isolate) &&
        v8.is_in_context(isolate) && TlsSetValue(tls_slot, isolate))
        v8.interrupt(isolate, on_interrupt, NULL);
    *nt_last_error() = last_error;
}

static BOOL WINAPI on_counter(LARGE_INTEGER *count)
{
    if (is_at(STAGE_FOUND))
        check_version();
    if (is_at(STAGE_LISTENING))
        look_for_isolate();
    return real_counter(count);
}

static bool has_v8(const struct module *module)
{
    return redirects_anywhere(module) && pe_export_rva(&module->image, SET_HANDLER);
}

static uintptr_t find_export(const struct module *module, const char *name)
{
    uint32_t rva = pe_export_rva(&module->image, name);
    return rva ? module->base + rva : 0;
}

#define FIND(field, name) (v8.field = (__typeof__(v8.field))find_export(module, name))

static bool find_functions(const struct module *module)
{
    return FIND(set_handler, SET_HANDLER) && FIND(version, "?GetVersion@V8@v8@@SAPEBDXZ") &&
           FIND(current_isolate, "?TryGetCurrent@Isolate@v8@@SAPEAV12@XZ") &&
           FIND(is_locked_by_this_thread, "?IsLocked@Locker@v8@@SA_NPEAVIsolate@2@@Z") &&
           FIND(is_in_context, "?InContext@Isolate@v8@@QEAA_NXZ") &&
           FIND(interrupt, "?RequestInterrupt@Isolate@v8@@QEAAXP6AXPEAV12@PEAX@Z1@Z") &&
           FIND(line_of, "?GetLineNumber@UnboundScript@v8@@QEAAHH@Z");
}

static void note_module(struct profiler *profiler, const struct module *module)
{
    if (is_at(STAGE_LOOKING) && find_functions(module)) {
        node_module = module;
        mixed_stacks_add_splicer(&profiler->mixed, splice, &profiler->mixed);
        advance(STAGE_LOOKING, STAGE_FOUND);
    } else if (is_at(STAGE_LISTENING) && module != node_module &&
               !pe_directory(&module->image, PE_CLR).rva) {
        /* It may lie where V8 has had code. */
        code_map_clear(&profiler->mixed.map, module->base, module->image.size);
    }
}

static void open_node(struct profiler *profiler)
{
    static const struct redirect list[] = {REDIRECT(
        "QueryPerformanceCounter", REDIRECT_KERNEL "\0ntdll.dll", on_counter, real_counter)};
    owner = profiler;
    /* An isolate that runs already may read the clock under a lock that an interrupt needs. */
    if (sizeof(void *) != 8 || !profiler->tree.view.config ||
        process_tree_is_attached(&profiler->tree))
        return;
    advance(STAGE_OFF, STAGE_LOOKING);
    redirects_add(REDIRECT_SET(list, has_v8));
}

static void close_node(struct profiler *profiler)
{
    (void)profiler;
    __atomic_store_n(&stage, STAGE_OFF, __ATOMIC_RELEASE);
}

const struct language node_language = {open_node, note_module, close_node};
