/* record/amend.h: adds to the recording of a process that has ended what only another process could
   see: its last moments, and the stacks of its start-up and shut-down. */
#ifndef RECORD_AMEND_H
#define RECORD_AMEND_H

#include "record/writer.h"

/* A recording in memory. All zeros is none. */
struct record_samples {
    struct record_writer *writer;
    uint64_t started_ns; /* its moment 0, on the clock of the header's `last_read_ns` */
};

bool record_samples_open(struct record_samples *samples, uint32_t rate_hz);
void record_samples_free(struct record_samples *samples);

/* Moments are on the clock of the header's `last_read_ns`. */
struct record_amendment {
    uint64_t created_ns, ended_ns;
    uint64_t clock_ns;  /* the process's CPU clock at its end, or 0 if that is not known */
    uint64_t kernel_ns; /* the kernel's part of that */
    /* The row that gets the time since the recording's last reading: RECORD_TALLY_START_UP or
       RECORD_TALLY_SHUT_DOWN, and the system's id of its thread. With 0 it stays unexplained. */
    uint32_t last_flag, last_thread_id;
    struct record_samples start_up, shut_down;
};

/* Whether there is anything to add that would show. */
bool record_amendment_matters(const struct record_amendment *amendment,
                              const struct record_header *header);

/* Replaces a whole recording, in a vector of bytes, with the amended one. Each sample takes its
   time out of its thread's row, so no total changes by it. On failure the bytes are of no use. */
bool record_amend(struct vector *bytes, const struct record_amendment *amendment);

#endif
