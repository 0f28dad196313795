"""python_churn.py SEED: collects garbage, raises exceptions, starts threads and frees code."""

import ctypes
import gc
import random
import sys
import threading
import time
from collections.abc import Callable, Iterator

CALLBACK = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int)


class Node:
    def __init__(self) -> None:
        self.cycle = self

    def __del__(self) -> None:
        sum(range(20))


def dive(depth: int) -> int:
    """Deep enough to make and free the interpreter's chunks of frames."""
    if not depth:
        raise ValueError(depth)
    return dive(depth - 1) + 1


def count_up(limit: int) -> Iterator[int]:
    yield from (number for number in range(limit))


def work(dice: random.Random, failures: list[str]) -> None:
    for turn in range(10):
        try:
            failures.append(f"no exception: {dive(dice.randrange(900))}")
        except ValueError:
            pass
        for _ in range(100):
            Node()
        gc.collect(turn % 2)
        made: dict[str, Callable[[], int]] = {}
        exec(f"def made(): return sum(range(500)) + {turn}", made)
        answers = (made["made"](), sum(count_up(200)), CALLBACK(lambda n: n + 1)(turn),
                   sorted(range(200), key=lambda n: -n)[0])
        if answers != (124750 + turn, 19900, turn + 1, 199):
            failures.append(str(answers))


def for_ever() -> None:
    while True:
        sum(count_up(100))
        time.sleep(0.001)


def main() -> None:
    dice = random.Random(int(sys.argv[1]))
    failures: list[str] = []
    sys.setswitchinterval(0.0005)
    threading.Thread(target=for_ever, daemon=True).start()  # still there as Python finalises
    end = time.monotonic() + 0.4
    while time.monotonic() < end:
        threads = [threading.Thread(target=work, args=(random.Random(dice.random()), failures))
                   for _ in range(dice.randint(1, 6))]
        for thread in threads:
            thread.start()
        work(dice, failures)
        for thread in threads:
            thread.join()
    print(failures or "ok")


main()
