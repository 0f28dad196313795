/* support/duration.h: reads a length of time as people type it. */
#ifndef SUPPORT_DURATION_H
#define SUPPORT_DURATION_H

#include <stdint.h>

/* Takes seconds ("1.5"), a number with a unit ("250ms", "2 min", "1h") or a clock's "1:30" and
   "1:02:30", and gives nanoseconds. Fails on anything else, and names `option`. */
uint64_t duration_parse(const char *option, const char *value);

#endif
