/* record/format_kernel.h: the records of kernel time and page faults. See
 * docs/internals/recording.md. */
#ifndef RECORD_FORMAT_KERNEL_H
#define RECORD_FORMAT_KERNEL_H

#include <stdint.h>

enum { RECORD_KERNEL = 14, RECORD_KERNEL_TALLY = 15 };

/* Beside record_tally_flag: the thread's clock had last moved in the kernel. A stack that faults at
   one time and not at another so has two tallies, and a range of time can tell them apart. */
enum { RECORD_TALLY_AFTER_KERNEL = 256 };

/* There is one if kernel time was recorded. */
struct record_kernel {
    uint64_t page_faults;    /* of the whole process; 0 where the system does not count them */
    uint64_t last_kernel_ns; /* the kernel's part of the header's `last_clock_ns` */
};

/* The kernel's part of a tally's CPU time. Those of one tally add up. */
struct record_kernel_tally {
    uint32_t tally; /* numbered as for an interval */
    uint32_t reserved;
    uint64_t kernel_ns;
};

_Static_assert(sizeof(struct record_kernel) == 16, "the same on every architecture");
_Static_assert(sizeof(struct record_kernel_tally) == 16, "the same on every architecture");

#endif
