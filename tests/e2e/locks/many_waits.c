/* Right: 30,000 waits that time out at once, more than get an interval each, and then a long one.
 */
#include <pthread.h>
#include <time.h>

static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;

static void *waiter(void *unused)
{
    struct timespec deadline = {1, 0};
    for (int i = 0; i < 30000; i++)
        pthread_rwlock_timedrdlock(&lock, &deadline);
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += deadline.tv_nsec >= 800000000;
    deadline.tv_nsec = (deadline.tv_nsec + 200000000) % 1000000000;
    pthread_rwlock_timedwrlock(&lock, &deadline);
    return unused;
}

int main(void)
{
    pthread_t thread;
    pthread_rwlock_wrlock(&lock);
    pthread_create(&thread, NULL, waiter, NULL);
    return pthread_join(thread, NULL);
}
