/* support/message.c: prints warnings and errors. */
#include "support/message.h"

#include "host/host.h"
#include "support/escape.h"

#include <stdarg.h>

PRINTF_LIKE(2, 0) static void say(const char *kind, const char *format, va_list arguments)
{
    char line[8192];
    vsnprintf(line, sizeof line, format, arguments);
    fprintf(stderr, "tickprof: %s", kind);
    escape_terminal(stderr, line);
    fputc('\n', stderr);
}

void warn_user(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say("warning: ", format, arguments);
    va_end(arguments);
}

void fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say("", format, arguments);
    va_end(arguments);
    host_give_up(EXIT_ERROR);
}
