// string_search.exe WORDS: drops repeated words by linear search. All have one length, so each
// comparison is a short call to the C library's memcmp: 312 million for 25,000 words.
#include <algorithm>
#include <cstdlib>
#include <string>
#include <vector>

__attribute__((noinline)) size_t dedupe(const std::vector<std::string> &words)
{
    std::vector<std::string> seen;
    for (const std::string &word : words)
        if (std::find(seen.begin(), seen.end(), word) == seen.end())
            seen.push_back(word);
    return seen.size();
}

int main(int argc, char **argv)
{
    size_t count = argc == 2 ? std::strtoul(argv[1], nullptr, 10) : 0;
    std::vector<std::string> words;
    words.reserve(count);
    for (size_t i = 0; i < count; i++)
        words.push_back("word" + std::to_string(100000 + i));
    return !count || dedupe(words) != count;
}
