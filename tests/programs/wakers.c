/* Ends waits in every way, each on a thread of its own, and prints how long each took. The
   function NAME_waiter waits, and NAME_waker signals. A decoy signals too, but wakes nobody. */
#define _WIN32_WINNT 0x0a00
#include "stopwatch.h"
#include "ways.h"

#ifdef RESETS
#include <tickprof.h>
#endif

enum { PAUSE_MS = 300, ERROR_MARK = 12345 };

static HANDLE start(LPTHREAD_START_ROUTINE function, void *argument)
{
    HANDLE thread = CreateThread(NULL, 0, function, argument, 0, NULL);
    REQUIRE(thread);
    return thread;
}

static LONG waiters_to_come;

/* On a busy machine a thread can take long to start, so no pause begins until all have. */
static void pause_for(DWORD pauses)
{
    while (InterlockedOr(&waiters_to_come, 0) > 0)
        Sleep(10);
    Sleep(pauses * PAUSE_MS);
}

#define ARRIVE_AND_TIME(name, statement)    \
    InterlockedDecrement(&waiters_to_come); \
    TIMED(name, statement)

#define THREAD(name) static KEEP DWORD WINAPI name(__attribute__((unused)) void *object)
#define LATER(name, pauses, statement) \
    THREAD(name)                       \
    {                                  \
        pause_for(pauses);             \
        statement;                     \
        return 0;                      \
    }
