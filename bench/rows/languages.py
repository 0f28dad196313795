"""Each runtime's 75/25 program under `run`, and a C program's slowdown beside it."""

from collections.abc import Iterator

from harness.hosted import Program, heavy_percent, unnamed_or_cut_percent
from harness.profile import Profile
from harness.runtimes import RUNTIMES
from harness.stress import clear_profile
from harness.target import Link
from measure import Bench, Row, less

ROUNDS = 5
ACCURACY_SECONDS = 8  # 800 samples


def slowdown(bench: Bench, program: Program, amount: int) -> float:
    """In per cent, by the program's own clock, so without its start."""
    plain, ours = (float(program.run(bench.work, amount, options=options).out.split()[-1])
                   for options in (None, ()))
    return 100 * (ours / plain - 1)


def profile_of(bench: Bench, program: Program, amount: int) -> Profile:
    clear_profile(bench.work.folder)
    program.run(bench.work, amount)
    return bench.work.report()


def rows(bench: Bench) -> Iterator[Row]:
    runtimes = [runtime for runtime in RUNTIMES if bench.work.target.arch in runtime.arches]
    programs = {runtime.name: (runtime.split(bench.work), bench.amount(runtime.rounds))
                for runtime in runtimes}
    programs["C"] = Program([bench.build("slowdown.c", "native", Link.PLAIN)]), bench.amount(1000)
    slowdowns = bench.interleave(programs, lambda subject: slowdown(bench, *subject), ROUNDS)
    yield Row("C under run: slowdown, %", slowdowns["C"])
    for runtime in runtimes:
        name = runtime.name
        program, amount = programs[name]
        profile = profile_of(bench, program, amount * ACCURACY_SECONDS)
        error = abs(heavy_percent(profile, runtime.heavy, runtime.light) - 75)
        yield Row(f"{name}: error of the 75/25 split, points", [error], most=3)
        yield Row(f"{name}: unnamed or cut, %", [unnamed_or_cut_percent(profile)], most=5)
        yield Row(f"{name}: slowdown, %", slowdowns[name])
        yield Row(f"{name}: slowdown beyond C's, points", less(slowdowns[name], slowdowns["C"]),
                  most=2)
