"""python_split.py ROUNDS: heavy does 75% of the work and light 25%. Prints the nanoseconds."""

import sys
import time


def heavy(count: int) -> int:
    x = 1
    for i in range(3 * count):
        x = (x * 31 + i) & 0xffff  # the hot line
    return x


def light(count: int) -> int:
    x = 1
    for i in range(count):
        x = (x * 31 + i) & 0xffff
    return x


def main() -> None:
    start_ns = time.perf_counter_ns()
    for _ in range(int(sys.argv[1])):
        heavy(100000)
        light(100000)
    print(time.perf_counter_ns() - start_ns)


main()
