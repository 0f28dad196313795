// Right: table_lock has one wait, by a reader; index_lock one, by a writer whom a later reader must
// not pass, and one by that reader; timed_lock one that times out; and quiet_lock none.
#include "contest.h"

#include <chrono>
#include <mutex>
#include <shared_mutex>
#include <thread>

std::shared_mutex table_lock, index_lock, quiet_lock;
std::shared_timed_mutex timed_lock;
static volatile bool is_indexed;
static volatile unsigned sum;

KEEP void look_up()
{
    SHOWING_ERRORS(table_lock.lock_shared()); /* waits */
    table_lock.unlock_shared();
}

KEEP void rehash()
{
    for (DWORD start = GetTickCount(); GetTickCount() - start < 3 * HOLD_MS;)
        for (unsigned i = 0; i < 1000000; i++)
            sum = sum + i;
}

KEEP void update()
{
    std::unique_lock writing(table_lock);
    keep_waiting(look_up);
    rehash();
}

KEEP void reindex()
{
    std::unique_lock writing(index_lock); /* waits */
    is_indexed = true;
}

KEEP void read_late()
{
    std::shared_lock reading(index_lock); /* waits */
    if (!is_indexed)
        exit(4);
}

KEEP void scan()
{
    index_lock.lock_shared();
    std::thread writer(reindex);
    std::thread([] {
        for (; index_lock.try_lock_shared(); Sleep(1))
            index_lock.unlock_shared();
    }).join();
    keep_waiting(read_late);
    index_lock.unlock_shared();
    writer.join();
}

KEEP void give_up()
{
    if (timed_lock.try_lock_shared_for(std::chrono::milliseconds(50))) /* waits */
        exit(5);
}

int main()
{
    update();
    join_waiter();
    scan();
    join_waiter();
    std::unique_lock writing(timed_lock);
    std::thread(give_up).join();
    std::shared_lock reading(quiet_lock);
    std::thread([] { std::shared_lock too(quiet_lock); }).join();
    return 0;
}
