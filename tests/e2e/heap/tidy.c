/* Uses much of the C runtime, threads and OpenMP, and frees all that is its own.
   Right: no leak. With an argument, each function named leaks_... leaks, and nothing else does. */
#include <errno.h>
#include <locale.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <windows.h>

#define KEEP __attribute__((noipa))

enum { THREADS = 6, ROUNDS = 5 };

static void *volatile kept;
static volatile int rounds = ROUNDS;
static _Thread_local volatile int per_thread;
static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER, second = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pthread_rwlock_t shared = PTHREAD_RWLOCK_INITIALIZER;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_key_t key;

static void nothing(void)
{
}

static void *work(void *unused)
{
    struct timespec past = {0};
    pthread_once(&once, nothing);
    pthread_setspecific(key, &key);
    pthread_mutex_lock(&first);
    pthread_mutex_lock(&second);
    pthread_mutex_unlock(&second);
    pthread_cond_timedwait(&changed, &first, &past);
    pthread_mutex_unlock(&first);
    pthread_rwlock_rdlock(&shared);
    pthread_rwlock_unlock(&shared);
    errno = per_thread++;
    return unused;
}

static KEEP void uses_threads(void)
{
    pthread_t threads[THREADS];
    pthread_key_create(&key, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    work(NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
#pragma omp parallel num_threads(4)
    per_thread++;
}

static KEEP void uses_library(const char *exe)
{
    char line[64];
    time_t now = time(NULL);
    setlocale(LC_ALL, "");
    putenv("TIDY=1");
    kept = getenv("TIDY");
    kept = _wgetenv(L"TIDY");
    strftime(line, sizeof line, "%c", localtime(&now));
    printf("%s %s %s %f %g\n", line, asctime(gmtime(&now)), strerror(ENOENT), 1e300 / rounds,
           strtod("1.2345678901234567890123e-200", NULL));
    fprintf(stderr, "%d\n", rounds);
    kept = fgets(line, sizeof line, stdin);
    for (int i = 0; i < 100; i++)
        atexit(nothing);
    FILE *files[30];
    for (int i = 0; i < 30; i++)
        fgetc(files[i] = fopen(exe, "rb"));
    for (int i = 0; i < 30; i++)
        fclose(files[i]);
}

static KEEP void leaks_ten_bytes(void)
{
    kept = malloc(10);
}

static KEEP void leaks_a_copy(void)
{
    kept = strdup("a copy");
}

static KEEP void leaks_a_file(void)
{
    fprintf(kept = fopen("open.txt", "w"), "%d\n", rounds);
    kept = NULL;
}

static KEEP void leaks_mutexes(void)
{
    for (int i = 0; i < rounds; i++) {
        pthread_mutex_t mutex;
        pthread_mutex_init(&mutex, NULL);
        pthread_mutex_lock(&mutex);
        pthread_mutex_unlock(&mutex);
    }
}

static KEEP void leaks_threads(void)
{
    pthread_t threads[4 * rounds];
    for (int i = 0; i < 4 * rounds; i++)
        pthread_create(&threads[i], NULL, (void *(*)(void *))nothing, NULL);
    /* None is joined. But one that still ran at the exit would hold more than its record. */
    for (int i = 0; i < 4 * rounds; i++)
        WaitForSingleObject(pthread_gethandle(threads[i]), INFINITE);
}

static void leaks_at_exit(void)
{
    kept = malloc(11);
}

int main(int count, char **arguments)
{
    uses_library(arguments[0]);
    uses_threads();
    if (count == 1)
        return 0;
    leaks_ten_bytes();
    leaks_a_copy();
    leaks_a_file();
    leaks_mutexes();
    leaks_threads();
    return atexit(leaks_at_exit);
}
