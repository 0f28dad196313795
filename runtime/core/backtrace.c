/* runtime/core/backtrace.c: walks the calling thread's stack, and remembers its latest ones. */
#include "runtime/core/backtrace.h"

#include "base/memory.h"
#include "sampler/windows/generated_code.h"
#include "sampler/windows/goroutines.h"
#include "sampler/windows/table_list.h"
#include "win/fault_guard.h"

enum {
    /* Past the first number a new stack keeps only its innermost frame, and past the second none.
     */
    MAX_STACK_FRAMES = 1 << 20,
    MAX_FRAMES = MAX_STACK_FRAMES + (1 << 16),
    MAX_UNBOUNDED_BYTES = 256 << 10, /* of a coroutine's stack, whose top is not known */
    MAX_THREADS = 10000,
    RECENT_SETS = 8,
    RECENT_WAYS = 8,
    RECENT_DEPTH = 48
};

/* A stack is the same as before if it starts at the same place, and has the same return addresses
   in the same slots. */
struct recent_stack {
    const uintptr_t *base;
    uintptr_t top;
    uint32_t unloads, code_changes;
    uint32_t frame, flags;
    uint32_t count;
    uint32_t slots[RECENT_DEPTH]; /* in words from `base` */
    uintptr_t returns[RECENT_DEPTH];
};

struct backtracer {
    uint32_t evictions;
    const void *callers[RECENT_SETS][RECENT_WAYS];
    struct recent_stack recent[RECENT_SETS][RECENT_WAYS];
    struct walk walk;
};

struct request {
    struct thread_state *state;
    const void *caller;
    struct registers registers;
    struct stack_copy stack;
    const uintptr_t *base;
    struct backtrace result;
};

static uint32_t set_of(const void *caller, const uintptr_t *base)
{
    return (uint32_t)((uintptr_t)caller + (uintptr_t)base) * 0x9e3779b1U /
           (UINT32_MAX / RECENT_SETS + 1);
}

static uintptr_t described_top(const void *sp)
{
    const NT_TIB *tib = (const void *)nt_teb();
    return sp >= tib->StackLimit && sp < tib->StackBase ? (uintptr_t)tib->StackBase : 0;
}

static uint32_t unloads_so_far(const struct thread_state *state)
{
    return __atomic_load_n(&state->profiler->modules.unloads, __ATOMIC_RELAXED);
}

static uint32_t code_changes_so_far(const struct thread_state *state)
{
    return __atomic_load_n(&state->profiler->mixed.map.now.changes, __ATOMIC_RELAXED);
}

/* Notes the walk's return addresses in an entry that is not in use yet. Returns NULL if the stack
   could not be told again by them. */
static struct recent_stack *note_returns(const struct request *request)
{
    struct backtracer *tracer = request->state->backtracer;
    const struct walk *walk = &tracer->walk;
    uintptr_t top = described_top(request->base);
    if (!top || walk->count > RECENT_DEPTH)
        return NULL;
    uint32_t set = set_of(request->caller, request->base);
    uint32_t way = tracer->evictions++ % RECENT_WAYS;
    for (uint32_t i = RECENT_WAYS; i-- > 0;)
        way = tracer->callers[set][i] ? way : i;
    struct recent_stack *recent = &tracer->recent[set][way];
    tracer->callers[set][way] = NULL;
    recent->count = 0;
    for (size_t i = 1; i < walk->count; i++) {
        uintptr_t slot = (uintptr_t)walk->frames[i].sp - sizeof(uintptr_t);
        if (slot < (uintptr_t)request->base && walk->frames[i].is_profiler)
            continue;
        if (slot < (uintptr_t)request->base || slot >= top || slot % sizeof(uintptr_t) ||
            *(const uintptr_t *)slot != walk->frames[i].address + 1)
            return NULL;
        recent->slots[recent->count] = (uint32_t)((const uintptr_t *)slot - request->base);
        recent->returns[recent->count++] = *(const uintptr_t *)slot;
    }
    recent->base = request->base;
    recent->top = top;
    recent->unloads = unloads_so_far(request->state);
    return recent;
}

