/* sampler/windows/wait_mark.h: tells one long wait from many short ones where there are no cycle
   counters to show that a thread has run between two samples, which is under Wine. */
#ifndef SAMPLER_WINDOWS_WAIT_MARK_H
#define SAMPLER_WINDOWS_WAIT_MARK_H

#include <stdint.h>

enum wait_mark {
    WAIT_MARK_IMPOSSIBLE, /* the thread is in no system call */
    WAIT_MARK_PLACED,
    WAIT_MARK_FOUND /* it is still in the system call that an earlier visit marked */
};

/* For a stopped thread with these registers, whose stack can be read at `sp`. Never faults. */
enum wait_mark wait_mark_place(uintptr_t pc, uintptr_t sp, uint32_t flags_register);

#endif
