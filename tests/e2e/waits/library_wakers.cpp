// Waits through the C++ library. NAME_waiter waits, and NAME_waker signals.
#include <chrono>
#include <condition_variable>
#include <future>
#include <mutex>
#include <thread>

#define SCENE extern "C" __attribute__((noipa, optimize("no-optimize-sibling-calls"))) void

static std::promise<int> promise;
static std::mutex held, guard;
static std::condition_variable changed;
static bool is_ready;

static void pause()
{
    std::this_thread::sleep_for(std::chrono::milliseconds(250));
}

SCENE future_waker()
{
    pause();
    promise.set_value(1);
}

SCENE future_waiter()
{
    promise.get_future().get();
}

SCENE condition_waker()
{
    pause();
    std::lock_guard<std::mutex> lock(guard);
    is_ready = true;
    changed.notify_one();
}

SCENE condition_waiter()
{
    std::unique_lock<std::mutex> lock(guard);
    changed.wait(lock, [] { return is_ready; });
}

SCENE mutex_waiter()
{
    std::lock_guard<std::mutex> lock(held);
}

SCENE mutex_waker()
{
    held.lock();
    std::thread waiter(mutex_waiter);
    pause();
    held.unlock();
    waiter.join();
}

SCENE join_waiter()
{
    std::thread(pause).join();
}

int main()
{
    std::thread threads[] = {std::thread(future_waiter),    std::thread(future_waker),
                             std::thread(condition_waiter), std::thread(condition_waker),
                             std::thread(mutex_waker),      std::thread(join_waiter)};
    for (std::thread &thread : threads)
        thread.join();
    return 0;
}
