/* host/screen_posix.c: a terminal's alternate screen, its keys, and job control. */
#include "host/screen.h"

#include "base/bytes.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <time.h>
#include <unistd.h>

/* The alternate screen, no cursor and no wrapping of lines; and the reverse. */
#define ENTER "\033[?1049h\033[?25l\033[?7l"
#define LEAVE "\033[?7h\033[?25h\033[?1049l"
#define CLEAR "\033[H\033[J"

enum { USUAL_COLUMNS = 80, USUAL_ROWS = 24, PICTURE_BYTES = 1 << 16, BACKGROUND_PAUSE_MS = 100 };

static volatile sig_atomic_t ending_signal, must_stop, must_redraw;
static bool is_open, reads_keys;
static struct termios users_modes;

static void on_signal(int number)
{
    if (number == SIGTSTP)
        must_stop = 1;
    else if (number == SIGWINCH || number == SIGCONT)
        must_redraw = 1;
    else
        ending_signal = number;
}

/* One that is ignored, as under nohup, stays so. */
static void catch_signal(int number)
{
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    struct sigaction inherited;
    if (!sigaction(number, NULL, &inherited) && inherited.sa_handler != SIG_IGN)
        sigaction(number, &action, NULL);
}

void host_catch_endings(void)
{
    static const int numbers[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGPIPE};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        catch_signal(numbers[i]);
}

int host_ending_signal(void)
{
    return ending_signal == SIGINT ? 0 : ending_signal;
}

static bool is_in_background(void)
{
    pid_t foreground = tcgetpgrp(STDOUT_FILENO);
    return foreground > 0 && foreground != getpgrp();
}

/* In the background the terminal is the shell's, so we stop until it is ours. */
static void enter(void)
{
    while (!ending_signal && is_in_background()) {
        raise(SIGTTOU);
        poll(NULL, 0, BACKGROUND_PAUSE_MS);
    }
    if (ending_signal)
        return;
    reads_keys = !tcgetattr(STDIN_FILENO, &users_modes);
    if (reads_keys) {
        struct termios modes = users_modes;
        modes.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
        modes.c_cc[VMIN] = 1;
        modes.c_cc[VTIME] = 0;
        tcsetattr(STDIN_FILENO, TCSANOW, &modes);
    }
    fputs(ENTER, stdout);
    is_open = true;
}

bool host_screen_open(void)
{
    static char picture[PICTURE_BYTES]; /* written at once, so that it does not flicker */
    const char *kind = getenv("TERM");
    if (!isatty(STDOUT_FILENO) || (kind && strcmp(kind, "dumb") == 0))
        return false;
    setvbuf(stdout, picture, _IOFBF, sizeof picture);
    catch_signal(SIGTSTP);
    catch_signal(SIGCONT);
    catch_signal(SIGWINCH);
    enter();
    return true;
}

void host_screen_close(void)
{
    if (!is_open)
        return;
    fputs(LEAVE, stdout);
    fflush(stdout);
    /* A shell whose script was stopped with us may have taken the terminal back already. */
    void (*on_background_write)(int) = signal(SIGTTOU, SIG_IGN);
    if (reads_keys)
        tcsetattr(STDIN_FILENO, TCSAFLUSH, &users_modes);
    signal(SIGTTOU, on_background_write);
    is_open = reads_keys = false;
}

struct screen_size host_screen_clear(void)
{
    struct winsize size = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    fputs(is_open ? CLEAR : "", stdout);
    return (struct screen_size){size.ws_col ? size.ws_col : USUAL_COLUMNS,
                                size.ws_row ? size.ws_row : USUAL_ROWS};
}

static void stop_until_continued(void)
{
    must_stop = 0;
    host_screen_close();
    signal(SIGTSTP, SIG_DFL);
    raise(SIGTSTP);
    catch_signal(SIGTSTP);
    enter();
    must_redraw = 1;
}

enum host_event host_wait_for_event(uint32_t milliseconds)
{
    struct pollfd keys = {.fd = reads_keys ? STDIN_FILENO : -1, .events = POLLIN};
    char key = 0;
    if (!ending_signal && !must_stop && !must_redraw && poll(&keys, 1, (int)milliseconds) > 0 &&
        (read(STDIN_FILENO, &key, 1) <= 0 || key == 'q' || key == 'Q'))
        return HOST_QUIT;
    if (must_stop && !ending_signal)
        stop_until_continued();
    if (ending_signal)
        return HOST_QUIT;
    if (!must_redraw)
        return HOST_NO_EVENT;
    must_redraw = 0;
    return HOST_REDRAW;
}

uint64_t host_now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}
