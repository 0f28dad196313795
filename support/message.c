/* support/message.c: prints warnings and errors. */
#include "support/message.h"

#include "support/escape.h"

#include <stdarg.h>
#include <stdlib.h>

void (*on_failure)(void);
const char *failure_subject;

PRINTF_LIKE(2, 0) static void print_line(const char *lead, const char *format, va_list arguments)
{
    char line[8192];
    vsnprintf(line, sizeof line, format, arguments);
    fputs("tickprof: ", stderr);
    if (lead) {
        escape_terminal(stderr, lead);
        fputs(": ", stderr);
    }
    escape_terminal(stderr, line);
    fputc('\n', stderr);
}

void warn_user(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line("warning", format, arguments);
    va_end(arguments);
}

void fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line(failure_subject, format, arguments);
    va_end(arguments);
    if (on_failure)
        on_failure();
    exit(EXIT_ERROR);
}
