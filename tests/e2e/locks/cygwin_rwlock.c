/* Right: `reader` waits once for table_lock, which main holds; and a thread that does nothing but
   take a free lock can be cancelled. */
int pthread_rwlock_init(void **, void *), pthread_rwlock_rdlock(void **);
int pthread_rwlock_wrlock(void **), pthread_rwlock_unlock(void **);
int pthread_create(void **, void *, void *(*)(void *), void *), pthread_join(void *, void **);
int pthread_cancel(void *), usleep(unsigned);

static void *table_lock;
static volatile int has_begun, is_cancelled;

static void *reader(void *unused)
{
    has_begun = 1;
    pthread_rwlock_rdlock(&table_lock);
    pthread_rwlock_unlock(&table_lock);
    return unused;
}

static void *cancelled(void *unused)
{
    while (!is_cancelled)
        continue;
    return reader(unused);
}

int main(void)
{
    void *thread, *result;
    pthread_rwlock_init(&table_lock, 0);
    pthread_rwlock_wrlock(&table_lock);
    pthread_create(&thread, 0, reader, 0);
    while (!has_begun)
        usleep(1000);
    usleep(200000);
    pthread_rwlock_unlock(&table_lock);
    pthread_join(thread, 0);
    pthread_create(&thread, 0, cancelled, 0);
    pthread_cancel(thread);
    is_cancelled = 1;
    pthread_join(thread, &result);
    return result == 0;
}