static void remember(const struct request *request, struct recent_stack *recent)
{
    struct backtracer *tracer = request->state->backtracer;
    uint32_t set = set_of(request->caller, request->base);
    recent->frame = request->result.frame;
    recent->flags = request->result.flags;
    tracer->callers[set][recent - tracer->recent[set]] = request->caller;
}

static const struct recent_stack *recall(const struct thread_state *state, const void *caller,
                                         const uintptr_t *base)
{
    const struct backtracer *tracer = state->backtracer;
    uint32_t set = set_of(caller, base);
    for (uint32_t way = 0; tracer && way < RECENT_WAYS; way++) {
        const struct recent_stack *recent = &tracer->recent[set][way];
        if (tracer->callers[set][way] != caller || recent->base != base ||
            recent->top != described_top(base) || recent->unloads != unloads_so_far(state) ||
            recent->code_changes != code_changes_so_far(state))
            continue;
        uint32_t same = 0;
        while (same < recent->count && base[recent->slots[same]] == recent->returns[same])
            same++;
        if (same == recent->count)
            return recent;
    }
    return NULL;
}

static void walk_in_place(void *context)
{
    const struct request *request = context;
    struct thread_state *state = request->state;
    struct walk *walk = &state->backtracer->walk;
    generated_code_allow(walk, NT_THIS_PROCESS);
    table_list_allow(walk);
#ifdef __x86_64__
    walk_x86_64(walk, &state->profiler->modules, request->registers, &request->stack);
#else
    walk_i686(walk, &state->profiler->modules, request->registers, &request->stack,
              &state->calls.open_calls);
#endif
}

/* Only the first walk tells whether the thread is working for a goroutine. */
static bool walk_guarded(struct request *request)
{
    struct walk *walk = &request->state->backtracer->walk;
    struct goroutine goroutine;
    bool is_walked = fault_guard_run(walk_in_place, request);
    if (is_walked && !walk->complete && goroutines_find_own(walk_go_module(walk), &goroutine)) {
        walk->goroutine = &goroutine;
        is_walked = fault_guard_run(walk_in_place, request);
        walk->goroutine = NULL;
    }
    return is_walked;
}

/* The program adds tables, and replaces generated code that has no name, without a word to us. */
static bool may_change_unseen(const struct walk *walk)
{
    for (size_t i = 0; i < walk->count; i++) {
        const struct walked_frame *frame = &walk->frames[i];
        if (!frame->module && !frame->is_profiler &&
            (!walk->complete || !code_frame_function(frame->address)))
            return true;
    }
    return false;
}

static void walk_and_store(void *context)
{
    struct request *request = context;
    struct thread_state *state = request->state;
    struct profiler *profiler = state->profiler;
    if (!state->backtracer && !(state->backtracer = memory_alloc(sizeof *state->backtracer)))
        return;
    struct walk *walk = &state->backtracer->walk;
    uintptr_t sp = (uintptr_t)request->registers.general[REGISTER_SP];
    uintptr_t top = described_top((const void *)sp);
    uintptr_t allocation = 0;
    request->stack = (struct stack_copy){
        (const uint8_t *)sp,
        top ? top - sp : memory_readable_bytes(sp, MAX_UNBOUNDED_BYTES, &allocation), sp, 0};
    struct frame_tree *tree = &profiler->sampler.accounting.frames;
    uint32_t *frame = &request->result.frame;
    struct unwound_stack unwound = {.walk = walk, .moment = code_map_now(&profiler->mixed.map)};
    struct recent_stack *recent = NULL;
    bool is_walked = profiler->system.stacks && walk_guarded(request);
    if (is_walked) {
        recent = note_returns(request);
        if (!mixed_stacks_resolve(&profiler->mixed, &unwound) || may_change_unseen(walk))
            recent = NULL;
        is_walked = walk_store(walk, 0, walk->count, tree, MAX_STACK_FRAMES, frame) && *frame;
    }
    if (!is_walked) {
        walk->count = 0;
        walk->complete = !profiler->system.stacks;
        walk_add(walk, &profiler->modules, (uintptr_t)request->caller - 1);
        walk->frames[0].is_profiler = false;
        mixed_stacks_resolve(&profiler->mixed, &unwound);
        walk_store(walk, 0, 1, tree, MAX_FRAMES, frame);
    }
    request->result.flags = walk->complete ? 0 : RECORD_TALLY_CUT;
    if (is_walked && recent) {
        recent->code_changes = unwound.moment.changes;
        remember(request, recent);
    }
}

