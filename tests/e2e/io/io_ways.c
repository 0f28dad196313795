/* Reaches files in each way that Windows offers. test_io.py has the right answers. */
#include <winsock2.h>

#include "ways.h"

#include <errno.h>
#include <sys/stat.h>

#define SCENE static __attribute__((noinline, noclone)) void

static char buffer[65536];
static DWORD done;

static HANDLE open_with(const WCHAR *name, DWORD flags)
{
    HANDLE file = CreateFileW(name, GENERIC_READ | GENERIC_WRITE,
                              FILE_SHARE_READ | FILE_SHARE_WRITE, NULL, OPEN_ALWAYS, flags, NULL);
    REQUIRE(file != INVALID_HANDLE_VALUE);
    return file;
}

static void put(HANDLE file, DWORD bytes)
{
    REQUIRE(WriteFile(file, buffer, bytes, &done, NULL) && done == bytes);
}

static void put_in(const WCHAR *name, DWORD bytes)
{
    HANDLE file = open_with(name, 0);
    put(file, bytes);
    CloseHandle(file);
}

SCENE small_reads(void)
{
    put_in(L"index.bin", 4000);
    HANDLE file = open_with(L"index.bin", 0);
    for (int i = 0; i < 1001; i++) {
        SetLastError(1234);
        REQUIRE(ReadFile(file, buffer, 4, &done, NULL) && (i == 1000 || GetLastError() == 1234));
    }
    CloseHandle(file);
}

SCENE reopen(void)
{
    put_in(L"config.ini", 10);
    for (int i = 0; i < 30; i++) {
        FILE *file = fopen("config.ini", "rb");
        REQUIRE(fgetc(file) == 0 && !fclose(file));
    }
}

SCENE query(void)
{
    struct stat status;
    WIN32_FIND_DATAA found;
    put_in(L"deps.txt", 1);
    for (int i = 0; i < 20; i++) {
        REQUIRE(!stat("deps.txt", &status) && stat("missing.h", &status) && errno == ENOENT);
        REQUIRE(GetFileAttributesA("absent.h") == INVALID_FILE_ATTRIBUTES &&
                GetLastError() == ERROR_FILE_NOT_FOUND);
        REQUIRE(FindFirstFileA("unfound.h", &found) == INVALID_HANDLE_VALUE);
        REQUIRE(FindClose(FindFirstFileA("deps.txt", &found)));
    }
}

SCENE spell(void)
{
    WCHAR whole[MAX_PATH + 4] = L"\\\\?\\";
    put_in(L"\u00dcber \u4f5c.txt", 1);
    put_in(L"./nowhere/..\\\u00fcBER \u4f5c.TXT", 2);
    REQUIRE(GetFullPathNameW(L"\u00dcber \u4f5c.txt", MAX_PATH, whole + 4, NULL));
    put_in(whole, 4);
    put_in(L"a long name.text", 1);
    REQUIRE(GetShortPathNameW(L"a long name.text", whole, MAX_PATH));
    put_in(whole, 2);
}

SCENE reuse_handles(HANDLE early)
{
    HANDLE self = GetCurrentProcess();
    HANDLE first = open_with(L"first", 0);
    HANDLE copy = NULL;
    put(early, 7);
    put(first, 1);
    REQUIRE(DuplicateHandle(self, first, self, &copy, 0, FALSE, DUPLICATE_SAME_ACCESS));
    CloseHandle(first);
    HANDLE second = open_with(L"second", 0);
    put(copy, 2);
    put(second, 4);
    CloseHandle(second);
    REQUIRE(DuplicateHandle(self, early, self, &second, 0, FALSE, DUPLICATE_SAME_ACCESS));
    put(second, 70);
    HANDLE locked = CreateFileA("locked", GENERIC_READ, 0, NULL, OPEN_ALWAYS, 0, NULL);
    REQUIRE(!WriteFile(locked, buffer, 1, &done, NULL) && GetLastError() == ERROR_ACCESS_DENIED);
}

static HANDLE called_back;

static void WINAPI on_end(DWORD error, DWORD bytes, OVERLAPPED *overlapped)
{
    REQUIRE(!error && bytes);
    memset(overlapped, 0xff, sizeof *overlapped);
    SetEvent(called_back);
}

static void WINAPI on_pooled_end(PTP_CALLBACK_INSTANCE instance, void *context, void *overlapped,
                                 ULONG error, ULONG_PTR bytes, PTP_IO io)
{
    (void)instance, (void)context, (void)io;
    on_end(error, (DWORD)bytes, overlapped);
}

enum ending {
    BY_RESULT,
    BY_POLLING,
    BY_EVENT,
    BY_PORT,
    BY_PORT_AT_ONCE,
    BY_APC,
    BY_BOUND,
    BY_POOL,
    ENDINGS
};

