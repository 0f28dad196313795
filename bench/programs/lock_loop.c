/* For each line of input, prints the nanoseconds of one uncontended lock and unlock. */
#include "timing.h"

#include <pthread.h>

static CRITICAL_SECTION section;
static SRWLOCK srw = SRWLOCK_INIT;
static pthread_mutex_t pthread = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;

#define TIME_IF(name, pairs, take, release)              \
    if (strcmp(argv[1], name) == 0) {                    \
        double start_ns = now_ns();                      \
        for (int i = 0; i < (pairs); i++)                \
            (take), (release);                           \
        printf("%f\n", (now_ns() - start_ns) / (pairs)); \
    }

int main(int argc, char **argv)
{
    HANDLE mutex = CreateMutexA(NULL, FALSE, NULL);
    InitializeCriticalSection(&section);
    for (char line[8]; argc == 2 && fgets(line, sizeof line, stdin); fflush(stdout)) {
        TIME_IF("critical section", 200000, EnterCriticalSection(&section),
                LeaveCriticalSection(&section))
        TIME_IF("SRW lock", 200000, AcquireSRWLockExclusive(&srw), ReleaseSRWLockExclusive(&srw))
        TIME_IF("pthread mutex", 200000, pthread_mutex_lock(&pthread),
                pthread_mutex_unlock(&pthread))
        TIME_IF("rwlock for reading", 100000, pthread_rwlock_rdlock(&rwlock),
                pthread_rwlock_unlock(&rwlock))
        TIME_IF("rwlock for writing", 100000, pthread_rwlock_wrlock(&rwlock),
                pthread_rwlock_unlock(&rwlock))
        TIME_IF("Win32 mutex", 200, WaitForSingleObject(mutex, INFINITE), ReleaseMutex(mutex))
    }
    return 0;
}
