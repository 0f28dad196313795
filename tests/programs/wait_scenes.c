/* Programs whose critical path and wakers are known. The argument names the scene.
   Steps sleep, so that their order does not depend on a free core. */
#include <stdio.h>
#include <string.h>
#include <windows.h>

#define KEEP __attribute__((noipa))

static volatile unsigned sink;
static HANDLE first, second, never;

#define STEP(name, ms)   \
    KEEP void name(void) \
    {                    \
        Sleep(ms);       \
        sink++;          \
    }

STEP(prepare, 100)
STEP(slow_part, 500)
STEP(quick_part, 50)
STEP(finish, 100)
STEP(produce, 20)
STEP(consume, 1)
STEP(slow_refresh, 300)

KEEP void await(HANDLE handle)
{
    WaitForSingleObject(handle, INFINITE); /* AWAIT */
    sink++;
}

KEEP void give_up(void)
{
    WaitForSingleObject(never, 150);
    sink++;
}

KEEP void signal_to(HANDLE event)
{
    SetEvent(event); /* SIGNAL */
    sink++;
}

KEEP DWORD WINAPI bystander(void *unused)
{
    while (!unused)
        sink++;
    return 0;
}

KEEP DWORD WINAPI worker(void *step)
{
    ((void (*)(void))step)();
    return sink;
}

KEEP void producer(void)
{
    for (int i = 0; i < 25; i++) {
        produce();
        ReleaseSemaphore(first, 1, NULL);
    }
}

KEEP void source(void)
{
    slow_refresh();
    signal_to(second);
    await(never);
}

KEEP void relay(void)
{
    await(second);
    signal_to(first);
    await(never);
}

static HANDLE start_thread(void (*step)(void))
{
    return CreateThread(NULL, 0, worker, (void *)step, 0, NULL);
}

static HANDLE start_child(const char *scene)
{
    char path[MAX_PATH];
    char line[2 * MAX_PATH];
    STARTUPINFOA startup = {.cb = sizeof startup};
    PROCESS_INFORMATION child = {0};
    GetModuleFileNameA(NULL, path, sizeof path);
    snprintf(line, sizeof line, "\"%s\" %s", path, scene);
    CreateProcessA(NULL, line, NULL, NULL, FALSE, 0, NULL, NULL, &startup, &child);
    return child.hProcess;
}

static void fork_and_join(int in_processes)
{
    prepare();
    HANDLE slow = in_processes ? start_child("slow") : start_thread(slow_part);
    HANDLE quick = in_processes ? start_child("quick") : start_thread(quick_part);
    await(quick);
    await(slow);
    finish();
}

static void pipeline(void)
{
    first = CreateSemaphoreA(NULL, 0, 100, NULL);
    start_thread(producer);
    for (int i = 0; i < 25; i++) {
        await(first);
        consume();
    }
}

static void chain(void)
{
    first = CreateEventA(NULL, FALSE, FALSE, NULL);
    second = CreateEventA(NULL, FALSE, FALSE, NULL);
    start_thread(relay);
    start_thread(source);
    await(first);
    give_up();
}

int main(int argc, char **argv)
{
    const char *scene = argc > 1 ? argv[1] : "";
    never = CreateEventA(NULL, FALSE, FALSE, NULL);
    if (strcmp(scene, "threads") == 0) {
        CreateThread(NULL, 0, bystander, NULL, 0, NULL);
        fork_and_join(0);
    } else if (strcmp(scene, "processes") == 0) {
        fork_and_join(1);
    } else if (strcmp(scene, "pipeline") == 0) {
        pipeline();
    } else if (strcmp(scene, "chain") == 0) {
        chain();
    } else {
        (strcmp(scene, "slow") == 0 ? slow_part : quick_part)();
    }
    return 0;
}
