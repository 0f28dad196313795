/* host/screen.h: a display that is redrawn in place, and the keys and signals that end it. */
#ifndef HOST_SCREEN_H
#define HOST_SCREEN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* From here on, Ctrl-C and requests to end no longer end us: host_wait_for_event tells of them. */
void host_catch_endings(void);

/* The signal that asked us to end; 0 if none has, or it was the user's own Ctrl-C. */
int host_ending_signal(void);

/* Takes over the terminal of standard output, and reads single keys. Returns false, and does
   nothing, where there is no terminal that can be redrawn. */
bool host_screen_open(void);

/* Gives the terminal back as it was. Does nothing unless it is open. */
void host_screen_close(void);

struct screen_size {
    size_t columns, rows;
};

/* Starts a new picture, which is what standard output then gets. Long lines are cut off. */
struct screen_size host_screen_clear(void);

enum host_event {
    HOST_NO_EVENT,
    HOST_REDRAW, /* the screen was resized, or we were stopped and have been continued */
    HOST_QUIT    /* q, Ctrl-C, a hang-up or a request to end */
};

/* Waits for `milliseconds` at most. */
enum host_event host_wait_for_event(uint32_t milliseconds);

/* A steady clock. */
uint64_t host_now_ms(void);

#endif
