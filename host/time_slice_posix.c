/* host/time_slice_posix.c: asks Linux for short time slices. */
#define _GNU_SOURCE /* NOLINT: the standard way to ask for syscall() */
#include "host/time_slice.h"

#include <sched.h>
#include <stdint.h>
#include <unistd.h>

#ifdef __linux__
#include <sys/syscall.h>
#endif

void host_shorten_time_slice(void)
{
#ifdef __linux__
    const uint64_t slice_ns = 100000;
    /* The kernel's struct sched_attr, which only the newest C libraries declare. */
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t slice_ns, deadline_ns, period_ns;
    } own = {0};
    /* A kernel that does not let a thread choose its slice reports 0. */
    if (syscall(SYS_sched_getattr, 0, &own, sizeof own, 0) || own.policy != SCHED_OTHER ||
        own.slice_ns <= slice_ns)
        return;
    own.slice_ns = slice_ns;
    syscall(SYS_sched_setattr, 0, &own, 0);
#endif
}
