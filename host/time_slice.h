/* host/time_slice.h: gets Wine's sampler to a core in time. For POSIX hosts.

   Wine ignores the sampler's priority, and a visit passes many times between the sampler, Wine's
   server and the thread. At any of those steps Linux may run a busy thread for a whole time slice,
   by when a short burst is over. Short slices need no privilege, and leave every thread's share of
   the cores as it was. */
#ifndef HOST_TIME_SLICE_H
#define HOST_TIME_SLICE_H

/* For the calling thread and all that it starts from now on. Does nothing except on Linux from
   6.12, or if the user has chosen another scheduling policy. */
void host_shorten_time_slice(void);

#endif
