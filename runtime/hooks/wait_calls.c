/* runtime/hooks/wait_calls.c: wrappers of the functions that wait for several handles, an address,
   a completion port or a time. Those that can wait for a lock are in lock_calls.c. */
#include "runtime/hooks/wait_calls.h"

#include "runtime/core/waits.h"
#include "runtime/hooks/redirects.h"
#include "runtime/hooks/signal_calls.h"
#include "win/fault_guard.h"

static struct profiler *owner;

static uint32_t end_of(const struct handle_wait *call, DWORD outcome)
{
    if (outcome < call->count)
        return outcome;
    return outcome == call->count    ? WAIT_END_MESSAGE
           : outcome == WAIT_TIMEOUT ? WAIT_END_TIMED_OUT
           : outcome == WAIT_FAILED  ? WAIT_END_REFUSED
                                     : WAIT_END_UNSEEN;
}

static void note_taking(struct profiler *profiler, const struct handle_wait *call,
                        const struct wait_object *objects, DWORD outcome)
{
    struct thread_state *state = outcome < call->count ? waits_thread(profiler) : NULL;
    for (uint32_t i = 0; state && i < call->count; i++)
        if (call->is_for_all || i == outcome)
            waits_note_taking(state, &objects[i], 0);
}

/* A thread that had ended before ends no wait, and only a try can tell. A try at other objects
   would cost as much as the signal does. */
static DWORD time_wait(struct thread_state *state, const struct handle_wait *call,
                       const HANDLE *handles, struct wait_object *objects)
{
    struct profiler *profiler = state->profiler;
    struct own_work work = own_work_begin(state);
    uint64_t called_ns = call->ms ? nt_now_ns() : 0;
    bool can_end = false;
    for (uint32_t i = 0; i < call->count; i++) {
        objects[i] = wait_objects_find(handles[i]);
        can_end |= wait_object_can_end(&objects[i]);
    }
    own_work_end(work);
    if (!call->ms || (can_end && !call->has_side_effects)) {
        DWORD outcome = call->make(call, 0);
        note_taking(profiler, call, objects, outcome);
        if (outcome != WAIT_TIMEOUT || !call->ms)
            return outcome;
        state = waits_thread(profiler);
    }
    struct timed_wait wait = {.objects = objects,
                              .handles = call->is_for_all && call->count > 1 ? handles : NULL,
                              .called_ns = called_ns,
                              .count = call->count};
    waits_begin(state, &wait, call->caller);
    DWORD outcome = call->make(call, call->ms);
    uint32_t end = end_of(call, outcome);
    /* Such a wait needs a message too, and which came last cannot be seen. */
    waits_end(profiler, &wait,
              call->is_for_all && call->messages && end < call->count ? WAIT_END_UNSEEN : end);
    return outcome;
}

DWORD wait_calls_wait_for_one(struct profiler *profiler, const struct handle_wait *call)
{
    struct thread_state *state = waits_thread(profiler);
    struct wait_object object;
    return state ? time_wait(state, call, call->handles, &object) : call->make(call, call->ms);
}

static DWORD wait_for_several(const struct handle_wait *call)
{
    HANDLE handles[MAXIMUM_WAIT_OBJECTS];
    struct wait_object objects[MAXIMUM_WAIT_OBJECTS];
    struct thread_state *state = waits_thread(owner);
    return state && call->count <= MAXIMUM_WAIT_OBJECTS &&
                   fault_guard_copy((void *)handles, (const void *)call->handles,
                                    call->count * sizeof *handles)
               ? time_wait(state, call, handles, objects)
               : call->make(call, call->ms);
}

static DWORD(WINAPI *real_several)(DWORD, const HANDLE *, BOOL, DWORD);
static DWORD make_several(const struct handle_wait *call, DWORD ms)
{
    return real_several(call->count, call->handles, call->is_for_all, ms);
}

static DWORD WINAPI on_several(DWORD count, const HANDLE *handles, BOOL all, DWORD ms)
{
    return wait_for_several(
        &(struct handle_wait){make_several, CALLER, handles, count, ms, .is_for_all = all});
}

