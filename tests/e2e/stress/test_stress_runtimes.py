"""Short runs at 1000 Hz of each language's runtime, with collections, exceptions and threads."""

import pytest

from harness.runtimes import RUNTIMES
from harness.stress import FULL, TIMEOUT_SECONDS, clear_profile, dice, tell

RUNS = 100 if FULL else 1


@pytest.mark.parametrize("runtime", RUNTIMES, ids=lambda runtime: runtime.name)
def test_no_run_of_a_runtime_crashes_or_hangs(work, runtime):
    if work.target.arch not in runtime.arches:
        pytest.skip(f"{runtime.name} is tested on {' and '.join(runtime.arches)}")
    program = runtime.stress(work)
    for seed in dice(work, runtime.name).sample(range(10**6), RUNS):
        clear_profile(work.folder)
        result = program.run(work, seed, options=["--rate", 1000], timeout=TIMEOUT_SECONDS)
        assert result.out.split()[-1:] == ["ok"], result
        assert work.report().total_seconds > 0
    tell(work, f"{runtime.name} at 1000 Hz: {RUNS} runs, 0 crashes, 0 hangs")
