"""Spends a while under each kind of call, then allocates, writes and waits from twin functions."""

import asyncio
import ctypes
import json
import os
import sys
import threading
import time
import zlib


def for_a_while(action=lambda: None):
    end = time.thread_time() + 0.06
    while time.thread_time() < end:
        action()


def count():
    for _ in range(5000):
        pass


def spin(*_):
    for_a_while(count)
    return 0


def by_key():
    sorted([1], key=spin)


def by_callback():
    ctypes.CFUNCTYPE(ctypes.c_int)(spin)()


def generator():
    yield spin()


def by_generator():
    for _ in generator():
        pass


async def inner_task():
    await asyncio.sleep(0)
    spin()


async def outer_task():
    await inner_task()


class Shape:
    def __init__(self, is_slow):
        if is_slow:
            spin()


def by_constructor():
    for turn in range(100):  # the interpreter takes a short cut once it has seen a few
        Shape(turn == 99)


def in_thread():
    spin()


def größe_尺寸_𠀀():
    spin()


def recurse(depth, is_sorting):
    if depth:
        return recurse(depth - 1, is_sorting)
    return sorted([1], key=spin) if is_sorting else spin()


def by_recursion():
    sys.setrecursionlimit(100000)
    recurse(5000, False)
    recurse(40000, True)  # too deep to follow to its end


def by_builtin():
    data = os.urandom(100000)
    for_a_while(lambda: zlib.compress(data))


def by_library():
    for_a_while(lambda: json.dumps(list(range(2000)), indent=1, cls=json.JSONEncoder))


def make_and_run(name):
    """Each function is freed before the next is made, which so gets its address."""
    made = {}
    exec(compile(f"def {name}():\n for _ in range(20000): pass", f"<{name}>", "exec"), made)
    made.pop(name)()


def run_one():
    make_and_run("one")


def run_two():
    make_and_run("two")


def by_subinterpreter():
    source = ("import time\ndef inside():\n end = time.thread_time() + 0.06\n"
              " while time.thread_time() < end: sum(range(5000))\ninside()")
    module = __import__("_interpreters" if sys.version_info >= (3, 13) else "_xxsubinterpreters")
    interpreter = module.create()
    module.run_string(interpreter, source)
    module.destroy(interpreter)


def first_twin(file):
    block = bytes(3_000_000)
    file.write(block[:300])
    time.sleep(0.3)


def second_twin(file):
    block = bytes(1_000_000)
    file.write(block[:100])
    time.sleep(0.3)


def main():
    by_key()
    by_callback()
    by_generator()
    asyncio.run(outer_task())
    by_constructor()
    thread = threading.Thread(target=in_thread)
    thread.start()
    thread.join()
    größe_尺寸_𠀀()
    by_recursion()
    by_builtin()
    by_library()
    for _ in range(3):
        for_a_while(lambda: (run_one(), run_two()))
    by_subinterpreter()
    with open("twins.bin", "wb", buffering=0) as file:
        first_twin(file)
        second_twin(file)


main()
