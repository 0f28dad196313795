/* sampler/kernel_time.h: works out which part of each sample's CPU time was spent in the kernel. */
#ifndef SAMPLER_KERNEL_TIME_H
#define SAMPLER_KERNEL_TIME_H

#include "record/tallies.h"
#include "sampler/window.h"

struct kernel_time {
    struct record_writer *writer;
    struct tallies tallies;
    struct record_kernel *record; /* NULL if there was no room */
};

void kernel_time_open(struct kernel_time *kernel, struct record_writer *writer);
void kernel_time_reset(struct kernel_time *kernel);
void kernel_time_close(struct kernel_time *kernel);

/* The kernel's part of the window's CPU time. */
uint64_t kernel_time_of(const struct window *window);

/* Divides that afresh over a window that has just been settled. It changes no CPU time. */
void kernel_time_settle(struct kernel_time *kernel, struct window *window);

/* Takes back what that has written. */
void kernel_time_withdraw(struct window *window);

/* Adds to the kernel time of the tally with this number. */
void kernel_time_add(struct kernel_time *kernel, uint32_t tally, uint64_t kernel_ns);

#endif
