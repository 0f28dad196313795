/* host/windows_shared.h: what the parts of the Windows host share. */
#ifndef HOST_WINDOWS_SHARED_H
#define HOST_WINDOWS_SHARED_H

#include "host/host.h"
#include "win/files.h"

/* The results of these last as long as the process. */
const char *host_from_wide(const WCHAR *units);
WCHAR *host_to_wide(const char *string);
const WCHAR *wide_path(const char *path); /* in the form that has no length limit */

/* The errno value nearest to the last error. */
int host_last_error(void);

/* Splits our command line into words as the C runtime would. The list ends with NULL. */
char **host_split_line(void);

/* The reverse. Where `arguments` ends with the last words of our own line (the very pointers),
   these are copied as they were typed, since a program may have its own rules for quotes. */
WCHAR *host_join_line(const char *const *arguments);

/* A console shows our UTF-8 only between these calls. Outside them the standard handles are the
   user's own, fit to be inherited. */
void host_start_console_relay(void);
void host_stop_console_relay(void);

/* Sends the relay to another screen buffer, once all is written. Returns the one before. */
HANDLE host_relay_to(HANDLE screen);

/* While set, Ctrl-C does not end us. */
void host_survive_interrupts(bool survive);

#endif
