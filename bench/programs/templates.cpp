/* Spreads its time over much inlined library code. The argument is the number of rounds. */
#include <algorithm>
#include <cstdlib>
#include <map>
#include <regex>
#include <sstream>
#include <string>
#include <unordered_map>
#include <vector>

static size_t count_words(int seed)
{
    std::ostringstream text;
    for (int i = 0; i < 300; i++)
        text << "word" << (i * seed) % 97 << ' ' << i * 0.5 << '\n';
    const std::string all = text.str();
    const std::regex word("([a-z]+)(\\d+) ([0-9.]+)");
    std::map<std::string, double> sums;
    std::unordered_map<std::string, int> counts;
    for (std::sregex_iterator at(all.begin(), all.end(), word), end; at != end; ++at) {
        sums[(*at)[2]] += std::stod((*at)[3]);
        counts[(*at)[0]]++;
    }
    std::vector<std::pair<std::string, double>> rows(sums.begin(), sums.end());
    std::stable_sort(rows.begin(), rows.end(),
                     [](const auto &a, const auto &b) { return a.second < b.second; });
    return rows.size() + counts.size();
}

int main(int, char **words)
{
    size_t total = 0;
    for (int round = std::atoi(words[1]); round > 0; round--)
        total += count_words(round);
    return total == 0;
}
