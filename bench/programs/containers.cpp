/* A unit with much DWARF, most of it of inlined templates. It is linked many times over. */
#include <algorithm>
#include <deque>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

int main(int count, char **words)
{
    std::map<std::string, std::vector<int>> places;
    std::unordered_map<int, std::string> names;
    std::deque<std::string> queue(words, words + count);
    std::stable_sort(queue.begin(), queue.end());
    for (int i = 0; i < count; i++)
        places[names[i] = queue[i]].push_back(i);
    std::vector<int> &first = places.begin()->second;
    std::sort(first.begin(), first.end(), [&](int a, int b) { return names[a] < names[b]; });
    return first[0];
}
