/* Prints the most threads that the profiler had suspended at once. Link with -lgmon. */
#include "replace_stub.h"
#include "scenario.h"

typedef LONG WINAPI thread_function(HANDLE, ULONG *);

static thread_function *real_suspend, *real_resume;
static volatile int stopped, max_stopped;

static LONG WINAPI on_suspend(HANDLE thread, ULONG *earlier)
{
    LONG status = real_suspend(thread, earlier);
    if (status >= 0 && ++stopped > max_stopped)
        max_stopped = stopped;
    return status;
}

static LONG WINAPI on_resume(HANDLE thread, ULONG *earlier)
{
    stopped -= stopped > 0;
    return real_resume(thread, earlier);
}

KEEP DWORD WINAPI work(void *unused)
{
    moncontrol(1);
    SPIN(300);
    return 0;
}

int main(void)
{
    real_suspend = replace_stub("NtSuspendThread", on_suspend);
    real_resume = replace_stub("NtResumeThread", on_resume);
    moncontrol(1);
    HANDLE thread = start_thread(work, NULL);
    work(NULL);
    join(thread);
    printf("%d\n", max_stopped);
    return 0;
}