/* Its frame stays as it is while the walk, which starts in it, runs on the private stack. */
static __attribute__((noinline)) struct backtrace
take_anew(struct thread_state *state, const void *caller, const uintptr_t *base)
{
    struct request request = {.state = state, .caller = caller, .base = base};
    uint64_t *general = request.registers.general;
#ifdef __x86_64__
    __asm__ volatile("leaq 1f(%%rip), %%rax\n"
                     "1: movq %%rax, %0\n"
                     "movq %%rbx, 24(%1)\n movq %%rsp, 32(%1)\n movq %%rbp, 40(%1)\n"
                     "movq %%rsi, 48(%1)\n movq %%rdi, 56(%1)\n movq %%r12, 96(%1)\n"
                     "movq %%r13, 104(%1)\n movq %%r14, 112(%1)\n movq %%r15, 120(%1)"
                     : "=m"(request.registers.pc)
                     : "r"(general)
                     : "rax", "memory");
#else
    /* The runtime keeps frame pointers, so the walk can start in the caller's frame. */
    request.registers.pc = (uintptr_t)__builtin_return_address(0) - 1;
    general[REGISTER_SP] = general[REGISTER_BP] = (uintptr_t)base;
#endif
    own_work_run(state, walk_and_store, &request);
    return request.result;
}

__attribute__((noinline)) struct backtrace backtrace_take(struct thread_state *state,
                                                          const void *caller)
{
    const uintptr_t *base = __builtin_frame_address(0);
    const struct recent_stack *recent = recall(state, caller, base);
    struct backtrace result =
        recent ? (struct backtrace){recent->frame, recent->flags} : take_anew(state, caller, base);
    __asm__ volatile("" ::: "memory"); /* this frame must stay while take_anew runs */
    return result;
}

static void add_thread(void *context)
{
    struct thread_state *state = context;
    struct profiler *profiler = state->profiler;
    struct record_backtrace_thread record = {
        .id = __atomic_add_fetch(&profiler->backtrace_threads, 1, __ATOMIC_RELAXED),
        .system_id = nt_thread_id(),
        .start_ns = profiler_elapsed_ns(profiler)};
    struct record_backtrace_thread *added =
        record_append_alone(&profiler->writer, RECORD_BACKTRACE_THREAD, &record, sizeof record);
    if (!added)
        __sync_bool_compare_and_swap(&profiler->backtrace_threads, record.id, record.id - 1);
    __atomic_store_n(&state->thread.info.backtraces, added, __ATOMIC_RELEASE);
}

uint32_t backtrace_thread(struct thread_state *state)
{
    if (!state->thread.info.backtraces &&
        __atomic_load_n(&state->profiler->backtrace_threads, __ATOMIC_RELAXED) < MAX_THREADS)
        own_work_run(state, add_thread, state);
    return state->thread.info.backtraces ? state->thread.info.backtraces->id : 0;
}

void backtraces_forget(struct profiler *profiler)
{
    for (struct thread_state *state = threads_newest(profiler); state; state = state->older) {
        memory_free(state->backtracer, sizeof *state->backtracer);
        state->backtracer = NULL;
        state->thread.info.backtraces = NULL;
    }
    profiler->backtrace_threads = 0;
}
