/* record/tallies.h: stores each stack, and each thread's figures at it, once. */
#ifndef RECORD_TALLIES_H
#define RECORD_TALLIES_H

#include "base/table.h"
#include "record/writer.h"

/* One thread at a time. */
struct tallies {
    struct record_writer *writer;
    struct record_stream frame_stream;
    struct record_stream tally_stream;
    struct table frames;
    struct table rows;
    struct vector frame_list; /* of pointers, in the order of their numbers */
};

void tallies_open(struct tallies *tallies, struct record_writer *writer);
void tallies_close(struct tallies *tallies);

/* Returns the number of the frame, adding it if it is new, or 0 if there is no room. */
uint32_t tallies_frame(struct tallies *tallies, struct record_frame frame);

/* NULL for 0. */
const struct record_frame *tallies_frame_at(const struct tallies *tallies, uint32_t number);

/* Returns the tally with the thread, frame, phase and flags of `key`, whose figures are 0. Adds it
   if it is new. Returns NULL if there is no room, and then its number is 0. */
struct record_tally *tallies_row(struct tallies *tallies, struct record_tally key,
                                 uint32_t *number);

/* Sets the figures of every tally to 0. */
void tallies_zero(struct tallies *tallies);

#endif
