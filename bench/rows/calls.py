"""What counting costs a call: a local one, and one to a DLL by each route."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from harness.dlls import APP, build_dll, counting
from harness.target import Link
from measure import PROGRAMS, Bench, Row, less, over

SCENES = {"one": "one arc", "many": "10,000 arcs", "two": "two threads"}
# The most that may be added to a local call and to a DLL call, with what stock adds as 1.
TARGETS = {"x86_64": (0.33, 0.4), "i686": (0.36, 0.45)}


def call_ns(bench: Bench, exes: Mapping[str, Path], scene: str) -> dict[str, float]:
    loops, turns = (bench.amount(10), 1) if scene == "two" else (2, bench.amount(40))
    ns = bench.take_turns({name: (exe, [scene, loops], APP if "patched" in name else {})
                           for name, exe in exes.items()}, turns)
    return {name: min(each) for name, each in ns.items()}


def rows(bench: Bench) -> Iterator[Row]:
    work = bench.work
    max_local, max_dll = TARGETS[work.target.arch]
    dll = build_dll(work, PROGRAMS / "next_dll.c", "next.dll")
    exes = bench.peers("calls.c")
    exes["empty"] = bench.build("calls.c", "empty", Link.STOCK, PROGRAMS / "empty_hook.S")
    for name, link, library in (("dll", Link.PLAIN, dll), ("patched", Link.PG, dll),
                                ("linked", Link.PG, counting(work, dll, "libnext.a"))):
        exes[name] = bench.build("calls.c", name, link, "-DNEXT_IN_DLL", library)
    # Such a call is counted twice, by the thunk and by the function, from one call site.
    counted_dll = build_dll(work, PROGRAMS / "next_dll.c", "next_pg.dll", Link.PG)
    exes["patched twice"] = bench.build("calls.c", "twice", Link.PG, "-DNEXT_IN_DLL", counted_dll)
    for scene, title in SCENES.items():
        rounds = [call_ns(bench, exes, scene) for _ in range(bench.rounds)]
        ns = {name: [each[name] for each in rounds] for name in exes}
        stock_adds = less(ns["stock"], ns["plain"])
        yield Row(f"{title}: a call, ns", ns["ours"], ns["stock"], ns["plain"])
        yield Row(f"{title}: cost added, stock's as 1",
                  over(less(ns["ours"], ns["plain"]), stock_adds), most=max_local)
        if scene == "one":
            yield Row(f"{title}: a call, an empty hook's as 1", over(ns["ours"], ns["empty"]),
                      over(ns["stock"], ns["empty"]), over(ns["plain"], ns["empty"]), 1.2)
            yield Row(f"{title}: cost added by an empty hook, stock's as 1",
                      over(less(ns["empty"], ns["plain"]), stock_adds))
        for route in "linked", "patched":
            yield Row(f"{title}: added to a {route} DLL call, stock's as 1",
                      over(less(ns[route], ns["dll"]), stock_adds), most=max_dll)
        yield Row(f"{title}: added to a patched call of a -pg DLL, stock's as 1",
                  over(less(ns["patched twice"], ns["dll"]), stock_adds), most=max_local + max_dll)