/* The block is spoilt as soon as the program knows of the end. */
static void read_overlapped(HANDLE file, HANDLE writer, enum ending ending)
{
    static OVERLAPPED overlapped;
    OVERLAPPED_ENTRY packet;
    HANDLE port = ending == BY_PORT || ending == BY_PORT_AT_ONCE
                      ? CreateIoCompletionPort(file, NULL, 0, 0)
                      : NULL;
    overlapped = (OVERLAPPED){.hEvent = ending == BY_EVENT ? called_back : NULL};
    if (ending == BY_BOUND)
        REQUIRE(BindIoCompletionCallback(file, on_end, 0));
    if (ending == BY_POOL)
        StartThreadpoolIo(CreateThreadpoolIo(file, on_pooled_end, NULL, NULL));
    if (ending == BY_APC)
        REQUIRE(ReadFileEx(file, buffer, 1000, &overlapped, on_end));
    else
        REQUIRE(ReadFile(file, buffer, 1000, NULL, &overlapped) ||
                GetLastError() == ERROR_IO_PENDING);
    if (writer)
        put(writer, 1U << ending);
    if (ending == BY_RESULT)
        REQUIRE(GetOverlappedResult(file, &overlapped, &done, TRUE));
    else if (ending == BY_POLLING)
        while (!GetOverlappedResult(file, &overlapped, &done, FALSE))
            Sleep(1);
    else if (ending == BY_PORT)
        REQUIRE(GetQueuedCompletionStatus(port, &done, &packet.lpCompletionKey,
                                          &packet.lpOverlapped, INFINITE));
    else if (ending == BY_PORT_AT_ONCE)
        REQUIRE(GetQueuedCompletionStatusEx(port, &packet, 1, &done, INFINITE, FALSE));
    else
        while (WaitForSingleObjectEx(called_back, INFINITE, TRUE))
            continue;
    memset(&overlapped, 0xff, sizeof overlapped);
    CloseHandle(file);
}

SCENE overlap_files(void)
{
    put_in(L"overlapped", 300);
    for (enum ending ending = 0; ending < ENDINGS; ending++)
        read_overlapped(open_with(L"overlapped", FILE_FLAG_OVERLAPPED), NULL, ending);
}

/* These reads are sure to be under way when they return. */
SCENE overlap_pipes(void)
{
    for (enum ending ending = 0; ending < ENDINGS; ending++) {
        WCHAR name[64];
        _snwprintf(name, 64, L"\\\\.\\pipe\\io_ways_%lu_%d", GetCurrentProcessId(), ending);
        HANDLE pipe = CreateNamedPipeW(name, PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED, 0, 1, 4096,
                                       4096, 0, NULL);
        read_overlapped(pipe, open_with(name, 0), ending);
    }
}

/* It talks only to itself. */
SCENE use_socket(void)
{
    struct sockaddr_in self = {AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int size = sizeof self;
    REQUIRE(!WSAStartup(0x202, &(WSADATA){0}));
    SOCKET own = socket(AF_INET, SOCK_DGRAM, 0);
    REQUIRE(!bind(own, (void *)&self, size) && !getsockname(own, (void *)&self, &size));
    REQUIRE(sendto(own, buffer, 33, 0, (void *)&self, size) == 33);
    REQUIRE(recv(own, buffer, 100, MSG_PEEK) == 33 && recv(own, buffer, 100, 0) == 33);
    closesocket(own);
}

SCENE use_devices(void)
{
    put_in(L"NUL", 5);
    FreeConsole();
    REQUIRE(!WriteConsoleA(INVALID_HANDLE_VALUE, "x", 1, &done, NULL));
}

SCENE name_many_files(int count)
{
    for (int i = 0; i < count; i++) {
        sprintf(buffer, "C:\\no|file-%d", i);
        GetFileAttributesA(buffer);
    }
}

SCENE die(void)
{
    HANDLE reader, writer;
    put_in(L"before", 9);
    REQUIRE(CreatePipe(&reader, &writer, NULL, 0));
    put_in(L"ready", 1);
    ReadFile(reader, buffer, 1, &done, NULL);
    _exit(1);
}

int main(int argc, char **argv)
{
    HANDLE early = open_with(L"early", 0);
    wait_for_attach();
    called_back = CreateEventA(NULL, FALSE, FALSE, NULL);
    if (argc > 1 && strcmp(argv[1], "hang") == 0)
        die();
    if (argc > 1) {
        name_many_files((int)strtol(argv[1], NULL, 10));
        return DONE;
    }
    small_reads();
    reopen();
    query();
    spell();
    reuse_handles(early);
    overlap_files();
    overlap_pipes();
    use_socket();
    use_devices();
    fputs("left in the buffer", fopen("unflushed", "w"));
    return DONE;
}