#define AWAIT(name, call, expected) \
    SetLastError(ERROR_MARK);       \
    ARRIVE_AND_TIME(name##_waiter, REQUIRE((call) == (expected)))
#define AWAIT_HANDLE(name, handle) AWAIT(name, WaitForSingleObject(handle, INFINITE), 0)

static HANDLE new_event(void)
{
    return CreateEventA(NULL, FALSE, FALSE, NULL);
}

/* A scene of one waiter and one waker, which share `object`. */
#define SCENE(name, make, call, expected, signal) \
    LATER(name##_waker, 1, signal)                \
    THREAD(name##_waiter)                         \
    {                                             \
        object = (make);                          \
        start(name##_waker, object);              \
        AWAIT(name, call, expected);              \
        return 0;                                 \
    }
#define HANDLE_SCENE(name, make, signal) \
    SCENE(name, make, WaitForSingleObject(object, INFINITE), 0, signal)

static HANDLE copy_of(HANDLE handle)
{
    HANDLE self = GetCurrentProcess();
    REQUIRE(DuplicateHandle(self, handle, self, &handle, 0, FALSE, DUPLICATE_SAME_ACCESS));
    return handle;
}

static const char *name_of(const char *word, DWORD process_id, char name[64])
{
    snprintf(name, 64, "wakers-%s-%lu", word, process_id);
    return name;
}

static HANDLE named_event(const char *word, DWORD process_id)
{
    char name[64];
    return CreateEventA(NULL, FALSE, FALSE, name_of(word, process_id, name));
}

/* No import table leads there. */
static void set_unseen(HANDLE event)
{
    FARPROC found = GetProcAddress(GetModuleHandleA("ntdll.dll"), "NtSetEvent");
    ((LONG(WINAPI *)(HANDLE, LONG *))(void (*)(void))found)(event, NULL);
}

static BOOL take_packet(HANDLE port)
{
    DWORD bytes = 0;
    ULONG_PTR key = 0;
    OVERLAPPED *overlapped = NULL;
    return GetQueuedCompletionStatus(port, &bytes, &key, &overlapped, INFINITE) && key == 7;
}

#define NEW_PORT CreateIoCompletionPort(INVALID_HANDLE_VALUE, NULL, 0, 0)

static LONG word, zero;
static OVERLAPPED_ENTRY packet;
static ULONG packet_count;

HANDLE_SCENE(event, new_event(), SetEvent(object))
HANDLE_SCENE(semaphore, CreateSemaphoreA(NULL, 0, 9, NULL), ReleaseSemaphore(object, 1, NULL))
HANDLE_SCENE(copy, new_event(), SetEvent(copy_of(copy_of(object))))
HANDLE_SCENE(named, named_event("own", GetCurrentProcessId()),
             SetEvent(named_event("own", GetCurrentProcessId())))
HANDLE_SCENE(unseen, new_event(), set_unseen(object))
HANDLE_SCENE(refused, CreateSemaphoreA(NULL, 0, 1, NULL),
             REQUIRE(!ReleaseSemaphore(object, 2, NULL) && GetLastError() == ERROR_TOO_MANY_POSTS);
             ((BOOL(WINAPI *)(HANDLE, LONG, LONG *))(void (*)(void))GetProcAddress(
                 GetModuleHandleA("ntdll.dll"), "NtReleaseSemaphore"))(object, 1, NULL))
SCENE(any, new_event(), WaitForMultipleObjects(2, (HANDLE[]){new_event(), object}, FALSE, INFINITE),
      1, SetEvent(object))
SCENE(window, new_event(), MsgWaitForMultipleObjects(1, &object, FALSE, INFINITE, 0), 0,
      SetEvent(object))
SCENE(handover, new_event(), SignalObjectAndWait(new_event(), object, INFINITE, FALSE), 0,
      SignalObjectAndWait(object, new_event(), 0, FALSE))
SCENE(port, NEW_PORT, take_packet(object), TRUE, PostQueuedCompletionStatus(object, 1, 7, NULL))
SCENE(packets, NEW_PORT,
      GetQueuedCompletionStatusEx(object, &packet, 1, &packet_count, INFINITE, FALSE), TRUE,
      PostQueuedCompletionStatus(object, 1, 7, NULL))
SCENE(address, &word, WaitOnAddress(object, &zero, sizeof word, INFINITE), TRUE,
      (word = 1, WakeByAddressSingle(object)))
SCENE(timeout, new_event(), WaitForSingleObjectEx(object, PAUSE_MS, TRUE), WAIT_TIMEOUT, (void)0)

static CRITICAL_SECTION section, condition_section;
static SRWLOCK srw, condition_srw;
static CONDITION_VARIABLE condition, broadcast;

/* The waker takes the lock, and only then starts the waiter. */
#define LOCK_SCENE(name, make, take, await, release)      \
    THREAD(name##_waiter)                                 \
    {                                                     \
        ARRIVE_AND_TIME(name##_waiter, await);            \
        return 0;                                         \
    }                                                     \
    THREAD(name##_waker)                                  \
    {                                                     \
        object = (make);                                  \
        take;                                             \
        HANDLE waiter = start(name##_waiter, object);     \
        pause_for(1);                                     \
        release;                                          \
        return WaitForSingleObject(waiter, INFINITE) + 1; \
    }

LOCK_SCENE(section, &section, EnterCriticalSection(object), EnterCriticalSection(object),
           LeaveCriticalSection(object))
LOCK_SCENE(srw, &srw, AcquireSRWLockExclusive(object), AcquireSRWLockShared(object),
           ReleaseSRWLockExclusive(object))
LOCK_SCENE(mutex, CreateMutexA(NULL, TRUE, NULL), (void)0, WaitForSingleObject(object, INFINITE),
           ReleaseMutex(object))
LOCK_SCENE(abandoned, CreateMutexA(NULL, TRUE, NULL), (void)0,
           REQUIRE(WaitForSingleObject(object, INFINITE) == WAIT_ABANDONED), ExitThread(0))
SCENE(condition, (EnterCriticalSection(&condition_section), &condition),
      SleepConditionVariableCS(object, &condition_section, INFINITE), TRUE,
      WakeConditionVariable(object))

THREAD(everyone_waiter)
{
    AcquireSRWLockShared(&condition_srw);
    AWAIT(everyone,
          SleepConditionVariableSRW(&broadcast, &condition_srw, INFINITE,
                                    CONDITION_VARIABLE_LOCKMODE_SHARED),
          TRUE);
    return 0;
}
LATER(everyone_waker, 1, WakeAllConditionVariable(&broadcast))

static HANDLE gate, turnstile;

static KEEP void decoy(HANDLE event)
{
    REQUIRE(SetEvent(event));
}

THREAD(gate_waiter)
{
    AWAIT_HANDLE(gate, gate);
    REQUIRE(GetLastError() == ERROR_MARK);
    return 0;
}
LATER(gate_waker, 1, (SetEvent(gate), decoy(gate)))

/* Two threads wait, and each signal lets one through. The second is not seen. */
THREAD(turn_waiter)
{
    AWAIT_HANDLE(turn, turnstile);
    return 0;
}
LATER(turn_waker, 1, (SetEvent(turnstile), Sleep(PAUSE_MS), set_unseen(turnstile)))

/* The signal from before the wait is used up, and is not what ends the next. */
HANDLE_SCENE(early,
             (object = new_event(), decoy(object), WaitForSingleObject(object, INFINITE), object),
             set_unseen(object))

/* The decoy has the value of a handle to the awaited event, which was closed. */
static void signal_namesake(HANDLE event)
{
    HANDLE closed = copy_of(event);
    CloseHandle(closed);
    for (int i = 0; i < 200 && (i == 0 || GetHandleInformation(closed, &(DWORD){0}) == 0); i++) {
        HANDLE other = new_event();
        decoy(other);
    }
    set_unseen(event);
}
HANDLE_SCENE(reused, new_event(), signal_namesake(object))

LATER(all_decoy, 1, decoy(object))
LATER(all_waker, 2, SetEvent(object))
THREAD(all_waiter)
{
    HANDLE events[] = {new_event(), new_event(), CreateEventA(NULL, FALSE, TRUE, NULL)};
    start(all_waker, events[0]);
    start(all_decoy, events[1]);
    AWAIT(all, WaitForMultipleObjects(3, events, TRUE, INFINITE), 0);
    return 0;
}

LATER(short_life, 1, (void)0)
LATER(long_life, 2, (void)0)
THREAD(join_waiter)
{
    HANDLE threads[] = {start(short_life, NULL), start(long_life, NULL), start(short_life, NULL)};
    AWAIT(join, WaitForMultipleObjects(3, threads, TRUE, INFINITE), 0);
    AWAIT_HANDLE(join, threads[0]);
    printf("long_life %lu\n", GetThreadId(threads[1]));
    return 0;
}

THREAD(sleep_waiter)
{
    ARRIVE_AND_TIME(sleep_waiter, Sleep(PAUSE_MS));
    return 0;
}

THREAD(endless_waiter)
{
    return WaitForSingleObject(new_event(), INFINITE) + 1;
}

static void play_all(void)
{
    static const LPTHREAD_START_ROUTINE scenes[] = {
        event_waiter,   semaphore_waiter, copy_waiter,      named_waiter,    unseen_waiter,
        refused_waiter, any_waiter,       window_waiter,    handover_waiter, port_waiter,
        packets_waiter, address_waiter,   timeout_waiter,   section_waker,   srw_waker,
        mutex_waker,    abandoned_waker,  condition_waiter, everyone_waiter, everyone_waiter,
        everyone_waker, gate_waiter,      gate_waiter,      gate_waker,      turn_waiter,
        turn_waiter,    turn_waker,       early_waiter,     reused_waiter,   all_waiter,
        join_waiter,    sleep_waiter};
    HANDLE threads[ARRAYSIZE(scenes)];
    InitializeCriticalSection(&section);
    InitializeCriticalSection(&condition_section);
    gate = CreateEventA(NULL, TRUE, FALSE, NULL);
    turnstile = new_event();
    waiters_to_come = ARRAYSIZE(scenes) - 3; /* which only wake others */
    start(endless_waiter, NULL);
    for (size_t i = 0; i < ARRAYSIZE(scenes); i++)
        threads[i] = start(scenes[i], NULL);
    WaitForMultipleObjects(ARRAYSIZE(scenes), threads, TRUE, INFINITE);
    REQUIRE(WaitForSingleObject((HANDLE)0x7770, 10) == WAIT_FAILED &&
            GetLastError() == ERROR_INVALID_HANDLE);
    REQUIRE(!WaitOnAddress(&zero, &zero, sizeof zero, 1) && GetLastError() == ERROR_TIMEOUT);
}

static KEEP void child_waker(DWORD parent_id)
{
    Sleep(PAUSE_MS);
    SetEvent(named_event("shared", parent_id));
    Sleep(PAUSE_MS);
}

static KEEP void parent_waiter(const char *exe)
{
    char line[MAX_PATH + 32];
    PROCESS_INFORMATION child;
    HANDLE event = named_event("shared", GetCurrentProcessId());
    snprintf(line, sizeof line, "\"%s\" child %lu", exe, GetCurrentProcessId());
    REQUIRE(CreateProcessA(NULL, line, NULL, NULL, FALSE, 0, NULL, NULL,
                           &(STARTUPINFOA){.cb = sizeof(STARTUPINFOA)}, &child));
    AWAIT_HANDLE(parent, event);
    AWAIT_HANDLE(parent, child.hProcess);
    printf("child %lu\n", child.dwProcessId);
}

enum { ROUNDS = 2000 };
static int turn;

static KEEP void take_turns(int mine)
{
    EnterCriticalSection(&section);
    for (int i = 0; i < ROUNDS; i++) {
        while (turn != mine)
            SleepConditionVariableCS(&condition, &section, INFINITE);
        turn = !mine;
        WakeConditionVariable(&condition);
    }
    LeaveCriticalSection(&section);
}
LATER(partner, 0, take_turns(1))

int main(int argc, char **argv)
{
    const char *scene = argc > 1 ? argv[1] : "";
    wait_for_attach();
    if (strcmp(scene, "parent") == 0) {
        parent_waiter(argv[0]);
    } else if (strcmp(scene, "child") == 0) {
        child_waker(strtoul(argv[2], NULL, 10));
    } else if (strcmp(scene, "turns") == 0) {
        InitializeCriticalSection(&section);
        HANDLE other = start(partner, NULL);
        take_turns(0);
        WaitForSingleObject(other, INFINITE);
#ifdef RESETS
    } else if (strcmp(scene, "reset") == 0) {
        sleep_waiter(NULL);
        gate = CreateEventA(NULL, TRUE, FALSE, NULL);
        HANDLE other = start(gate_waiter, NULL);
        Sleep(PAUSE_MS / 3);
        REQUIRE(tickprof_reset() == TICKPROF_OK);
        gate_waker(NULL);
        WaitForSingleObject(other, INFINITE);
#endif
    } else {
        play_all();
    }
    if (strcmp(scene, "stay") == 0) {
        printf("played\n");
        fflush(stdout);
        getchar();
    }
    return DONE;
}
