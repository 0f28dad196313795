// examples/visitors.cpp: counts the different visitors in a log, slowly. docs/tutorial.md finds
// the line to blame.
#include <algorithm>
#include <cstdio>
#include <string>
#include <unordered_set>
#include <vector>

static std::vector<std::string> make_log(unsigned visits)
{
    std::vector<std::string> log;
    for (unsigned i = 0; i < visits; i++)
        log.push_back("user" + std::to_string(100000 + i * 7919 % 10007));
    return log;
}

static size_t count_visitors(const std::vector<std::string> &log)
{
    std::vector<std::string> seen;
    for (const std::string &name : log) {
        if (std::find(seen.begin(), seen.end(), name) == seen.end())
            seen.insert(seen.end(), name);
    }
    return seen.size();
}

int main()
{
    std::printf("%u visitors\n", static_cast<unsigned>(count_visitors(make_log(40000))));
    return 0;
}
