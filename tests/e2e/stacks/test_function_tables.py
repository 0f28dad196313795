"""Generated code has its true caller where a table describes it, and else none."""

import pytest

from harness.exports import folded
from harness.target import Link

pytestmark = pytest.mark.parametrize("target", ["x86_64"], indirect=True)  # i686 has no tables
DESCRIBED = {"by_early_table", "by_replaced_code", "by_grown_table", "by_callback"}


def callers_of_generated_code(work, *options):
    """The amount under each path from the thread's own function to generated code."""
    amounts = {}
    for stack, amount in folded(work, *options).items():
        frames = stack.split(";")
        callers = frames[:frames.index("[unknown]")] if "[unknown]" in frames else []
        if callers and not callers[-1].startswith("Nt"):  # or it is Wine's Linux half
            first = next((i for i, name in enumerate(callers) if name in ("main", "churn")), 0)
            path = ";".join(callers[first:])
            amounts[path] = amounts.get(path, 0) + amount
    return amounts


@pytest.mark.alone  # each place is worked in for some 60 ms, and must be sampled
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_each_kind_of_table_leads_to_the_caller_and_no_callback_is_called(work, level):
    exe = work.build("function_tables.c", link=Link.PLAIN, flags=[level])
    work.tickprof("run", "--rate", "1000", "--heap", "exact", exe)
    whole = {f"main;{name}" for name in DESCRIBED}
    assert set(callers_of_generated_code(work)) - {
        "main;by_deleted_table", "main;by_empty_table", "main;by_dummy_table"  # in an epilogue
    } == whole | {"[cut stack]"}
    assert callers_of_generated_code(work, "--heap") == {
        **dict.fromkeys(whole, 1000), "[cut stack]": 3000}
    assert work.tickprof("report").out.count("is in generated code, whose functions are not") == 1


def test_code_and_tables_may_be_freed_at_any_moment(work):
    exe = work.build("function_tables.c", link=Link.PLAIN)
    work.tickprof("run", "--rate", "1000", "--heap", "exact", exe, "1000")
    amounts = callers_of_generated_code(work, "--heap")
    assert set(amounts) <= {"churn", "[cut stack]"} and sum(amounts.values()) == 300_000
    assert amounts["churn"] >= 285_000
