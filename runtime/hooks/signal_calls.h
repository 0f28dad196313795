/* runtime/hooks/signal_calls.h: the program's calls that end other threads' waits, or start
   threads. Those that release a lock are in lock_calls.c. */
#ifndef RUNTIME_HOOKS_SIGNAL_CALLS_H
#define RUNTIME_HOOKS_SIGNAL_CALLS_H

#include "runtime/core/waits.h"

/* For the start of a profile, before modules are prepared. */
void signal_calls_redirect(struct profiler *profiler);

/* As waits_note_signal, for a handle. Does nothing unless waits are being timed. */
struct noted_signal signal_calls_note(HANDLE handle, uint32_t wakes, uint32_t detail,
                                      const void *caller);

/* The detail of the signal that posts this packet to a completion port. */
uint32_t signal_calls_packet_detail(const OVERLAPPED_ENTRY *packet);

#endif
