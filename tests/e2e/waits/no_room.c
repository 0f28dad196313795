/* A thread sleeps three times and starts two others while the recording takes no more of its
   records. Link with libruntime.a and --wrap=record_append. */
#include <windows.h>

static DWORD volatile refused_thread;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
void *__real_record_append(void *writer, void *stream, const void *record);
void *__wrap_record_append(void *writer, void *stream, const void *record);

__attribute__((no_instrument_function)) void *__wrap_record_append(void *writer, void *stream,
                                                                   const void *record)
{
    return GetCurrentThreadId() == refused_thread ? NULL
                                                  : __real_record_append(writer, stream, record);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static DWORD WINAPI idle(void *unused)
{
    return unused != NULL;
}

static DWORD WINAPI lose(void *unused)
{
    refused_thread = GetCurrentThreadId();
    for (int i = 0; i < 2; i++)
        CloseHandle(CreateThread(NULL, 0, idle, unused, 0, NULL));
    for (int i = 0; i < 3; i++)
        Sleep(40);
    refused_thread = 0;
    return 0;
}

int main(void)
{
    return (int)WaitForSingleObject(CreateThread(NULL, 0, lose, NULL, 0, NULL), INFINITE);
}
