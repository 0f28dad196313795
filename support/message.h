/* support/message.h: the command's warnings and errors, each one line on standard error. */
#ifndef SUPPORT_MESSAGE_H
#define SUPPORT_MESSAGE_H

#include "base/printf_like.h"

enum { EXIT_ERROR = 2 };

/* Both take a printf format, and escape the result for a terminal. */
void warn_user(const char *format, ...) PRINTF_LIKE(1, 2);

/* Calls `on_failure` if that is set, then exits with EXIT_ERROR. */
_Noreturn void fail(const char *format, ...) PRINTF_LIKE(1, 2);
extern void (*on_failure)(void);

/* Unless NULL, it leads an error, to say which of several inputs that is about. */
extern const char *failure_subject;

#endif
