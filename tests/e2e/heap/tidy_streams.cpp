// Uses streams, locales, exceptions and threads, and frees all that is its own.
// Right: no leak. With an argument, each function named leaks_... leaks, and nothing else does.
#include <condition_variable>
#include <fstream>
#include <future>
#include <iostream>
#include <locale>
#include <mutex>
#include <sstream>
#include <thread>
#include <vector>

#define KEEP extern "C" __attribute__((noipa))

static void *volatile kept;
static std::mutex mutex;
static std::condition_variable changed;
static std::once_flag once;
static thread_local std::string per_thread;

static void work()
{
    static std::string shared(100, 's');
    std::call_once(once, [] {});
    std::unique_lock<std::mutex> lock(mutex);
    changed.wait_for(lock, std::chrono::milliseconds(1));
    kept = &per_thread;
    try {
        throw std::runtime_error(shared);
    } catch (const std::exception &error) {
        std::cout << error.what() << 1e300 << std::endl;
    }
}

KEEP void leaks_a_string()
{
    kept = new std::string(99, 'x');
}

KEEP void leaks_a_stream()
{
    kept = new std::ofstream("open.txt");
}

int main(int count, char **)
{
    std::cout << 1.5 << std::endl;
    std::ios::sync_with_stdio(false);
    std::locale::global(std::locale(std::locale("C"), "C", std::locale::numeric));
    std::wcout << 1 << std::endl;
    std::ostringstream text;
    text << 2.5 << true;
    std::ofstream("closed.txt") << text.str();
    std::vector<std::thread> threads;
    for (int i = 0; i < 4; i++)
        threads.emplace_back(work);
    work();
    for (std::thread &thread : threads)
        thread.join();
    std::async(std::launch::async, work).get();
    if (count > 1) {
        leaks_a_string();
        leaks_a_stream();
    }
}