static DWORD(WINAPI *real_several_ex)(DWORD, const HANDLE *, BOOL, DWORD, BOOL);
static DWORD make_several_ex(const struct handle_wait *call, DWORD ms)
{
    return real_several_ex(call->count, call->handles, call->is_for_all, ms, call->is_alertable);
}

static DWORD WINAPI on_several_ex(DWORD count, const HANDLE *handles, BOOL all, DWORD ms,
                                  BOOL alertable)
{
    return wait_for_several(&(struct handle_wait){make_several_ex, CALLER, handles, count, ms, all,
                                                  .is_alertable = alertable});
}

static DWORD(WINAPI *real_messages)(DWORD, const HANDLE *, BOOL, DWORD, DWORD);
static DWORD make_messages(const struct handle_wait *call, DWORD ms)
{
    return real_messages(call->count, call->handles, call->is_for_all, ms, call->messages);
}

static DWORD WINAPI on_messages(DWORD count, const HANDLE *handles, BOOL all, DWORD ms,
                                DWORD messages)
{
    return wait_for_several(&(struct handle_wait){make_messages, CALLER, handles, count, ms, all,
                                                  .messages = messages, .has_side_effects = true});
}

static DWORD(WINAPI *real_messages_ex)(DWORD, const HANDLE *, DWORD, DWORD, DWORD);
static DWORD make_messages_ex(const struct handle_wait *call, DWORD ms)
{
    return real_messages_ex(call->count, call->handles, ms, call->messages, call->message_flags);
}

static DWORD WINAPI on_messages_ex(DWORD count, const HANDLE *handles, DWORD ms, DWORD messages,
                                   DWORD flags)
{
    return wait_for_several(&(struct handle_wait){
        make_messages_ex, CALLER, handles, count, ms, (flags & MWMO_WAITALL) != 0,
        .messages = messages, .message_flags = flags, .has_side_effects = true});
}

static DWORD(WINAPI *real_signal_and_wait)(HANDLE, HANDLE, DWORD, BOOL);
static DWORD make_signal_and_wait(const struct handle_wait *call, DWORD ms)
{
    struct noted_signal signal = signal_calls_note(call->to_signal, 1, 0, call->caller);
    DWORD outcome = real_signal_and_wait(call->to_signal, *call->handles, ms, call->is_alertable);
    if (outcome == WAIT_FAILED)
        waits_withdraw_signal(owner, &signal);
    return outcome;
}

static DWORD WINAPI on_signal_and_wait(HANDLE to_signal, HANDLE object, DWORD ms, BOOL alertable)
{
    return wait_calls_wait_for_one(
        owner, &(struct handle_wait){make_signal_and_wait, CALLER, &object, 1, ms,
                                     .is_alertable = alertable, .to_signal = to_signal,
                                     .has_side_effects = true});
}

static void(WINAPI *real_sleep)(DWORD ms);
static void WINAPI on_sleep(DWORD ms)
{
    struct timed_wait wait = {0};
    waits_begin(ms ? waits_thread(owner) : NULL, &wait, CALLER);
    real_sleep(ms);
    waits_end(owner, &wait, WAIT_END_TIMED_OUT);
}

static DWORD(WINAPI *real_sleep_ex)(DWORD ms, BOOL alertable);
static DWORD WINAPI on_sleep_ex(DWORD ms, BOOL alertable)
{
    struct timed_wait wait = {0};
    waits_begin(ms ? waits_thread(owner) : NULL, &wait, CALLER);
    DWORD outcome = real_sleep_ex(ms, alertable);
    waits_end(owner, &wait, outcome ? WAIT_END_UNSEEN : WAIT_END_TIMED_OUT);
    return outcome;
}

static BOOL(WINAPI *real_address)(volatile void *, void *, SIZE_T, DWORD);
static BOOL WINAPI on_address(volatile void *address, void *unwanted, SIZE_T bytes, DWORD ms)
{
    struct wait_object object = {(uintptr_t)address, .kind = RECORD_WAIT_FOR_ADDRESS};
    struct timed_wait wait = {.objects = &object, .count = 1};
    waits_begin(ms ? waits_thread(owner) : NULL, &wait, CALLER);
    BOOL was_woken = real_address(address, unwanted, bytes, ms);
    waits_end(owner, &wait, waits_end_of_call(was_woken));
    return was_woken;
}

