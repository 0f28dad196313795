// split.dll ROUNDS: Heavy does 75% of the work and Light 25%. Prints the nanoseconds that it took.
using System;
using System.Diagnostics;
using System.Runtime.CompilerServices;

class Split
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static uint Heavy(int n)
    {
        uint x = 1;
        for (int i = 0; i < 3 * n; i++) x = (x * 31 + (uint)i) ^ (x >> 7);
        return x;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static uint Light(int n)
    {
        uint x = 1;
        for (int i = 0; i < n; i++) x = (x * 31 + (uint)i) ^ (x >> 7);
        return x;
    }

    static void Main(string[] arguments)
    {
        int rounds = int.Parse(arguments[0]), steps = 3000000;
        var clock = Stopwatch.StartNew();
        uint sum = 0;
        for (int round = 0; round < rounds; round++) sum += Heavy(steps) + Light(steps);
        Console.WriteLine(sum + " " + clock.Elapsed.Ticks * 100);
    }
}
