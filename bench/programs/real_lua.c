/* Runs a Lua script of recursion, objects, sorting and string handling. */
#include "bench/programs/real_turns.h"

#include <lauxlib.h>
#include <lualib.h>

static const char script[] =
    "local function fib(n) return n < 2 and n or fib(n - 1) + fib(n - 2) end\n"
    "assert(fib(19) == 4181)\n"
    "local Point = {}\n"
    "Point.__index = Point\n"
    "function Point.new(x, y) return setmetatable({x = x, y = y}, Point) end\n"
    "function Point.__add(a, b) return Point.new(a.x + b.x, a.y + b.y) end\n"
    "function Point:size() return math.max(math.abs(self.x), math.floor(self.y)) end\n"
    "local sum, sizes = Point.new(0, 0), {}\n"
    "for i = 1, 1500 do\n"
    "  sum = sum + Point.new(1, 2)\n"
    "  table.insert(sizes, sum:size() * 7919 % 10007)\n"
    "end\n"
    "table.sort(sizes, function(a, b) return a > b end)\n"
    "local words, counts, total = {}, {}, 0\n"
    "for i, size in ipairs(sizes) do words[i] = ('w' .. size % 200):upper():sub(1, 4) end\n"
    "for word in table.concat(words, ' '):gmatch('%w+') do\n"
    "  counts[word] = (counts[word] or 0) + 1\n"
    "end\n"
    "for _, count in pairs(counts) do total = total + count end\n"
    "assert(total == 1500)\n";

static bool do_job(void)
{
    lua_State *lua = luaL_newstate();
    luaL_openlibs(lua);
    bool is_right = luaL_dostring(lua, script) == LUA_OK;
    lua_close(lua);
    return is_right;
}
