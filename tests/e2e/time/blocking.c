/* The main thread is held up for 300 ms by each of a pipe, a socket, a mutex and a condition
   variable, and then works for as long in `rebuild`. Meanwhile `poll` waits 2 ms at a time, `tick`
   150 ms at a time, and `park` once. */
#include "spin.h"

#include <winsock2.h>

#include "stopwatch.h"

#include <pthread.h>
#include <stdbool.h>

enum { STALL_MS = 300 };

static volatile bool done;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static bool is_ready;
static char letter;
static HANDLE pipe_out, pipe_in, event;
static SOCKET own;
static struct sockaddr_in address;

KEEP void *poll(void *unused)
{
    while (!done)
        TIMED(poll, Sleep(2));
    return unused;
}

KEEP void *tick(void *unused)
{
    while (!done)
        Sleep(150);
    return unused;
}

KEEP void *park(void *unused)
{
    WaitForSingleObject(event, INFINITE);
    return unused;
}

KEEP bool read_pipe(HANDLE pipe)
{
    DWORD count = 0;
    return ReadFile(pipe, &letter, 1, &count, NULL) && count == 1;
}

KEEP bool read_socket(SOCKET from)
{
    return recv(from, &letter, 1, 0) == 1;
}

KEEP void take_mutex(void)
{
    pthread_mutex_lock(&mutex);
    is_ready = false;
    pthread_mutex_unlock(&mutex);
}

KEEP void await_change(void)
{
    pthread_mutex_lock(&mutex);
    while (!is_ready)
        pthread_cond_wait(&changed, &mutex);
    pthread_mutex_unlock(&mutex);
}

KEEP void rebuild(void)
{
    SPIN(STALL_MS);
}

KEEP void *serve(void *unused)
{
    DWORD count = 0;
    Sleep(STALL_MS);
    WriteFile(pipe_in, "x", 1, &count, NULL);
    Sleep(STALL_MS);
    pthread_mutex_lock(&mutex);
    sendto(own, "x", 1, 0, (struct sockaddr *)&address, sizeof address);
    Sleep(STALL_MS);
    pthread_mutex_unlock(&mutex);
    Sleep(STALL_MS);
    pthread_mutex_lock(&mutex);
    is_ready = true;
    pthread_cond_signal(&changed);
    pthread_mutex_unlock(&mutex);
    return unused;
}

int main(void)
{
    WSADATA data;
    event = CreateEventA(NULL, TRUE, FALSE, NULL);
    int bytes = sizeof address;
    address.sin_family = AF_INET;
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    WSAStartup(MAKEWORD(2, 2), &data);
    own = socket(AF_INET, SOCK_DGRAM, 0);
    if (bind(own, (struct sockaddr *)&address, bytes) ||
        getsockname(own, (struct sockaddr *)&address, &bytes) ||
        !CreatePipe(&pipe_out, &pipe_in, NULL, 0))
        return 1;
    void *(*const entries[])(void *) = {poll, tick, park, serve};
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, entries[i], NULL);
    bool was_read = true;
    TIMED(read_pipe, was_read &= read_pipe(pipe_out));
    TIMED(read_socket, was_read &= read_socket(own));
    if (!was_read)
        return 1;
    TIMED(take_mutex, take_mutex());
    TIMED(await_change, await_change());
    rebuild();
    done = true;
    SetEvent(event);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
