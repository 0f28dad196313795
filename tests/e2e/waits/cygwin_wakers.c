/* Waits through Cygwin's pthreads. NAME_waiter waits, and NAME_waker signals. */
#include "../../programs/cygwin.h"

int pthread_cond_init(void **condition, const void *attributes);
int pthread_cond_signal(void **condition);
int pthread_cond_wait(void **condition, void **mutex);

enum { PAUSE_US = 300000 };

static void *guard, *changed, *held;
static volatile int steps;

KEEP void *condition_waker(void *unused)
{
    usleep(PAUSE_US);
    pthread_cond_signal(&changed);
    return unused;
}

KEEP void condition_waiter(void)
{
    pthread_mutex_lock(&guard);
    pthread_cond_wait(&changed, &guard);
    steps++;
}

KEEP void *mutex_waiter(void *unused)
{
    pthread_mutex_lock(&held);
    usleep(PAUSE_US);
    return unused;
}

KEEP void mutex_waker(void)
{
    pthread_mutex_unlock(&held);
    steps++;
}

KEEP void join_waiter(void *thread)
{
    pthread_join(thread, NULL);
    steps++;
}

int main(void)
{
    void *waker = NULL;
    void *waiter = NULL;
    pthread_mutex_init(&guard, NULL);
    pthread_mutex_init(&held, NULL);
    pthread_cond_init(&changed, NULL);
    pthread_mutex_lock(&held);
    pthread_create(&waiter, NULL, mutex_waiter, NULL);
    pthread_create(&waker, NULL, condition_waker, NULL);
    condition_waiter();
    mutex_waker();
    join_waiter(waiter);
    return 0;
}
