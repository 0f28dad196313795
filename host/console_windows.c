/* host/console_windows.c: the standard streams and the console on Windows. */
#include "base/bytes.h"
#include "host/windows_shared.h"

#include <fcntl.h>
#include <io.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { OUTPUT = 1, MESSAGES = 2 }; /* descriptors */
enum { BUFFER_BYTES = 1 << 13, MAX_STREAMS = 2048 };

/* A console takes bytes to be in its code page, which is not ours to change, and may garble a
   character that comes in two writes. So streams that lead to one go through a pipe to a thread,
   which writes UTF-16. */
static struct {
    int consoles[MESSAGES + 1]; /* for each such stream a copy of its descriptor, or else -1 */
    HANDLE console, pipe, thread;
} relay;

static atomic_bool survives_interrupts, was_interrupted;

static HANDLE handle_of(int descriptor)
{
    return (HANDLE)_get_osfhandle(descriptor);
}

/* The length without a last character that has not all arrived. */
static DWORD whole_bytes(const uint8_t *bytes, DWORD count)
{
    for (DWORD back = 1; back <= 3 && back <= count; back++) {
        uint8_t lead = bytes[count - back];
        if ((lead & 0xc0) != 0x80) {
            DWORD length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : lead >= 0xc0 ? 2 : 1;
            return length > back ? count - back : count;
        }
    }
    return count;
}

static DWORD WINAPI relay_output(void *unused)
{
    static uint8_t bytes[BUFFER_BYTES];
    static WCHAR units[BUFFER_BYTES];
    DWORD held = 0;
    (void)unused;
    for (DWORD count; ReadFile(relay.pipe, bytes + held, BUFFER_BYTES - held, &count, NULL);) {
        DWORD whole = whole_bytes(bytes, held + count);
        held = held + count - whole;
        int length =
            MultiByteToWideChar(CP_UTF8, 0, (char *)bytes, (int)whole, units, BUFFER_BYTES);
        if (length)
            WriteConsoleW(relay.console, units, (DWORD)length, &count, NULL);
        memmove(bytes, bytes + whole, held);
    }
    return 0;
}

void host_start_console_relay(void)
{
    HANDLE inlet;
    if (!relay.console || relay.thread || !CreatePipe(&relay.pipe, &inlet, NULL, BUFFER_BYTES))
        return;
    int descriptor = _open_osfhandle((intptr_t)inlet, _O_WRONLY | _O_BINARY);
    if (descriptor < 0)
        return;
    relay.thread = CreateThread(NULL, 0, relay_output, NULL, 0, NULL);
    for (int stream = OUTPUT; relay.thread && stream <= MESSAGES; stream++)
        if (relay.consoles[stream] >= 0)
            _dup2(descriptor, stream);
    _close(descriptor);
}

void host_stop_console_relay(void)
{
    fflush(stdout);
    if (!relay.thread)
        return;
    for (int stream = OUTPUT; stream <= MESSAGES; stream++)
        if (relay.consoles[stream] >= 0)
            _dup2(relay.consoles[stream], stream);
    WaitForSingleObject(relay.thread, INFINITE);
    CloseHandle(relay.thread);
    CloseHandle(relay.pipe);
    relay.thread = NULL;
}

HANDLE host_relay_to(HANDLE screen)
{
    HANDLE before = relay.console;
    host_stop_console_relay();
    relay.console = screen;
    host_start_console_relay();
    return before;
}

void host_survive_interrupts(bool survive)
{
    survives_interrupts = survive;
}

bool host_was_interrupted(void)
{
    return was_interrupted;
}

/* A handler is not inherited, as ignoring the event would be. */
static BOOL WINAPI on_event(DWORD event)
{
    was_interrupted = true;
    /* The window is closing. To return would end us before the profile is complete. */
    if (survives_interrupts && event == CTRL_CLOSE_EVENT)
        Sleep(INFINITE);
    return survives_interrupts;
}

char **host_start(char **words)
{
    (void)words; /* they have lost what the ANSI code page lacks */
    for (int stream = OUTPUT; stream <= MESSAGES; stream++) {
        DWORD mode;
        _setmode(stream, _O_BINARY);
        int copy = GetConsoleMode(handle_of(stream), &mode) ? _dup(stream) : -1;
        relay.consoles[stream] = copy;
        if (copy >= 0) {
            relay.console = handle_of(copy);
            SetHandleInformation(relay.console, HANDLE_FLAG_INHERIT, 0);
        }
    }
    setvbuf(stdout, NULL, _IOFBF, BUFFER_BYTES);
    setvbuf(stderr, NULL, _IONBF, 0);
    _setmaxstdio(MAX_STREAMS);
    SetConsoleCtrlHandler(on_event, TRUE);
    host_start_console_relay();
    atexit(host_stop_console_relay);
    return host_split_line();
}

bool host_messages_reach_terminal(void)
{
    return relay.consoles[MESSAGES] >= 0;
}

bool host_reader_has_gone(void)
{
    return GetFileType(handle_of(OUTPUT)) == FILE_TYPE_PIPE;
}

/* One less than there are: the older console starts a new line once the last column is filled. */
size_t host_terminal_columns(void)
{
    CONSOLE_SCREEN_BUFFER_INFO screen;
    if (relay.consoles[OUTPUT] < 0 ||
        !GetConsoleScreenBufferInfo(handle_of(relay.consoles[OUTPUT]), &screen))
        return 0;
    return (size_t)(screen.srWindow.Right - screen.srWindow.Left);
}

/* Windows has no wcwidth. These are Unicode's main blocks of combining and of wide characters. */
size_t host_character_columns(uint32_t code)
{
    static const struct {
        uint32_t first, last, columns;
    } ranges[] = {
        {0x300, 0x36f, 0},     {0x483, 0x489, 0},    {0x591, 0x5bd, 0},     {0x64b, 0x65f, 0},
        {0xe34, 0xe3a, 0},     {0xe47, 0xe4e, 0},    {0x1100, 0x115f, 2},   {0x1160, 0x11ff, 0},
        {0x1ab0, 0x1aff, 0},   {0x1dc0, 0x1dff, 0},  {0x200b, 0x200f, 0},   {0x20d0, 0x20ff, 0},
        {0x3099, 0x309a, 0},   {0x2e80, 0x303e, 2},  {0x3041, 0xa4cf, 2},   {0xac00, 0xd7a3, 2},
        {0xf900, 0xfaff, 2},   {0xfe00, 0xfe0f, 0},  {0xfe20, 0xfe2f, 0},   {0xfe30, 0xfe6f, 2},
        {0xff01, 0xff60, 2},   {0xffe0, 0xffe6, 2},  {0x1f300, 0x1f64f, 2}, {0x1f680, 0x1f6ff, 2},
        {0x1f900, 0x1faff, 2}, {0x20000, 0x3ffff, 2}};
    for (size_t i = 0; i < COUNT_OF(ranges); i++)
        if (code >= ranges[i].first && code <= ranges[i].last)
            return ranges[i].columns;
    return 1;
}
