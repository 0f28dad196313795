// Writes 20,000 bytes through iostreams, and reads them back.
#include <fstream>
#include <string>

int main()
{
    std::ofstream("stream.txt", std::ios::binary) << std::string(20000, 'x');
    std::string line;
    std::ifstream in("stream.txt", std::ios::binary);
    return std::getline(in, line) && line.size() == 20000 ? 0 : 1;
}
