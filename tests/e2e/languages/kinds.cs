// Spends a while in each kind of code that .NET runs, and listens to its own events meanwhile.
using System;
using System.Collections.Generic;
using System.Diagnostics.Tracing;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

namespace Shop
{
    [EventSource(Name = "Shop")]
    class Events : EventSource
    {
        public void Sold(int count) { WriteEvent(1, count); }
    }

    class Listener : EventListener
    {
        public int Heard;
        protected override void OnEventWritten(EventWrittenEventArgs written) { Heard++; }
    }

    class Kinds
    {
        [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
        delegate int Comparison(IntPtr a, IntPtr b);

        [DllImport("msvcrt", CallingConvention = CallingConvention.Cdecl)]
        static extern void qsort(int[] items, IntPtr count, IntPtr bytes, Comparison compare);

        [DllImport("kernel32")]
        static extern bool GetThreadTimes(IntPtr thread, out long a, out long b, out long c,
                                          out long user);

        static long UserMilliseconds()
        {
            long unused, user;
            GetThreadTimes((IntPtr)(-2), out unused, out unused, out unused, out user);
            return user / 10000;
        }

        // Runs `step` for 150 ms of CPU time, however busy the machine is.
        [MethodImpl(MethodImplOptions.NoInlining)]
        static void Repeat(Action step)
        {
            for (long end = UserMilliseconds() + 150; UserMilliseconds() < end;) step();
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        static uint Spin(int steps)
        {
            uint x = 1;
            for (int i = 0; i < steps; i++) x = (x * 31 + (uint)i) ^ (x >> 7);
            return x;
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        static void Sorting()
        {
            var numbers = new List<int>();
            for (int i = 0; i < 50000; i++) numbers.Add(i * 7919 % 50021);
            numbers.Sort();
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        static int CalledBack(IntPtr a, IntPtr b) { return (int)Spin(200000) & 1; }
        static void CallingC() { qsort(new int[8], (IntPtr)8, (IntPtr)4, CalledBack); }

        static void Catching()
        {
            try { throw new InvalidOperationException(); }
            catch (InvalidOperationException) { Spin(2000000); }
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        static void InThread() { Spin(2000000); }

        // A method that counts down, and that the collector frees.
        [MethodImpl(MethodImplOptions.NoInlining)]
        static void RunDynamic(string name)
        {
            var method = new DynamicMethod(name, null, new[] { typeof(int) });
            ILGenerator code = method.GetILGenerator();
            Label loop = code.DefineLabel();
            code.MarkLabel(loop);
            code.Emit(OpCodes.Ldarg_0);
            code.Emit(OpCodes.Ldc_I4_1);
            code.Emit(OpCodes.Sub);
            code.Emit(OpCodes.Dup);
            code.Emit(OpCodes.Starg_S, (byte)0);
            code.Emit(OpCodes.Brtrue, loop);
            code.Emit(OpCodes.Ret);
            var count = (Action<int>)method.CreateDelegate(typeof(Action<int>));
            Repeat(() => count(10000000));
        }

        static void Main()
        {
            var events = new Events();
            bool wasEnabled = events.IsEnabled();
            var listener = new Listener();
            listener.EnableEvents(events, EventLevel.Verbose);
            Repeat(Sorting);
            Repeat(CallingC);
            Repeat(Catching);
            var thread = new Thread(() => Repeat(InThread));
            thread.Start();
            thread.Join();
            foreach (string name in new[] { "FirstTenant", "SecondTenant" })
            {
                RunDynamic(name);
                events.Sold(1);
                for (int i = 0; i < 3; i++)
                {
                    GC.Collect();
                    GC.WaitForPendingFinalizers();
                }
            }
            Console.WriteLine("heard " + listener.Heard);
            foreach (EventSource source in EventSource.GetSources())
                if (source != events && source.IsEnabled()) Console.WriteLine(source.Name);
            Console.WriteLine("enabled at first " + wasEnabled);
        }
    }
}