static void begin_port_wait(struct timed_wait *wait, HANDLE port, DWORD ms, const void *caller)
{
    struct thread_state *state = waits_thread(owner);
    if (state)
        *wait->objects = waits_object_of(state, port);
    waits_begin(ms ? state : NULL, wait, caller);
}

/* A packet is known by what it holds, so one from the system is not taken for one that was posted.
   The first ended the wait. */
static void end_port_wait(struct timed_wait *wait, const OVERLAPPED_ENTRY *packets, ULONG count)
{
    DWORD error = *nt_last_error();
    bool is_timed = wait->profile != 0;
    wait->detail = count ? signal_calls_packet_detail(packets) : 0;
    waits_end(owner, wait,
              count                   ? 0
              : error == WAIT_TIMEOUT ? WAIT_END_TIMED_OUT
                                      : WAIT_END_UNSEEN);
    struct thread_state *state = count > is_timed ? waits_thread(owner) : NULL;
    for (ULONG i = is_timed; state && i < count; i++)
        waits_note_taking(state, wait->objects, signal_calls_packet_detail(&packets[i]));
}

static BOOL(WINAPI *real_packet)(HANDLE, DWORD *, ULONG_PTR *, OVERLAPPED **, DWORD);
static BOOL WINAPI on_packet(HANDLE port, DWORD *bytes, ULONG_PTR *key, OVERLAPPED **overlapped,
                             DWORD ms)
{
    struct timed_wait wait = {.objects = &(struct wait_object){0}, .count = 1};
    OVERLAPPED_ENTRY packet = {0};
    begin_port_wait(&wait, port, ms, CALLER);
    BOOL has_packet = real_packet(port, bytes, key, overlapped, ms);
    if (has_packet)
        packet = (OVERLAPPED_ENTRY){*key, *overlapped, 0, *bytes};
    end_port_wait(&wait, &packet, has_packet != 0);
    return has_packet;
}

static BOOL(WINAPI *real_packets)(HANDLE, OVERLAPPED_ENTRY *, ULONG, ULONG *, DWORD, BOOL);
static BOOL WINAPI on_packets(HANDLE port, OVERLAPPED_ENTRY *packets, ULONG room, ULONG *count,
                              DWORD ms, BOOL alertable)
{
    struct timed_wait wait = {.objects = &(struct wait_object){0}, .count = 1};
    begin_port_wait(&wait, port, ms, CALLER);
    BOOL has_packets = real_packets(port, packets, room, count, ms, alertable);
    end_port_wait(&wait, packets, has_packets ? *count : 0);
    return has_packets;
}

void wait_calls_redirect(struct profiler *profiler)
{
    static const struct redirect list[] = {
        REDIRECT("WaitForMultipleObjects", REDIRECT_KERNEL, on_several, real_several),
        REDIRECT("WaitForMultipleObjectsEx", REDIRECT_KERNEL, on_several_ex, real_several_ex),
        REDIRECT("MsgWaitForMultipleObjects", "user32.dll", on_messages, real_messages),
        REDIRECT("MsgWaitForMultipleObjectsEx", "user32.dll", on_messages_ex, real_messages_ex),
        REDIRECT("SignalObjectAndWait", REDIRECT_KERNEL, on_signal_and_wait, real_signal_and_wait),
        REDIRECT("Sleep", REDIRECT_KERNEL, on_sleep, real_sleep),
        REDIRECT("SleepEx", REDIRECT_KERNEL, on_sleep_ex, real_sleep_ex),
        REDIRECT("WaitOnAddress", REDIRECT_KERNEL, on_address, real_address),
        REDIRECT("GetQueuedCompletionStatus", REDIRECT_KERNEL, on_packet, real_packet),
        REDIRECT("GetQueuedCompletionStatusEx", REDIRECT_KERNEL, on_packets, real_packets)};
    owner = profiler;
    redirects_add(REDIRECT_SET(list, redirects_in_libraries_too));
}
