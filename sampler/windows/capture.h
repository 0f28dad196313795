/* sampler/windows/capture.h: stops one thread, copies its registers and stack, and lets it go. */
#ifndef SAMPLER_WINDOWS_CAPTURE_H
#define SAMPLER_WINDOWS_CAPTURE_H

#include "sampler/windows/goroutines.h"
#include "sampler/windows/mixed_stacks.h"
#include "sampler/windows/stack_copier.h"
#include "sampler/windows/suspend_gate.h"
#include "sampler/windows/windows_thread.h"

/* All zeros is ready for use. Each capture replaces the last. */
struct capture {
    struct sample
        sample;          /* has `taken`, `paused`, `has_not_run`, `print`, `phase` and `delay_ns` */
    uint64_t stopped_ns; /* when the suspension had been asked for, or 0 */
    bool owes_resumption;
    bool suspended_by_program;
    bool in_profiler;
    enum scheduler_state state; /* from before the suspension, which makes any thread wait */
    struct registers registers;
    struct stack_copy stack;
    struct open_calls open_calls;
    union code_moment code_moment; /* of the code map, while the thread stood still */
    bool has_frames;               /* the frame_copier has filled `frames_room` */
    bool is_go_thread;
    struct goroutine goroutine; /* of such a thread */

    /* These last from one capture to the next. */
    struct stack_copier copier, goroutine_copier;
    void *frames_room;
    size_t frames_room_bytes;
};

struct capture_request {
    const struct windows_thread *thread;
    enum scheduler_state state;
    bool whole_stack;
    uint64_t gate_timeout_ns;
    const struct mixed_stacks *mixed;
};

/* Any thread, but only one at a time through each of `gates->threads`. While the thread is stopped,
   nothing here takes a lock that it could hold, or waits for another thread to stop. */
void capture_take(struct capture *capture, struct suspend_gates *gates,
                  struct capture_request request);

void capture_free(struct capture *capture);

/* Lets the thread go, after the one that was taking the capture has been killed. */
void capture_abandon(struct capture *capture, struct suspend_gates *gates,
                     const struct windows_thread *thread);

#endif
