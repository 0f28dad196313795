/* host/screen_windows.c: a console screen buffer of our own, which needs no escape sequences. */
#include "host/screen.h"
#include "host/windows_shared.h"

#include <stdatomic.h>

static atomic_bool must_end;
static HANDLE screen, users_screen; /* while it is open */
static HANDLE keys;                 /* NULL unless standard input is the console */
static DWORD users_key_mode;
static struct screen_size drawn_size;

/* It passes the event on to the handler of host_survive_interrupts. */
static BOOL WINAPI on_event(DWORD event)
{
    (void)event;
    must_end = true;
    return FALSE;
}

void host_catch_endings(void)
{
    host_survive_interrupts(true);
    SetConsoleCtrlHandler(on_event, TRUE);
}

int host_ending_signal(void)
{
    return 0;
}

bool host_screen_open(void)
{
    if (!host_terminal_columns())
        return false;
    HANDLE made =
        CreateConsoleScreenBuffer(GENERIC_READ | GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE,
                                  NULL, CONSOLE_TEXTMODE_BUFFER, NULL);
    if (made == INVALID_HANDLE_VALUE)
        return false;
    screen = made;
    SetConsoleMode(screen, ENABLE_PROCESSED_OUTPUT); /* with no wrapping of lines */
    SetConsoleCursorInfo(screen, &(CONSOLE_CURSOR_INFO){.dwSize = 1, .bVisible = FALSE});
    users_screen = host_relay_to(screen);
    SetConsoleActiveScreenBuffer(screen);
    HANDLE input = GetStdHandle(STD_INPUT_HANDLE);
    keys = GetConsoleMode(input, &users_key_mode) ? input : NULL;
    if (keys)
        SetConsoleMode(keys, users_key_mode | ENABLE_PROCESSED_INPUT);
    return true;
}

void host_screen_close(void)
{
    if (!screen)
        return;
    host_relay_to(users_screen);
    SetConsoleActiveScreenBuffer(users_screen);
    CloseHandle(screen);
    if (keys)
        SetConsoleMode(keys, users_key_mode);
    screen = keys = NULL;
}

static struct screen_size size_of(const CONSOLE_SCREEN_BUFFER_INFO *info)
{
    return (struct screen_size){(size_t)(info->srWindow.Right - info->srWindow.Left),
                                (size_t)(info->srWindow.Bottom - info->srWindow.Top) + 1};
}

struct screen_size host_screen_clear(void)
{
    CONSOLE_SCREEN_BUFFER_INFO info = {0};
    const COORD corner = {0, 0};
    DWORD filled = 0;
    host_relay_to(screen); /* which waits until the last picture has been written */
    GetConsoleScreenBufferInfo(screen, &info);
    FillConsoleOutputCharacterW(screen, L' ', (DWORD)info.dwSize.X * (DWORD)info.dwSize.Y, corner,
                                &filled);
    SetConsoleCursorPosition(screen, corner);
    return drawn_size = size_of(&info);
}

static bool takes_quit_key(void)
{
    INPUT_RECORD input;
    DWORD count = 0;
    if (!ReadConsoleInputW(keys, &input, 1, &count))
        return true;
    const KEY_EVENT_RECORD *key = &input.Event.KeyEvent;
    return count && input.EventType == KEY_EVENT && key->bKeyDown &&
           (key->uChar.UnicodeChar == L'q' || key->uChar.UnicodeChar == L'Q');
}

enum host_event host_wait_for_event(uint32_t milliseconds)
{
    if (!keys)
        Sleep(milliseconds);
    else if (WaitForSingleObject(keys, milliseconds) == WAIT_OBJECT_0 && takes_quit_key())
        return HOST_QUIT;
    if (must_end)
        return HOST_QUIT;
    /* The console sends no event when only its window changes. */
    CONSOLE_SCREEN_BUFFER_INFO info;
    if (!screen || !GetConsoleScreenBufferInfo(screen, &info))
        return HOST_NO_EVENT;
    struct screen_size size = size_of(&info);
    return size.columns == drawn_size.columns && size.rows == drawn_size.rows ? HOST_NO_EVENT
                                                                              : HOST_REDRAW;
}

uint64_t host_now_ms(void)
{
    return GetTickCount64();
}
