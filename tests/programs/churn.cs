// Collections, exceptions and threads, all at once. The collector must suspend a thread in a loop
// that makes no call. Prints "ok".
using System;
using System.Linq.Expressions;
using System.Runtime.CompilerServices;
using System.Threading;

class Stress
{
    static volatile bool done;
    static int caught;
    public static object Kept;

    static int Fall(int depth, int[] nothing)
    {
        if (depth > 0) return Fall(depth - 1, nothing) + 1;
        if (nothing == null) return nothing.Length; // a fault, which the runtime turns into a throw
        throw new InvalidOperationException();
    }

    static void Throw()
    {
        for (int round = 0; round < 10; round++)
        {
            try { Fall(round, round % 2 == 0 ? null : new int[0]); }
            catch (SystemException) { Interlocked.Increment(ref caught); }
        }
    }

    // Under Wine 8 the collector suspends this again and again, but may not redirect it. So even
    // without a profiler, a thread that never left managed code would hang the program.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static uint Loop(uint x)
    {
        for (int i = 0; i < 1000000; i++) x = x * 31 + 7;
        return x;
    }

    static void Spin()
    {
        for (uint x = 1; !done; Thread.Yield()) Kept = x = Loop(x);
    }

    static void Allocate()
    {
        for (int size = 1; !done; size = size * 7 % 80021) Kept = new byte[size];
    }

    static void Main()
    {
        Thread[] steady = { new Thread(Spin), new Thread(Allocate) };
        foreach (Thread thread in steady) thread.Start();
        for (int round = 0; round < 6; round++)
        {
            var thrower = new Thread(Throw);
            thrower.Start();
            Kept = Expression.Lambda<Func<int>>(Expression.Constant(round)).Compile()();
            GC.Collect(2, GCCollectionMode.Forced, round % 2 == 0);
            thrower.Join();
        }
        done = true;
        foreach (Thread thread in steady) thread.Join();
        Console.WriteLine(caught == 60 ? "ok" : "caught " + caught);
    }
}
