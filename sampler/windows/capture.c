/* sampler/windows/capture.c: one visit to one thread. */
#include "sampler/windows/capture.h"

#include "base/memory.h"
#include "sampler/windows/wait_mark.h"

enum { TOP_OF_STACK_BYTES = 64 }; /* enough to see through a system-call stub */

static void copy_stack(struct capture *capture, struct capture_request request)
{
    const struct windows_thread *thread = request.thread;
    struct registers *registers = &capture->registers;
    if (sizeof(void *) == 4 && thread->open_calls)
        capture->open_calls = *thread->open_calls;
    /* On its private stack, a thread is taken to be where it left the program's. */
    if (thread->private_stack &&
        private_stack_holds(thread->private_stack, registers->general[REGISTER_SP])) {
        registers->pc = (uintptr_t)call_on_stack_return;
        registers->general[REGISTER_SP] = registers->general[REGISTER_BP] =
            thread->private_stack->caller_sp;
    }
    uintptr_t sp = (uintptr_t)registers->general[REGISTER_SP];
    capture->is_go_thread = request.whole_stack &&
                            goroutines_copy(&request.mixed->go_modules, &capture->goroutine_copier,
                                            thread->tib, sp, &capture->goroutine);
    if (goroutine_holds(&capture->goroutine, sp))
        capture->stack = capture->goroutine.stack;
    else
        capture->stack = stack_copier_take(&capture->copier, thread->tib, sp,
                                           request.whole_stack ? SIZE_MAX : TOP_OF_STACK_BYTES);
}

static bool is_in_marked_wait(struct capture *capture, uint32_t flags_register)
{
    if (!capabilities.leaves_flags_below_stack || !capture->stack.size)
        return false;
    const struct registers *registers = &capture->registers;
    enum wait_mark mark = wait_mark_place(
        (uintptr_t)registers->pc, (uintptr_t)registers->general[REGISTER_SP], flags_register);
    if (mark != WAIT_MARK_IMPOSSIBLE)
        capture->sample.print = wait_mark_print(&capture->stack);
    return mark == WAIT_MARK_FOUND ||
           (mark == WAIT_MARK_IMPOSSIBLE && capture->suspended_by_program);
}

/* Returns NULL if there is no interpreter, or no room for its frames. */
static const struct frame_copier *prepare_copier(struct capture *capture,
                                                 struct capture_request request)
{
    const struct frame_copier *copier = __atomic_load_n(&request.mixed->copier, __ATOMIC_ACQUIRE);
    if (!copier || !request.whole_stack)
        return NULL;
    if (!capture->frames_room) {
        capture->frames_room_bytes = copier->room_bytes;
        capture->frames_room = memory_alloc(copier->room_bytes);
    }
    return capture->frames_room ? copier : NULL;
}

static void copy_thread(struct capture *capture, struct capture_request request,
                        const struct frame_copier *copier)
{
    const struct thread_info *info = &request.thread->info;
    uint32_t flags_register = 0;
    /* A suspension is only a request until the registers have been read. */
    if (!windows_thread_registers(info->handle, &capture->registers, &flags_register))
        return;
    copy_stack(capture, request);
    if (copier)
        copier->copy(request.mixed->copier_context, capture->frames_room, info->system_id,
                     &capture->stack);
    capture->has_frames = copier != NULL;
    capture->code_moment = code_map_now(&request.mixed->map);
    capture->sample.has_not_run = is_in_marked_wait(capture, flags_register);
    capture->sample.taken = true;
    capture->sample.paused = __atomic_load_n(&info->pause_epoch, __ATOMIC_RELAXED) & 1;
    capture->sample.phase = __atomic_load_n(&info->phase, __ATOMIC_ACQUIRE);
    capture->in_profiler = __atomic_load_n(&info->in_profiler, __ATOMIC_RELAXED) != 0;
}

void capture_take(struct capture *capture, struct suspend_gates *gates,
                  struct capture_request request)
{
    const struct thread_info *info = &request.thread->info;
    *capture = (struct capture){.state = request.state,
                                .copier = capture->copier,
                                .goroutine_copier = capture->goroutine_copier,
                                .frames_room = capture->frames_room,
                                .frames_room_bytes = capture->frames_room_bytes};
    const struct frame_copier *copier = prepare_copier(capture, request);
    if (!suspend_gates_enter_thread(gates, info->system_id, request.gate_timeout_ns))
        return;
    uint64_t start_ns = nt_now_ns();
    ULONG earlier = 0;
    if (NT_SUCCESS(nt.suspend_thread(info->handle, &earlier))) {
        capture->owes_resumption = true;
        capture->stopped_ns = nt_now_ns();
        capture->suspended_by_program = earlier > 0;
        copy_thread(capture, request, copier);
        capture->owes_resumption = false;
        nt.resume_thread(info->handle, NULL);
        capture->sample.delay_ns = nt_now_ns() - start_ns;
    }
    suspend_gate_leave(suspend_gates_thread(gates, info->system_id));
}

void capture_free(struct capture *capture)
{
    stack_copier_free(&capture->copier);
    memory_free(capture->frames_room, capture->frames_room_bytes);
    capture->frames_room = NULL;
    stack_copier_free(&capture->goroutine_copier);
}

void capture_abandon(struct capture *capture, struct suspend_gates *gates,
                     const struct windows_thread *thread)
{
    if (capture->owes_resumption)
        nt.resume_thread(thread->info.handle, NULL);
    capture->owes_resumption = false;
    suspend_gate_leave(suspend_gates_thread(gates, thread->info.system_id));
}
